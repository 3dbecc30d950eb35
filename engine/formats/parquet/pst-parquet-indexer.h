/* Builds a column chunk's dictionary: gives each distinct value an index, in order of appearance. */

#pragma once

#include "core/pst-batch.h"
#include "core/pst-isa.h"

G_BEGIN_DECLS

#define PST_PARQUET_MAX_ENTRIES G_MAXUINT16
#define PST_PARQUET_MAX_DICTIONARY_BYTES (16 * PST_MIB)

/* Starts zeroed but for its storage, which has 32 bits or more. */
typedef struct
{
  PstStorage storage;
  guint n_entries;

  /*< private >*/
  /* An entry's number is its index plus one. Number 0 is a blank that empty slots stand for. */
  PstBuffer *entries; /* by number, as a dictionary page holds them */
  PstBuffer *starts;  /* byte strings: a guint32 by number for where each entry starts, and one for the end */
  guint n_longer[3];  /* entries of more than 8, 16 and 32 bytes */

  PstBuffer *slots; /* of guint16 numbers */
  gsize n_slots;
  guint hash_shift;
  guint n_entries_to_grow_at;
  gboolean is_direct; /* a value's slot is its distance from base, rather than its hash */
  guint64 base;

  PstBuffer *translation; /* a guint16 number for each entry of a batch's dictionary; 0 until it is used */
  guint64 translated_id;
} PstParquetIndexer;

/* Writes the index of each value to the padded @indices. With @dictionary,
 * @values index that. Returns fewer than @n_values if the next one found no
 * room, and must not be called again then. */
PST_DECLARE_KERNEL (gsize, pst_parquet_indexer_add,
                    (PstParquetIndexer * indexer, const void *values, const PstDictionary *dictionary,
                     gsize n_values, guint16 *indices));

/* The first @n_entries, plainly encoded. */
PstView pst_parquet_indexer_get_page (const PstParquetIndexer *indexer, guint n_entries);

/* The values that @indices stand for. Views last until the indexer changes. */
void pst_parquet_indexer_get_values (const PstParquetIndexer *indexer, const guint16 *indices, gsize n_values,
                                     void *into);

gsize pst_parquet_indexer_get_held_bytes (const PstParquetIndexer *indexer);
void pst_parquet_indexer_clear (PstParquetIndexer *indexer);

static inline gsize
pst_parquet_get_capacity (const PstBuffer *buffer)
{
  return buffer != NULL ? buffer->capacity : 0;
}

/* Makes room for @n_more bytes behind the first @length, and returns where. Buffers grow
 * in powers of two, so that what one column outgrows is what another needs next. */
static inline guint8 *
pst_parquet_extend (PstBuffer **buffer, gsize length, gsize n_more)
{
  if (G_UNLIKELY (*buffer == NULL || length + n_more > (*buffer)->capacity))
    pst_buffer_reserve (buffer, length, (gsize) 1 << g_bit_storage (MAX (length + n_more, 1) - 1));
  return (*buffer)->data + length;
}

G_END_DECLS
