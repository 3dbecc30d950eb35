#pragma once

#include "formats/csv/pst-csv-split.h"

G_BEGIN_DECLS

/* The part of a file's text that has been read and not yet taken. */
typedef struct
{
  PstInput *input;
  PstBuffer *buffer; /* never changed once filled, since batches point into it */
  const guint8 *data;
  gsize length;
  guint64 offset; /* of data, in the text */
  gboolean has_ended;
} PstCsvWindow;

void pst_csv_window_clear (PstCsvWindow *window);

/* Reads until the window holds @length bytes or the text ends. Text that ends
 * without a line break gets one. */
gboolean pst_csv_window_fill (PstCsvWindow *window, gsize length, GCancellable *cancellable, GError **error);

/* Doubles *@length, for a row that did not fit. */
gboolean pst_csv_window_grow (PstCsvWindow *window, gsize *length, guint64 line, GCancellable *cancellable,
                              GError **error);

static inline void
pst_csv_window_skip (PstCsvWindow *window, gsize length)
{
  window->data += length;
  window->length -= length;
  window->offset += length;
}

/* At most @length bytes of the window, with no limit on rows. */
static inline PstCsvChunk
pst_csv_window_get_chunk (const PstCsvWindow *window, const PstCsvDialect *dialect, gsize length)
{
  return (PstCsvChunk){
    .dialect = dialect,
    .data = window->data,
    .length = MIN (window->length, length),
    .is_last = window->has_ended && window->length <= length,
    .start_limit = G_MAXSIZE,
    .max_rows = G_MAXUINT,
  };
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (PstCsvWindow, pst_csv_window_clear)

G_END_DECLS
