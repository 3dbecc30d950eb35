#pragma once

#include "transfer/pst-file-target.h"
#include "transfer/pst-ring.h"

G_BEGIN_DECLS

/* Lays segments out in files, each between its header and its footer. */
typedef struct _PstFileSink PstFileSink;

/* Borrows its arguments. A file ends before it would pass @file_bytes, unless that is 0. */
PstFileSink *pst_file_sink_new (PstFileTarget *target, PstUploader *uploader, PstEncoder *encoder,
                                guint64 file_bytes, PstProgress *progress);
void pst_file_sink_free (PstFileSink *sink);

/* Starts the first file, so that a target that cannot be written is known early. */
gboolean pst_file_sink_begin (PstFileSink *sink, GCancellable *cancellable, GError **error);

/* For PstRingJob's deliver. */
gboolean pst_file_sink_receive (PstDelivery *delivery, gpointer sink, GCancellable *cancellable,
                                GError **error);

gboolean pst_file_sink_end (PstFileSink *sink, GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstFileSink, pst_file_sink_free)

G_END_DECLS
