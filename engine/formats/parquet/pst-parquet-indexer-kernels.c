/* Values are looked up a block at a time, in two passes. The first only tries
 * each value's own slot, and marks a miss without branching, so its loads
 * overlap even when the table has left the cache. The second visits the misses
 * in order: values that are new, or were displaced by a collision.
 *
 * Slots hold 16-bit numbers and nothing else, which lets a table be mostly
 * empty and still small. Keys are compared where the dictionary page keeps
 * them. Integers of a narrow range need neither hash nor comparison. */

#include "config.h"

#include "formats/parquet/pst-parquet-indexer.h"

#include "core/pst-simd.h"
#include "formats/parquet/pst-parquet-pack.h"

#define BLOCK_VALUES 256

/* So few strings are in the cache, and seldom collide. */
#define MAX_FEW_ENTRIES 128

#define MIN_SLOTS 512
#define MAX_SPARSE_SLOTS 16384
#define SPARSE_SLOTS_PER_ENTRY 16
#define DENSE_SLOTS_PER_ENTRY 4

/* Only keys chosen to collide need more. They end the dictionary, which keeps the time linear. */
#define MAX_PROBES 200

#define ALL_WORDS 0
#define SHORT_WORDS 4
#define SHORT_BYTES (SHORT_WORDS * sizeof (guint64))

static const guint64 multipliers[SHORT_WORDS + 1] = {
  0xD1B54A32D192ED03, 0xAEF17502108EF2D9, 0xDB4F0B9175AE2165, 0xC13FA9A902A6328F, 0x9E3779B97F4A7C15,
};

/* By a string's length, the bits that it takes of each word. */
#define BYTE_MASK(n) ((n) <= 0 ? 0 : G_MAXUINT64 >> (64 - 8 * CLAMP (n, 1, 8)))
#define MASKS(n) \
  { \
    BYTE_MASK (n), BYTE_MASK ((n) -8), BYTE_MASK ((n) -16), BYTE_MASK ((n) -24) \
  }
#define FOUR_MASKS(n) MASKS (n), MASKS ((n) + 1), MASKS ((n) + 2), MASKS ((n) + 3)
static const guint64 word_masks[SHORT_BYTES + 1][SHORT_WORDS] = {
  FOUR_MASKS (0),  FOUR_MASKS (4),  FOUR_MASKS (8),  FOUR_MASKS (12), FOUR_MASKS (16),
  FOUR_MASKS (20), FOUR_MASKS (24), FOUR_MASKS (28), MASKS (32),
};

/* Zero stays zero, so a string's hash is the same however many words past its end take part. */
PST_INLINE guint64
mix_word (guint64 word, gsize position)
{
  return word * multipliers[position];
}

PST_INLINE guint64
finish_hash (guint64 sum)
{
  return (sum ^ sum >> 32) * multipliers[SHORT_WORDS];
}

PST_INLINE guint64
hash_short (guint64 seed, const guint8 *data, gsize length, gsize n_words)
{
  for (gsize word = 0; word < n_words; word++)
    seed += mix_word (pst_load_64 (data + 8 * word) & word_masks[length][word], word);
  return finish_hash (seed);
}

PST_INLINE guint64
hash_view (PstView view)
{
  guint64 seed = 0;

  /* Anything longer will find no room anyway. */
  view.length = MIN (view.length, PST_PARQUET_MAX_DICTIONARY_BYTES);
  for (; view.length > SHORT_BYTES; view.length -= SHORT_BYTES, view.data += SHORT_BYTES)
    seed = hash_short (seed, view.data, SHORT_BYTES, SHORT_WORDS);
  return hash_short (seed, view.data, view.length, SHORT_WORDS);
}

/* Zero only if @entry, as a dictionary page holds it, is @view and has at most SHORT_BYTES. */
PST_INLINE guint64
compare_short (const guint8 *entry, PstView view)
{
  guint64 same = 0;

  for (gsize at = 0; at < SHORT_BYTES; at += PST_VECTOR_BYTES)
    same |= (guint64) pst_vector_mask (pst_vector_equal (
                pst_vector_load (entry + PST_PARQUET_LENGTH_BYTES + at), pst_vector_load (view.data + at)))
            << at;
  return (~same & pst_low_bits (view.length % 64)) | (pst_load_32 (entry) ^ view.length) | view.length / 64;
}

PST_INLINE gboolean
equal_views (const guint8 *entry, PstView view)
{
  if (view.length <= SHORT_BYTES)
    return compare_short (entry, view) == 0;
  return pst_load_32 (entry) == view.length &&
         memcmp (entry + PST_PARQUET_LENGTH_BYTES, view.data, view.length) == 0;
}

/* Below, @storage is always a constant. */

PST_INLINE gsize
get_width (PstStorage storage)
{
  return storage == PST_STORAGE_32 ? 4 : storage == PST_STORAGE_64 ? 8 : 16;
}

PST_INLINE gint64
load_integer (const guint8 *value, PstStorage storage)
{
  return storage == PST_STORAGE_32 ? (gint32) pst_load_32 (value) : (gint64) pst_load_64 (value);
}

PST_INLINE guint64
hash_fixed (const guint8 *value, PstStorage storage)
{
  guint64 sum = mix_word (load_integer (value, storage), 0);

  return finish_hash (storage == PST_STORAGE_128 ? sum + mix_word (pst_load_64 (value + 8), 1) : sum);
}

PST_INLINE gboolean
equal_fixed (const guint8 *a, const guint8 *b, PstStorage storage)
{
  gboolean is_equal = load_integer (a, storage) == load_integer (b, storage);

  return storage == PST_STORAGE_128 ? is_equal & (pst_load_64 (a + 8) == pst_load_64 (b + 8)) : is_equal;
}

PST_INLINE guint32 *
get_starts (const PstParquetIndexer *self)
{
  return (guint32 *) self->starts->data;
}

PST_INLINE PstView
get_view (const PstParquetIndexer *self, gsize number)
{
  const guint8 *entry = self->entries->data + get_starts (self)[number];

  return (PstView){ entry + PST_PARQUET_LENGTH_BYTES, pst_load_32 (entry) };
}

PST_INLINE gboolean
is_entry (const PstParquetIndexer *self, gsize number, const guint8 *value, PstStorage storage)
{
  if (storage == PST_STORAGE_VIEW)
    return equal_views (self->entries->data + get_starts (self)[number], *(const PstView *) value);
  return equal_fixed (self->entries->data + number * get_width (storage), value, storage);
}

/* Returns the slot that holds @value's number or is free for it, or NULL if there is none. */
PST_INLINE guint16 *
find_slot (const PstParquetIndexer *self, const guint8 *value, PstStorage storage)
{
  guint16 *slots = (guint16 *) self->slots->data;
  gsize at;

  if (storage <= PST_STORAGE_64 && self->is_direct)
    {
      at = (guint64) load_integer (value, storage) - self->base;
      return at < self->n_slots ? slots + at : NULL;
    }
  at = (storage == PST_STORAGE_VIEW ? hash_view (*(const PstView *) value) : hash_fixed (value, storage)) >>
       self->hash_shift;
  for (guint i = 0; i < MAX_PROBES; i++, at = (at + 1) & (self->n_slots - 1))
    if (slots[at] == 0 || is_entry (self, slots[at], value, storage))
      return slots + at;
  return NULL;
}

/* Goes direct if the entries and @value, with a margin on both sides, need
 * at most twice the slots that hashing would. */
PST_INLINE void
choose_direct (PstParquetIndexer *self, const guint8 *value, PstStorage storage)
{
  gint64 least = load_integer (value, storage);
  gint64 greatest = least;
  guint64 span;

  for (gsize number = 1; number <= self->n_entries; number++)
    {
      gint64 entry = load_integer (self->entries->data + number * get_width (storage), storage);

      least = MIN (least, entry);
      greatest = MAX (greatest, entry);
    }
  span = (guint64) greatest - (guint64) least;
  self->is_direct = span < self->n_slots / 2 * 3;
  if (self->is_direct)
    {
      self->n_slots = MAX ((gsize) 1 << g_bit_storage (span + span / 4), MIN_SLOTS);
      self->base = (guint64) least - (self->n_slots - span) / 2;
      self->n_entries_to_grow_at = G_MAXUINT;
    }
}

/* Makes a table that has room for @value. */
PST_INLINE void
rebuild (PstParquetIndexer *self, const guint8 *value, PstStorage storage)
{
  gsize n_planned = (gsize) 1 << g_bit_storage (self->n_entries);
  gsize size_bytes;

  self->n_slots = CLAMP (n_planned * SPARSE_SLOTS_PER_ENTRY, MIN_SLOTS, MAX_SPARSE_SLOTS);
  self->n_slots = MAX (self->n_slots, n_planned * DENSE_SLOTS_PER_ENTRY);
  self->hash_shift = 64 - __builtin_ctzll (self->n_slots);
  self->n_entries_to_grow_at =
      self->n_slots / (self->n_slots < MAX_SPARSE_SLOTS ? SPARSE_SLOTS_PER_ENTRY : DENSE_SLOTS_PER_ENTRY);
  if (storage <= PST_STORAGE_64)
    choose_direct (self, value, storage);

  /* Values outside a direct table's range are sent to one more slot, in the padding. */
  size_bytes = self->n_slots * sizeof (guint16);
  g_clear_pointer (&self->slots, pst_buffer_unref);
  self->slots = pst_buffer_new (size_bytes);
  memset (self->slots->data, 0, size_bytes + sizeof (guint16));

  for (gsize number = 1; number <= self->n_entries; number++)
    {
      PstView view = storage == PST_STORAGE_VIEW ? get_view (self, number) : pst_view_empty ();
      guint16 *slot = find_slot (
          self,
          storage == PST_STORAGE_VIEW ? (guint8 *) &view : self->entries->data + number * get_width (storage),
          storage);

      if (slot != NULL)
        *slot = number;
    }
}

/* Kept out of the loops that need it so seldom. */
G_GNUC_NO_INLINE static void
rebuild_any (PstParquetIndexer *self, const guint8 *value)
{
  if (self->storage == PST_STORAGE_32)
    rebuild (self, value, PST_STORAGE_32);
  else if (self->storage == PST_STORAGE_64)
    rebuild (self, value, PST_STORAGE_64);
  else if (self->storage == PST_STORAGE_128)
    rebuild (self, value, PST_STORAGE_128);
  else
    rebuild (self, value, PST_STORAGE_VIEW);
}

PST_INLINE gboolean
append_view (PstParquetIndexer *self, gsize number, PstView view)
{
  gsize start = get_starts (self)[number];
  gsize size_bytes = PST_PARQUET_LENGTH_BYTES + view.length;
  guint8 *entry;

  if (start + size_bytes > PST_PARQUET_MAX_DICTIONARY_BYTES)
    return FALSE;
  entry = pst_parquet_extend (&self->entries, start, size_bytes);
  pst_store_32 (entry, view.length);
  pst_copy_padded (entry + PST_PARQUET_LENGTH_BYTES, view.data, view.length);
  pst_store_32 (pst_parquet_extend (&self->starts, (number + 1) * sizeof (guint32), sizeof (guint32)),
                start + size_bytes);
  for (gsize i = 0; i < G_N_ELEMENTS (self->n_longer); i++)
    self->n_longer[i] += view.length > 8U << i;
  return TRUE;
}

/* Returns @value's number, or 0 if there is no room for it. */
PST_INLINE guint
find_or_add (PstParquetIndexer *self, const guint8 *value, PstStorage storage)
{
  guint16 *slot = find_slot (self, value, storage);
  gsize number = self->n_entries + 1;

  if (slot != NULL && *slot != 0)
    return *slot;
  if (G_UNLIKELY (self->is_direct ? slot == NULL : self->n_entries >= self->n_entries_to_grow_at))
    {
      rebuild_any (self, value);
      slot = find_slot (self, value, storage);
    }
  if (slot == NULL || number > PST_PARQUET_MAX_ENTRIES)
    return 0;

  if (storage != PST_STORAGE_VIEW)
    memcpy (pst_parquet_extend (&self->entries, number * get_width (storage), get_width (storage)), value,
            get_width (storage));
  else if (!append_view (self, number, *(const PstView *) value))
    return 0;
  return *slot = self->n_entries = number;
}

PST_INLINE void
guess_direct (const PstParquetIndexer *self, const guint8 *values, gsize n_values, guint16 *restrict indices,
              PstStorage storage)
{
  const guint16 *slots = (const guint16 *) self->slots->data;
  guint64 base = self->base;
  gsize n_slots = self->n_slots;

#pragma GCC unroll 4
  for (gsize i = 0; i < n_values; i++)
    {
      guint64 distance = (guint64) load_integer (values + i * get_width (storage), storage) - base;

      indices[i] = slots[MIN (distance, n_slots)] - 1;
    }
}

PST_INLINE void
guess_fixed (const PstParquetIndexer *self, const guint8 *values, gsize n_values, guint16 *restrict indices,
             PstStorage storage)
{
  const guint16 *slots = (const guint16 *) self->slots->data;
  const guint8 *entries = self->entries->data;
  gsize width = get_width (storage);
  guint shift = self->hash_shift;

  for (gsize i = 0; i < n_values; i++)
    indices[i] = slots[hash_fixed (values + i * width, storage) >> shift];
  for (gsize i = 0; i < n_values; i++)
    indices[i] =
        (indices[i] & -(guint) equal_fixed (entries + indices[i] * width, values + i * width, storage)) - 1;
}

/* The same for at most @n_words. Narrow loads reach into the next cache line less often. */
PST_INLINE guint64
compare_words (const guint8 *entry, PstView view, gsize n_words)
{
  gsize length = MIN (view.length, 8 * n_words);
  guint64 difference = (pst_load_32 (entry) ^ length) | (view.length ^ length);

  if (n_words == SHORT_WORDS)
    return compare_short (entry, view);
  for (gsize word = 0; word < n_words; word++)
    difference |=
        (pst_load_64 (entry + PST_PARQUET_LENGTH_BYTES + 8 * word) ^ pst_load_64 (view.data + 8 * word)) &
        word_masks[length][word];
  return difference;
}

/* Whether so few entries have more than 8 << @size_class bytes that they are best left to the second pass. */
static gboolean
are_longer_rare (const PstParquetIndexer *self, gsize size_class)
{
  return self->n_longer[size_class] <= (self->n_entries > MAX_FEW_ENTRIES ? self->n_entries / 16 : 0);
}

/* Strings of more than @n_words miss. */
PST_INLINE void
guess_among_few_views (const PstParquetIndexer *self, const PstView *views, gsize n_values,
                       guint16 *restrict indices, gsize n_words)
{
  const guint16 *slots = (const guint16 *) self->slots->data;
  const guint8 *entries = self->entries->data;
  const guint32 *starts = get_starts (self);
  guint shift = self->hash_shift;

#pragma GCC unroll 2
  for (gsize i = 0; i < n_values; i++)
    {
      PstView view = views[i];
      gsize number = 0;

      if (G_LIKELY (view.length <= 8 * n_words))
        {
          const guint8 *entry;

          number = slots[hash_short (0, view.data, view.length, n_words) >> shift];
          entry = entries + starts[number];
          if (G_UNLIKELY (compare_words (entry, view, n_words) != 0))
            number = 0;
        }
      indices[i] = number - 1;
    }
}

/* Each step has the whole block fetch what the next one needs. Strings of more than @n_words miss. */
PST_INLINE void
guess_views (const PstParquetIndexer *self, const PstView *views, gsize n_values, guint16 *restrict indices,
             gsize n_words)
{
  const guint16 *slots = (const guint16 *) self->slots->data;
  const guint8 *entries = self->entries->data;
  const guint32 *starts = get_starts (self);
  guint shift = self->hash_shift;
  guint32 places[BLOCK_VALUES];

  if (n_words != ALL_WORDS && self->n_entries <= MAX_FEW_ENTRIES)
    {
      guess_among_few_views (self, views, n_values, indices, n_words);
      return;
    }

  for (gsize i = 0; i < n_values; i++)
    {
      places[i] = (n_words == ALL_WORDS
                       ? hash_view (views[i])
                       : hash_short (0, views[i].data, MIN (views[i].length, SHORT_BYTES), n_words)) >>
                  shift;
      __builtin_prefetch (slots + places[i]);
    }
  for (gsize i = 0; i < n_values; i++)
    {
      indices[i] = slots[places[i]];
      __builtin_prefetch (starts + indices[i]);
    }
  for (gsize i = 0; i < n_values; i++)
    {
      places[i] = starts[indices[i]];
      __builtin_prefetch (entries + places[i]);
      __builtin_prefetch (entries + places[i] + PST_PARQUET_LENGTH_BYTES + 8 * n_words - 1);
    }
  for (gsize i = 0; i < n_values; i++)
    {
      const guint8 *entry = entries + places[i];
      gboolean is_equal = n_words == ALL_WORDS ? equal_views (entry, views[i])
                                               : compare_words (entry, views[i], n_words) == 0;

      indices[i] = (indices[i] & -(guint) is_equal) - 1;
    }
}

/* Apart from the second pass, so that these loops have all registers to themselves. */
G_GNUC_NO_INLINE static void
guess (const PstParquetIndexer *self, const void *values, gsize n_values, guint16 *indices)
{
  if (self->storage == PST_STORAGE_32 && self->is_direct)
    guess_direct (self, values, n_values, indices, PST_STORAGE_32);
  else if (self->storage == PST_STORAGE_32)
    guess_fixed (self, values, n_values, indices, PST_STORAGE_32);
  else if (self->storage == PST_STORAGE_64 && self->is_direct)
    guess_direct (self, values, n_values, indices, PST_STORAGE_64);
  else if (self->storage == PST_STORAGE_64)
    guess_fixed (self, values, n_values, indices, PST_STORAGE_64);
  else if (self->storage == PST_STORAGE_128)
    guess_fixed (self, values, n_values, indices, PST_STORAGE_128);
  else if (are_longer_rare (self, 0))
    guess_views (self, values, n_values, indices, 1);
  else if (are_longer_rare (self, 1))
    guess_views (self, values, n_values, indices, 2);
  else if (are_longer_rare (self, 2))
    guess_views (self, values, n_values, indices, SHORT_WORDS);
  else
    guess_views (self, values, n_values, indices, ALL_WORDS);
}

/* A bit for each miss among the first 32 of @indices, at even positions. A miss is number 0, less one. */
PST_INLINE guint64
find_misses (const guint16 *indices, gsize n_values)
{
  guint64 bytes = pst_block_match ((const guint8 *) indices, pst_vector_splat (0xFF));

  return bytes & bytes >> 1 & G_GUINT64_CONSTANT (0x5555555555555555) & pst_low_bits (2 * MIN (n_values, 32));
}

PST_INLINE gsize
add_block (PstParquetIndexer *self, const guint8 *values, const PstDictionary *dictionary, gsize n_values,
           guint16 *indices, PstStorage storage)
{
  guint16 *translation = dictionary != NULL ? (guint16 *) self->translation->data : NULL;
  const guint32 *sources = (const guint32 *) values;

  if (dictionary == NULL)
    guess (self, values, n_values, indices);
  else
    for (gsize i = 0; i < n_values; i++)
      indices[i] = translation[sources[i]] - 1;

  for (gsize first = 0; first < n_values; first += 32)
    for (guint64 misses = find_misses (indices + first, n_values - first); misses != 0; misses &= misses - 1)
      {
        gsize i = first + __builtin_ctzll (misses) / 2;
        guint number =
            find_or_add (self,
                         dictionary != NULL ? (guint8 *) dictionary->values + sources[i] * get_width (storage)
                                            : values + i * get_width (storage),
                         storage);

        if (number == 0)
          return i;
        indices[i] = number - 1;
        if (dictionary != NULL)
          translation[sources[i]] = number;
      }
  return n_values;
}

static void
start (PstParquetIndexer *self, const guint8 *first_value)
{
  self->entries = pst_buffer_new (PST_PADDING);
  memset (self->entries->data, 0, PST_PADDING);
  if (self->storage == PST_STORAGE_VIEW)
    {
      self->starts = pst_buffer_new (2 * sizeof (guint32));
      get_starts (self)[0] = 0;
      get_starts (self)[1] = PST_PARQUET_LENGTH_BYTES;
    }
  rebuild_any (self, first_value);
}

static void
start_translation (PstParquetIndexer *self, const PstDictionary *dictionary)
{
  pst_buffer_reserve (&self->translation, 0, dictionary->n_values * sizeof (guint16));
  memset (self->translation->data, 0, dictionary->n_values * sizeof (guint16));
  self->translated_id = dictionary->id;
}

gsize
PST_DEFINE_KERNEL (pst_parquet_indexer_add) (PstParquetIndexer *indexer, const void *values,
                                             const PstDictionary *dictionary, gsize n_values,
                                             guint16 *indices)
{
  gsize width = dictionary != NULL ? sizeof (guint32) : get_width (indexer->storage);

  if (indexer->entries == NULL && n_values > 0)
    start (indexer, dictionary != NULL ? dictionary->values : values);
  if (dictionary != NULL && dictionary->id != indexer->translated_id)
    start_translation (indexer, dictionary);

  for (gsize at = 0; at < n_values; at += BLOCK_VALUES)
    {
      const guint8 *block = (const guint8 *) values + at * width;
      gsize n_block = MIN (n_values - at, BLOCK_VALUES);
      gsize n_added;

      if (indexer->storage == PST_STORAGE_32)
        n_added = add_block (indexer, block, dictionary, n_block, indices + at, PST_STORAGE_32);
      else if (indexer->storage == PST_STORAGE_64)
        n_added = add_block (indexer, block, dictionary, n_block, indices + at, PST_STORAGE_64);
      else if (indexer->storage == PST_STORAGE_128)
        n_added = add_block (indexer, block, dictionary, n_block, indices + at, PST_STORAGE_128);
      else
        n_added = add_block (indexer, block, dictionary, n_block, indices + at, PST_STORAGE_VIEW);
      if (n_added < n_block)
        return at + n_added;
    }
  return n_values;
}
