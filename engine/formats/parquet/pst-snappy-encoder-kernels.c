/* Snappy is most of the work of writing text to Parquet. libsnappy spends about
 * 20 ns on each match, on branches that cannot be predicted. This encoder has
 * almost none, and goes over a tile of input in passes instead:
 *
 * 1. For every second position, note the last position with the same hash.
 * 2. Walk greedily from match to match. Each step waits for loads that depend on
 *    the step before, so several walkers take a stretch of the tile each, in turns.
 * 3. Work out each match's literal and copy, with vectors.
 * 4. Write them, dropping what two walkers both found.
 *
 * That costs the same for every byte, so a block with few matches, whether it is
 * noise or repeats at length, is left to libsnappy, which skips through it. */

#include "config.h"

#include "formats/parquet/pst-snappy-encoder.h"

#include "core/pst-simd.h"

#include <snappy-c.h>

/* Copies reach back within a block, so that positions fit in 16 bits. */
#define BLOCK_BYTES 65536
#define TILE_BYTES 4096
#define HASH_BITS 14
#define N_WALKERS 4
#define STEPS_PER_CHECK 4
#define MAX_MATCHES (TILE_BYTES / 2 / N_WALKERS + STEPS_PER_CHECK + 16)
#define MAX_BYTES_PER_MATCH 28

/* No match starts this near the end of a block, so vector loads stay inside it. */
#define MARGIN_BYTES 64
#define MIN_COPY 4
#define MAX_COPY 64
#define MAX_QUICK_LITERAL 32
#define LONG_MATCH (PST_VECTOR_BYTES - 1)

typedef guint32 Words __attribute__ ((vector_size (PST_VECTOR_BYTES)));

/* What one walker found. A comparison starts one byte before its position, since odd ones are not tried. */
typedef struct
{
  guint32 places[MAX_MATCHES];  /* the position in the tile, halved; and above it where the earlier comparison
                                   started */
  guint32 lengths[MAX_MATCHES]; /* up to LONG_MATCH; and in bit 8 whether the byte before is equal too */
} Matches;

typedef struct
{
  const guint8 *block;
  gsize length;
  gsize n_written; /* of the block's bytes */
  guint8 *out;

  guint16 latest[1 << HASH_BITS];       /* one less than the last position with each hash */
  guint16 earlier[TILE_BYTES / 2 + 16]; /* the same for each even position of the tile */
  Matches matches[N_WALKERS];
  gsize n_matches[N_WALKERS];
} Encoder;

PST_INLINE Words
hash_words (const guint8 *at)
{
  return (Words) pst_vector_load (at) * 0x9E3779B1 >> (32 - HASH_BITS);
}

G_GNUC_NO_INLINE static void
link_positions (Encoder *self, gsize start, gsize length)
{
  guint32 hashes[2][(TILE_BYTES + PST_VECTOR_BYTES) / 4];
  const guint8 *tile = self->block + start;
  guint16 *latest = self->latest;

  for (gsize at = 0; at < length; at += PST_VECTOR_BYTES)
    for (gsize pair = 0; pair < 2; pair++)
      pst_vector_store (hashes[pair] + at / 4, (PstVector) (hash_words (tile + at + 2 * pair) |
                                                            hash_words (tile + at + 2 * pair + 1) << 16));

  /* The barriers keep GCC from shuffling all this through vector registers. */
  for (gsize at = 0; at < length; at += 16)
    {
      guint32 pairs[8];

      for (gsize i = 0; i < 8; i++)
        {
          pairs[i] = pst_load_32 (&hashes[i % 2][at / 4 + i / 2]);
          __asm__ volatile("" : "+r"(pairs[i]));
        }
      for (gsize i = 0; i < 8; i++)
        {
          self->earlier[at / 2 + i] = latest[pairs[i] & 0xFFFF];
          latest[pairs[i] & 0xFFFF] = start + at + 2 * i - 1;
          latest[pairs[i] >> 16] = start + at + 2 * i;
          __asm__ volatile("" ::: "memory");
        }
    }
  self->earlier[length / 2] = 0;
}

PST_INLINE guint32
compare (const guint8 *a, const guint8 *b)
{
  return pst_vector_mask (pst_vector_equal (pst_vector_load (a), pst_vector_load (b)));
}

/* A walker that has passed its bound goes on until all have. */
G_GNUC_NO_INLINE static void
find_matches (Encoder *self, gsize start, gsize n_places)
{
  const guint8 *block = self->block;
  const guint8 *before_tile = block + start - 1;
  guint32 *found[N_WALKERS];
  gsize at[N_WALKERS];

  for (gsize i = 0; i < N_WALKERS; i++)
    {
      at[i] = n_places * i / N_WALKERS;
      found[i] = self->matches[i].places;
    }
  for (gboolean is_done = FALSE; !is_done;)
    {
      for (guint step = 0; step < STEPS_PER_CHECK; step++)
#pragma GCC unroll 8
        for (gsize i = 0; i < N_WALKERS; i++)
          {
            guint32 earlier = self->earlier[at[i]];
            guint32 equal = compare (before_tile + 2 * at[i], block + earlier);
            gsize length = __builtin_ctz (~(equal >> 1));
            gsize is_match = length >= MIN_COPY;

            found[i][0] = earlier << 16 | at[i];
            found[i][MAX_MATCHES] = equal << 8 | length;
            found[i] += is_match;
            at[i] = MIN (at[i] + ((length - 1) / 2 & -is_match) + 1, n_places);
          }
      is_done = TRUE;
      for (gsize i = 0; i < N_WALKERS; i++)
        is_done &= at[i] >= n_places * (i + 1) / N_WALKERS;
    }

  for (gsize i = 0; i < N_WALKERS; i++)
    {
      while (found[i] > self->matches[i].places && (found[i][-1] & 0xFFFF) >= n_places * (i + 1) / N_WALKERS)
        found[i]--;
      self->n_matches[i] = found[i] - self->matches[i].places;
    }
}

/* A long match comes in pieces, of which only the last counts. */
static gboolean
has_many_matches (const Encoder *self, gsize length)
{
  gsize n_matches = 0;

  for (gsize walker = 0; walker < N_WALKERS; walker++)
    for (gsize i = 0; i < self->n_matches[walker]; i++)
      n_matches += (self->matches[walker].lengths[i] & 0xFF) != LONG_MATCH;
  return n_matches >= length / MAX_BYTES_PER_MATCH;
}

static guint8 *
write_literal (guint8 *out, const guint8 *from, gsize length)
{
  guint n_length_bytes = (length > 60) + (length > 256);

  if (length == 0)
    return out;
  pst_store_32 (out,
                n_length_bytes == 0 ? (length - 1) << 2 : (59 + n_length_bytes) << 2 | (length - 1) << 8);
  return mempcpy (out + 1 + n_length_bytes, from, length);
}

/* The two or three bytes of a copy, and in the top byte how many. */
PST_INLINE guint32
make_copy (guint32 offset, guint32 length)
{
  guint32 near = 1 | (length - 4) << 2 | (offset >> 8) << 5 | 2 << 24;
  guint32 far = 2 | (length - 1) << 2 | 3 << 24;

  return ((length < 12) & (offset < 2048) ? near : far) | offset << 8;
}

PST_INLINE guint8 *
write_copy (guint8 *out, guint32 copy)
{
  pst_store_32 (out, copy);
  return out + (copy >> 24);
}

typedef struct
{
  guint32 start;
  guint32 end;
  guint32 offset;
  gboolean is_long;
} Match;

PST_INLINE Match
get_match (const Matches *matches, gsize index, guint32 tile_start)
{
  guint32 at = tile_start + 2 * (matches->places[index] & 0xFFFF);
  guint32 length = matches->lengths[index] & 0xFF;

  return (Match){ at - (matches->lengths[index] >> 8 & 1), at + length,
                  at - 1 - (matches->places[index] >> 16), length == LONG_MATCH };
}

/* For a match that may go on, follows a long literal, or has been partly written. */
static void
write_any_match (Encoder *self, Match match)
{
  gsize at = MAX (match.start, self->n_written);
  gsize end = match.end;

  if (end < at + MIN_COPY)
    return;
  for (gsize n_equal = PST_VECTOR_BYTES;
       match.is_long && n_equal == PST_VECTOR_BYTES && end + n_equal <= self->length; end += n_equal)
    n_equal = __builtin_ctzll (~(guint64) compare (self->block + end, self->block + end - match.offset));

  self->out = write_literal (self->out, self->block + self->n_written, at - self->n_written);
  while (at < end)
    {
      gsize length = end - at > MAX_COPY ? MIN (MAX_COPY, end - at - MIN_COPY) : end - at;

      self->out = write_copy (self->out, make_copy (match.offset, length));
      at += length;
    }
  self->n_written = end;
}

G_GNUC_NO_INLINE static void
write_matches (Encoder *self, const Matches *matches, gsize n_matches, guint32 tile_start)
{
  guint32 literals[MAX_MATCHES]; /* the start, and above it the length; or all bits for write_any_match() */
  guint32 copies[MAX_MATCHES];
  const guint8 *block = self->block;

  for (gsize i = 1; i < n_matches; i++)
    {
      guint32 literal_start = get_match (matches, i - 1, tile_start).end;
      Match match = get_match (matches, i, tile_start);
      guint32 start = MAX (match.start, literal_start);

      literals[i] = literal_start | (start - literal_start) << 16 |
                    -(guint32) (match.is_long | (start - literal_start > MAX_QUICK_LITERAL));
      copies[i] = make_copy (match.offset, match.end - start);
    }

  for (gsize i = 0; i < n_matches;)
    {
      guint8 *out;

      write_any_match (self, get_match (matches, i++, tile_start));
      if (i == n_matches || (literals[i] & 0xFFFF) != self->n_written || literals[i] == G_MAXUINT32)
        continue;

      for (out = self->out; i < n_matches && literals[i] != G_MAXUINT32; i++)
        {
          guint32 length = literals[i] >> 16;
          PstVector head[MAX_QUICK_LITERAL / PST_VECTOR_BYTES];

          memcpy (head, block + (literals[i] & 0xFFFF), sizeof head);
          *out = (length - 1) << 2;
          memcpy (out + 1, head, sizeof head);
          out = write_copy (out + length + (length != 0), copies[i]);
        }
      self->out = out;
      self->n_written = get_match (matches, i - 1, tile_start).end;
    }
}

/* Returns FALSE, having written nothing, if the first tile has few matches. */
static gboolean
encode_block (Encoder *self)
{
  gsize limit = (self->length - MARGIN_BYTES) / 2 * 2;

  memset (self->latest, 0, sizeof self->latest);
  self->n_written = 0;
  for (gsize start = 2; start < limit; start += TILE_BYTES)
    {
      gsize length = MIN (TILE_BYTES, limit - start);

      link_positions (self, start, length);
      find_matches (self, start, length / 2);
      if (start == 2 && !has_many_matches (self, length))
        return FALSE;
      for (gsize i = 0; i < N_WALKERS; i++)
        write_matches (self, &self->matches[i], self->n_matches[i], start);
    }
  self->out = write_literal (self->out, self->block + self->n_written, self->length - self->n_written);
  return TRUE;
}

static gsize
count_length_bytes (gsize length)
{
  return (g_bit_storage (length) + 6) / 7;
}

/* The library starts with the block's length, so it writes that over bytes which are then put back. */
static void
delegate_block (Encoder *self)
{
  gsize n_borrowed = count_length_bytes (self->length);
  gsize room = snappy_max_compressed_length (self->length);
  guint8 *start = self->out - n_borrowed;
  guint8 saved[3];

  memcpy (saved, start, n_borrowed);
  snappy_compress ((const char *) self->block, self->length, (char *) start, &room);
  memcpy (start, saved, n_borrowed);
  self->out = start + room;
}

gsize
PST_DEFINE_KERNEL (pst_snappy_encode) (const guint8 *from, gsize length, guint8 *into)
{
  gsize n_length_bytes = count_length_bytes (length);
  Encoder self;

  for (gsize i = 0; i < n_length_bytes; i++)
    into[i] = (length >> 7 * i & 0x7F) | (i + 1 < n_length_bytes) << 7;
  self.out = into + n_length_bytes;

  for (gsize at = 0; at < length; at += BLOCK_BYTES)
    {
      self.block = from + at;
      self.length = MIN (length - at, BLOCK_BYTES);
      if (self.length < TILE_BYTES || !encode_block (&self))
        delegate_block (&self);
    }
  return self.out - into;
}
