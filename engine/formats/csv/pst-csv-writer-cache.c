/* Nothing tells an encoder that a dictionary is gone, so its entries are dropped
 * once many batches have passed without it. Entries in use are never evicted
 * for newer ones: in a wide table, which uses them in a cycle, that would
 * format every dictionary again for every batch. */

#include "config.h"

#include "formats/csv/pst-csv-writer-private.h"

#define MAX_BYTES (24 * PST_MIB)
#define IDLE_BATCHES_PER_PROCESSOR 16

typedef struct
{
  guint64 dictionary_id;
  guint column;
  guint64 last_batch;
  PstCsvEntries entries;
  GList link;
} Item;

struct _PstCsvCache
{
  GMutex mutex;
  GHashTable *items;
  GQueue by_use; /* the most recent first */
  guint64 n_batches;
  guint max_idle_batches;
  gsize held_bytes;
};

static guint
item_hash (gconstpointer data)
{
  return (guint) ((const Item *) data)->dictionary_id;
}

static gboolean
item_equal (gconstpointer a, gconstpointer b)
{
  const Item *first = a;
  const Item *second = b;

  return first->dictionary_id == second->dictionary_id && first->column == second->column;
}

static gsize
item_get_size (const Item *item)
{
  return item->entries.slots != NULL ? item->entries.slots->capacity : 0;
}

static void
item_free (gpointer data)
{
  Item *item = data;

  g_clear_pointer (&item->entries.slots, pst_buffer_unref);
  g_free (item);
}

PstCsvCache *
pst_csv_cache_new (void)
{
  PstCsvCache *cache = g_new0 (PstCsvCache, 1);

  g_mutex_init (&cache->mutex);
  cache->items = g_hash_table_new_full (item_hash, item_equal, item_free, NULL);
  cache->max_idle_batches = IDLE_BATCHES_PER_PROCESSOR * g_get_num_processors ();
  return cache;
}

void
pst_csv_cache_free (PstCsvCache *cache)
{
  g_hash_table_unref (cache->items);
  g_mutex_clear (&cache->mutex);
  g_free (cache);
}

static void
drop_idle_locked (PstCsvCache *cache)
{
  Item *oldest;

  while ((oldest = g_queue_peek_tail (&cache->by_use)) != NULL &&
         cache->n_batches - oldest->last_batch > cache->max_idle_batches)
    {
      cache->held_bytes -= item_get_size (oldest);
      g_queue_unlink (&cache->by_use, &oldest->link);
      g_hash_table_remove (cache->items, oldest);
    }
}

/* Lets go of the lock while it formats, so another thread may add the same entries first. */
static Item *
add_locked (PstCsvCache *cache, guint column, const PstDictionary *dictionary, PstCsvEntriesFunc make,
            gpointer user_data)
{
  gsize room_bytes = MAX_BYTES - MIN (cache->held_bytes, MAX_BYTES);
  Item *item = g_new (Item, 1);
  Item *rival;

  g_mutex_unlock (&cache->mutex);
  *item = (Item){
    .dictionary_id = dictionary->id,
    .column = column,
    .entries = make (column, dictionary, room_bytes, user_data),
    .link.data = item,
  };
  g_mutex_lock (&cache->mutex);

  rival = g_hash_table_lookup (cache->items, item);
  if (rival != NULL)
    {
      item_free (item);
      return rival;
    }
  cache->held_bytes += item_get_size (item);
  g_hash_table_add (cache->items, item);
  g_queue_push_head_link (&cache->by_use, &item->link);
  return item;
}

void
pst_csv_cache_look_up (PstCsvCache *cache, const PstBatch *batch, PstCsvEntries *entries, PstBatch *scratch,
                       PstCsvEntriesFunc make, gpointer user_data)
{
  g_mutex_lock (&cache->mutex);
  cache->n_batches++;
  drop_idle_locked (cache);

  for (guint column = 0; column < batch->n_columns; column++)
    {
      const PstDictionary *dictionary = batch->columns[column].dictionary;
      Item *item;

      entries[column] = (PstCsvEntries){ 0 };
      if (dictionary == NULL)
        continue;

      item = g_hash_table_lookup (cache->items, &(Item){ .dictionary_id = dictionary->id, .column = column });
      if (item == NULL)
        item = add_locked (cache, column, dictionary, make, user_data);
      item->last_batch = cache->n_batches;
      g_queue_unlink (&cache->by_use, &item->link);
      g_queue_push_head_link (&cache->by_use, &item->link);

      entries[column] = item->entries;
      if (item->entries.slots != NULL)
        pst_batch_hold (scratch, item->entries.slots);
    }
  g_mutex_unlock (&cache->mutex);
}
