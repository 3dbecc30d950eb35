#include "config.h"

#include "transfer/pst-file-sink.h"

struct _PstFileSink
{
  PstFileTarget *target;
  PstUploader *uploader;
  PstEncoder *encoder;
  PstProgress *progress;
  guint64 file_bytes;

  guint n_files;
  guint64 offset;
  guint64 footer_bytes; /* roughly */
  gboolean has_rows;
  gboolean is_full;
  GArray *segments; /* of PstPlacedSegment */
};

static void
clear_placed_segment (gpointer data)
{
  g_bytes_unref (((PstPlacedSegment *) data)->summary);
}

PstFileSink *
pst_file_sink_new (PstFileTarget *target, PstUploader *uploader, PstEncoder *encoder, guint64 file_bytes,
                   PstProgress *progress)
{
  PstFileSink *self = g_new (PstFileSink, 1);

  *self = (PstFileSink){ target, uploader, encoder, progress, file_bytes != 0 ? file_bytes : G_MAXUINT64 };
  self->segments = g_array_new (FALSE, FALSE, sizeof (PstPlacedSegment));
  g_array_set_clear_func (self->segments, clear_placed_segment);
  return self;
}

void
pst_file_sink_free (PstFileSink *self)
{
  g_array_unref (self->segments);
  g_free (self);
}

static gboolean
write_bytes (PstFileSink *self, GBytes *bytes, GCancellable *cancellable, GError **error)
{
  gsize length;
  gconstpointer data = g_bytes_get_data (bytes, &length);

  self->offset += length;
  return pst_uploader_write (self->uploader, data, length, cancellable, error);
}

gboolean
pst_file_sink_begin (PstFileSink *self, GCancellable *cancellable, GError **error)
{
  self->offset = self->footer_bytes = 0;
  self->has_rows = self->is_full = FALSE;
  g_array_set_size (self->segments, 0);
  return pst_file_target_begin_file (self->target, self->uploader, self->n_files++, cancellable, error) &&
         write_bytes (self, self->encoder->header, cancellable, error);
}

gboolean
pst_file_sink_end (PstFileSink *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GBytes) footer = NULL;

  if (self->encoder->make_footer == NULL)
    return TRUE;
  footer = self->encoder->make_footer (self->encoder, (PstPlacedSegment *) self->segments->data,
                                       self->segments->len);
  return write_bytes (self, footer, cancellable, error);
}

gboolean
pst_file_sink_receive (PstDelivery *delivery, gpointer sink, GCancellable *cancellable, GError **error)
{
  PstFileSink *self = sink;
  GPtrArray *pieces = delivery->encoded.pieces;
  GBytes *summary = delivery->encoded.summary;
  guint64 summary_bytes = summary != NULL ? 2 * g_bytes_get_size (summary) : 0;

  self->is_full |=
      self->has_rows &&
      self->offset + delivery->size_bytes + self->footer_bytes + summary_bytes > self->file_bytes;
  if (self->is_full &&
      (!pst_file_sink_end (self, cancellable, error) || !pst_file_sink_begin (self, cancellable, error)))
    return FALSE;

  if (summary != NULL)
    g_array_append_vals (self->segments, &(PstPlacedSegment){ g_bytes_ref (summary), self->offset }, 1);
  if (!pst_uploader_begin_part (self->uploader, delivery->part, delivery->attempt, cancellable, error))
    return FALSE;
  for (guint i = 0; i < pieces->len; i++)
    {
      /* A row group can be half of the budget, so its memory goes back piece by piece. */
      g_autoptr (GBytes) piece = g_steal_pointer (&pieces->pdata[i]);

      if (!write_bytes (self, piece, cancellable, error))
        return FALSE;
    }

  self->footer_bytes += summary_bytes;
  self->has_rows = TRUE;
  self->is_full = delivery->ends_file;
  self->progress->rows_written += delivery->n_rows;
  return TRUE;
}
