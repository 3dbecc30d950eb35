/* Reads the rows of one column chunk into batches. */

#pragma once

#include "formats/parquet/pst-parquet-read-decoder.h"

G_BEGIN_DECLS

/* Must not move once it is initialised. */
typedef struct
{
  const PstParquetReadLeaf *leaf;
  PstPageStream pages;
  PstParquetDecoder decoder;
  guint64 n_chunk_rows; /* in pages not yet begun */
  gsize n_page_rows;    /* not yet read */
  GBytes *level_bytes;
  PstRuns levels;

  PstDictionary *dictionary;
  PstParquetChunk dictionary_page; /* to read it again from */
  gboolean has_dropped_dictionary;
  gsize mean_entry_length;
  gsize max_entry_length;

  /* Rows that were given back: views, without an address for NULL, and then their bytes. */
  PstBuffer *returned;
  gsize next_returned;
  gsize n_returned;
} PstParquetColumn;

void pst_parquet_column_init (PstParquetColumn *self, const PstParquetReadLeaf *leaf, PstInput *input,
                              const PstParquetChunk *chunk, guint64 n_rows, gsize fetch_bytes);
void pst_parquet_column_clear (PstParquetColumn *self);

/* Sets @column to the next *@n_rows, in @batch's memory. A column of views stops soon after
 * @budget_bytes of text, which is not 0, and sets how many rows and about how many bytes it took. */
gboolean pst_parquet_column_read (PstParquetColumn *self, PstBatch *batch, PstColumn *column, gsize *n_rows,
                                  gsize budget_bytes, gsize *text_bytes, GCancellable *cancellable,
                                  GError **error);

/* Makes the rows of the last read from @n_kept on come again. For views only. Returns their text's length. */
gsize pst_parquet_column_give_back (PstParquetColumn *self, PstBatch *batch, const PstColumn *column,
                                    gsize n_kept, gsize n_read);

G_END_DECLS
