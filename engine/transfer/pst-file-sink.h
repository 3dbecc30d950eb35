#pragma once

#include "transfer/pst-file-target.h"
#include "transfer/pst-sink.h"

G_BEGIN_DECLS

/* Lays segments out in files, each between its header and its footer. Borrows
 * @target, whose format is chosen. Either limit may be 0. */
PstSink *pst_file_sink_new (PstFileTarget *target, guint64 file_bytes, guint64 file_rows);

G_END_DECLS
