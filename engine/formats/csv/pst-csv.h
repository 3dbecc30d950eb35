#pragma once

#include "formats/pst-format.h"

G_BEGIN_DECLS

/* The parts of PstFormat for delimited text. */

PstTableFile *pst_csv_open (PstInput *input, const PstFormatOptions *options, GCancellable *cancellable,
                            GError **error);
PstEncoder *pst_csv_encoder_new (PstSchema *schema, const PstFormatOptions *options, GError **error);

G_END_DECLS
