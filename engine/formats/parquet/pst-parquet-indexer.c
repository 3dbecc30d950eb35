#include "config.h"

#include "formats/parquet/pst-parquet-indexer.h"

#include "formats/parquet/pst-parquet-pack.h"

static gsize
get_start (const PstParquetIndexer *indexer, gsize index)
{
  if (indexer->storage == PST_STORAGE_VIEW)
    return ((const guint32 *) indexer->starts->data)[index + 1];
  return (index + 1) * pst_storage_get_width (indexer->storage);
}

PstView
pst_parquet_indexer_get_page (const PstParquetIndexer *indexer, guint n_entries)
{
  gsize start = get_start (indexer, 0);

  return (PstView){ indexer->entries->data + start, get_start (indexer, n_entries) - start };
}

void
pst_parquet_indexer_get_values (const PstParquetIndexer *indexer, const guint16 *indices, gsize n_values,
                                void *into)
{
  gsize width = pst_storage_get_width (indexer->storage);

  for (gsize i = 0; i < n_values; i++)
    {
      gsize start = get_start (indexer, indices[i]);

      if (indexer->storage == PST_STORAGE_VIEW)
        ((PstView *) into)[i] = (PstView){
          .data = indexer->entries->data + start + PST_PARQUET_LENGTH_BYTES,
          .length = get_start (indexer, indices[i] + 1) - start - PST_PARQUET_LENGTH_BYTES,
        };
      else /* Each copy overwrites the excess of the last; both sides are padded. */
        memcpy ((guint8 *) into + i * width, indexer->entries->data + start, sizeof (PstInt128));
    }
}

gsize
pst_parquet_indexer_get_held_bytes (const PstParquetIndexer *indexer)
{
  return pst_parquet_get_capacity (indexer->entries) + pst_parquet_get_capacity (indexer->starts) +
         pst_parquet_get_capacity (indexer->slots) + pst_parquet_get_capacity (indexer->translation);
}

void
pst_parquet_indexer_clear (PstParquetIndexer *indexer)
{
  g_clear_pointer (&indexer->entries, pst_buffer_unref);
  g_clear_pointer (&indexer->starts, pst_buffer_unref);
  g_clear_pointer (&indexer->slots, pst_buffer_unref);
  g_clear_pointer (&indexer->translation, pst_buffer_unref);
  *indexer = (PstParquetIndexer){ .storage = indexer->storage };
}
