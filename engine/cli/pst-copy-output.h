/* What `penstock copy` prints on standard output. */

#pragma once

#include "transfer/pst-copy.h"

G_BEGIN_DECLS

/* @error is NULL after a success. */
void pst_copy_print_json (const PstProgress *progress, const PstReport *report, const GPtrArray *notices,
                          gint64 duration_us, const GError *error);

void pst_copy_print_dry_run (const PstReport *report);

G_END_DECLS
