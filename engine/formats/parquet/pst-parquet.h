#pragma once

#include "formats/pst-format.h"

G_BEGIN_DECLS

/* The parts of PstFormat for Parquet. */

/* @input must have a known size. */
PstTableFile *pst_parquet_open (PstInput *input, const PstFormatOptions *options, GCancellable *cancellable,
                                GError **error);
PstType pst_parquet_get_stored_type (PstType type);
PstEncoder *pst_parquet_encoder_new (PstSchema *schema, const PstFormatOptions *options, GError **error);

G_END_DECLS
