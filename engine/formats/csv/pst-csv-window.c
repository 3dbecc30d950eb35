#include "config.h"

#include "formats/csv/pst-csv-window.h"

#include <glib/gi18n-lib.h>

void
pst_csv_window_clear (PstCsvWindow *window)
{
  g_clear_pointer (&window->input, pst_input_free);
  g_clear_pointer (&window->buffer, pst_buffer_unref);
}

gboolean
pst_csv_window_fill (PstCsvWindow *window, gsize length, GCancellable *cancellable, GError **error)
{
  guint64 read_offset = window->offset + window->length;
  guint64 size_bytes = window->input->size_bytes;
  PstBuffer *buffer;
  gsize n_read;

  if (window->has_ended || window->length >= length)
    return TRUE;

  /* One byte more than there is, to see the end. */
  if (size_bytes != PST_UNKNOWN_SIZE && size_bytes >= read_offset)
    length = MIN (length, size_bytes - window->offset + 1);
  buffer = pst_buffer_new (length);
  if (window->length > 0)
    memcpy (buffer->data, window->data, window->length);
  g_clear_pointer (&window->buffer, pst_buffer_unref);
  window->buffer = buffer;
  window->data = buffer->data;

  if (!window->input->read (window->input, read_offset, buffer->data + window->length,
                            length - window->length, &n_read, cancellable, error))
    return FALSE;
  window->length += n_read;
  window->has_ended = window->length < length;
  if (window->has_ended && window->length > 0 && window->data[window->length - 1] != '\n')
    buffer->data[window->length++] = '\n';
  return TRUE;
}

gboolean
pst_csv_window_grow (PstCsvWindow *window, gsize *length, guint64 line, GCancellable *cancellable,
                     GError **error)
{
  if (*length < PST_MAX_VALUE_BYTES)
    {
      *length = MIN (2 * *length, PST_MAX_VALUE_BYTES);
      return pst_csv_window_fill (window, *length, cancellable, error);
    }

  g_set_error_literal (error, PST_ERROR, PST_ERROR_LIMIT,
                       _("the row is longer than the limit of 1 GiB; a quote may have been left open"));
  if (error != NULL)
    pst_error_get_place (*error)->line = line;
  return FALSE;
}
