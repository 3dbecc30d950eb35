#include "config.h"

#include "formats/parquet/pst-parquet-read-values.h"

#include "core/pst-simd.h"

/* What one unaligned load yields at any bit offset. */
#define BITS_PER_LOAD 56

PST_INLINE guint64
load_bits (const guint8 *packed, guint64 bit_offset, gsize n_bits)
{
  return pst_load_64 (packed + bit_offset / 8) >> bit_offset % 8 & pst_low_bits (n_bits);
}

/* Writers may leave out the padding of the last run, so a run has as many values as there are bytes for. */
PST_INLINE void
begin_packed (PstRuns *runs, const guint8 **at, const guint8 *end, guint64 n_groups)
{
  gsize length = n_groups * runs->bit_width;

  runs->n_left = 8 * n_groups;
  if (G_UNLIKELY (length > (gsize) (end - *at)))
    {
      length = end - *at;
      runs->n_left = 8 * length / runs->bit_width;
    }
  runs->packed = *at;
  runs->bit_offset = 0;
  *at += length;
}

PST_INLINE gboolean
begin_run (PstRuns *runs)
{
  gsize value_bytes = (runs->bit_width + 7) / 8;
  guint64 header;

  if (!pst_varint_read (&runs->at, runs->end, &header) || header > G_MAXUINT32)
    return FALSE;
  if (header % 2 == 1)
    {
      begin_packed (runs, &runs->at, runs->end, header / 2);
      return TRUE;
    }
  if (value_bytes > (gsize) (runs->end - runs->at))
    return FALSE;
  runs->n_left = header / 2;
  runs->packed = NULL;
  runs->repeated = load_bits (runs->at, 0, 8 * value_bytes);
  runs->at += value_bytes;
  return TRUE;
}

PST_INLINE void
unpack (guint32 *out, const guint8 *packed, guint64 bit_offset, guint bit_width, gsize n_values)
{
#ifdef __AVX2__
  /* Eight values take a whole number of bytes, so one shuffle and one shift serve for every eight. */
  if (bit_width <= 25)
    {
      typedef guint32 Lanes __attribute__ ((vector_size (32)));
      guint upper_byte = (bit_offset % 8 + 4 * bit_width) / 8;
      Lanes bits = (Lanes){ 0, 1, 2, 3, 4, 5, 6, 7 } * bit_width + (guint) (bit_offset % 8) -
                   (Lanes){ 0, 0, 0, 0, 8, 8, 8, 8 } * upper_byte;
      Lanes order = bits / 8 * 0x01010101 + 0x03020100;
      guint32 mask = (1U << bit_width) - 1;

      packed += bit_offset / 8;
      for (gsize i = 0; i < n_values; i += 8, packed += bit_width)
        {
          __m256i bytes =
              _mm256_loadu2_m128i ((const __m128i_u *) (packed + upper_byte), (const __m128i_u *) packed);

          pst_vector_store (
              out + i, (PstVector) ((Lanes) _mm256_shuffle_epi8 (bytes, (__m256i) order) >> bits % 8 & mask));
        }
      return;
    }
#endif
  for (gsize i = 0; i < n_values; i++)
    out[i] = load_bits (packed, bit_offset + i * bit_width, bit_width);
}

gboolean
PST_DEFINE_KERNEL (pst_runs_read) (PstRuns *shared, guint32 *out, gsize n_values, guint32 limit)
{
  PstRuns runs = *shared;
  guint32 highest = 0;

  for (gsize done = 0, n; done < n_values; done += n, runs.n_left -= n)
    {
      if (runs.n_left == 0 && !begin_run (&runs))
        return FALSE;
      n = MIN (runs.n_left, n_values - done);
      if (runs.packed != NULL)
        unpack (out + done, runs.packed, runs.bit_offset, runs.bit_width, n);
      else
        for (gsize i = 0; i < n; i += 8)
          for (gsize lane = 0; lane < 8; lane++)
            out[done + i + lane] = runs.repeated;
      runs.bit_offset += n * runs.bit_width;
    }
  *shared = runs;

  for (gsize i = 0; i < n_values; i++)
    highest = MAX (highest, out[i]);
  return highest < limit;
}

gboolean
PST_DEFINE_KERNEL (pst_runs_read_bits) (PstRuns *shared, guint64 *bitmap, gsize first, gsize n_bits,
                                        gsize *n_set)
{
  PstRuns runs = *shared;
  guint8 *out = (guint8 *) bitmap + first / 8;
  gsize n_held = first % 8;
  guint64 held = *out & pst_low_bits (n_held);
  gsize count = 0;

  while (n_bits > 0)
    {
      guint64 bits;
      gsize n;

      if (runs.n_left == 0 && (!begin_run (&runs) || (runs.packed == NULL && runs.repeated > 1)))
        return FALSE;
      n = MIN (MIN (runs.n_left, n_bits), BITS_PER_LOAD);
      bits = runs.packed != NULL ? load_bits (runs.packed, runs.bit_offset, n)
                                 : -(guint64) runs.repeated & pst_low_bits (n);
      runs.bit_offset += n;
      runs.n_left -= n;
      n_bits -= n;
      count += __builtin_popcountll (bits);

      held |= bits << n_held;
      n_held += n;
      pst_store_64 (out, held);
      out += n_held / 8;
      held >>= n_held / 8 * 8;
      n_held %= 8;
    }
  *shared = runs;
  *n_set = count;
  return TRUE;
}

gboolean
PST_DEFINE_KERNEL (pst_deltas_init) (PstDeltas *deltas, PstView bytes)
{
  guint64 block_values;

  *deltas = (PstDeltas){ .at = bytes.data, .end = bytes.data + bytes.length };
  if (!pst_varint_read (&deltas->at, deltas->end, &block_values) ||
      !pst_varint_read (&deltas->at, deltas->end, &deltas->n_miniblocks) ||
      !pst_varint_read (&deltas->at, deltas->end, &deltas->n_left) ||
      !pst_varint_read (&deltas->at, deltas->end, &deltas->last) || deltas->n_miniblocks == 0 ||
      block_values > G_MAXINT32)
    return FALSE;

  /* The first value is a miniblock of one, with no difference. */
  deltas->last = pst_zigzag_decode (deltas->last);
  deltas->miniblock = (PstRuns){ .n_left = 1, .packed = bytes.data };
  deltas->miniblock_values = block_values / deltas->n_miniblocks;
  return deltas->miniblock_values > 0 && deltas->miniblock_values % 8 == 0;
}

PST_INLINE gboolean
begin_miniblock (PstDeltas *deltas)
{
  if (deltas->n_miniblocks_left == 0)
    {
      if (!pst_varint_read (&deltas->at, deltas->end, &deltas->min_delta) ||
          deltas->n_miniblocks > (gsize) (deltas->end - deltas->at))
        return FALSE;
      deltas->min_delta = pst_zigzag_decode (deltas->min_delta);
      deltas->bit_widths = deltas->at;
      deltas->n_miniblocks_left = deltas->n_miniblocks;
      deltas->at += deltas->n_miniblocks;
    }
  deltas->n_miniblocks_left--;
  deltas->miniblock.bit_width = *deltas->bit_widths++;
  begin_packed (&deltas->miniblock, &deltas->at, deltas->end, deltas->miniblock_values / 8);
  return deltas->miniblock.bit_width <= 64 &&
         deltas->miniblock.n_left >= MIN (deltas->n_left, deltas->miniblock_values);
}

PST_INLINE void
add_deltas (PstDeltas *deltas, guint8 *out, gsize width, gsize n_values)
{
  const PstRuns *miniblock = &deltas->miniblock;

  for (gsize i = 0, at = miniblock->bit_offset; i < n_values; i++, at += miniblock->bit_width)
    {
      guint64 delta = miniblock->bit_width <= BITS_PER_LOAD
                          ? load_bits (miniblock->packed, at, miniblock->bit_width)
                          : load_bits (miniblock->packed, at, 32) |
                                load_bits (miniblock->packed, at + 32, miniblock->bit_width - 32) << 32;

      deltas->last += deltas->min_delta + delta;
      memcpy (out + i * width, &deltas->last, width);
    }
}

gboolean
PST_DEFINE_KERNEL (pst_deltas_read) (PstDeltas *shared, gpointer out, gsize width, gsize n_values)
{
  PstDeltas deltas = *shared;

  if (n_values > deltas.n_left)
    return FALSE;
  for (gsize done = 0, n; done < n_values; done += n)
    {
      if (deltas.miniblock.n_left == 0 && !begin_miniblock (&deltas))
        return FALSE;
      n = MIN (deltas.miniblock.n_left, n_values - done);
      if (out != NULL && width == 4)
        add_deltas (&deltas, (guint8 *) out + 4 * done, 4, n);
      else if (out != NULL)
        add_deltas (&deltas, (guint8 *) out + 8 * done, 8, n);
      deltas.miniblock.bit_offset += n * deltas.miniblock.bit_width;
      deltas.miniblock.n_left -= n;
      deltas.n_left -= n;
    }
  *shared = deltas;
  return TRUE;
}

PST_INLINE void
join_streams (guint8 *restrict out, const guint8 *restrict from, gsize stride, gsize width, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++)
    for (gsize byte = 0; byte < width; byte++)
      out[i * width + byte] = from[byte * stride + i];
}

void
PST_DEFINE_KERNEL (pst_streams_join) (guint8 *out, const guint8 *from, gsize stride, gsize width,
                                      gsize n_values)
{
  if (width == 4)
    join_streams (out, from, stride, 4, n_values);
  else if (width == 8)
    join_streams (out, from, stride, 8, n_values);
  else
    join_streams (out, from, stride, width, n_values);
}

gsize
PST_DEFINE_KERNEL (pst_byte_arrays_split) (PstView *bytes, PstView *out, gsize n_values, gsize budget_bytes)
{
  const PstView all = *bytes;
  gsize at = 0;
  gsize n;

  /* The lengths themselves are not charged to the budget. */
  for (n = 0; n < n_values && at - 4 * n < budget_bytes; n++)
    {
      gsize length = pst_load_32 (all.data + at);

      if (at + 4 + length > all.length)
        break;
      out[n] = (PstView){ all.data + at + 4, length };
      at += 4 + length;
    }
  *bytes = (PstView){ all.data + at, all.length - at };
  return n;
}

/* Works from the end, so that no value is overwritten before it has moved. */
PST_INLINE void
spread (guint8 *values, gsize width, gconstpointer blank, const guint64 *validity, gsize n_rows,
        gsize n_valid)
{
  while (n_rows > n_valid)
    {
      gsize first = (n_rows - 1) / 64 * 64;
      guint64 all = pst_low_bits (n_rows - first);
      guint64 valid = validity[first / 64] & all;
      guint8 *block = values + first * width;

      for (guint64 rest = valid; rest != 0;)
        {
          gsize row = 63 - __builtin_clzll (rest);

          memmove (block + row * width, values + --n_valid * width, width);
          rest ^= G_GUINT64_CONSTANT (1) << row;
        }
      for (guint64 rest = valid ^ all; rest != 0; rest &= rest - 1)
        memcpy (block + __builtin_ctzll (rest) * width, blank, width);
      n_rows = first;
    }
}

void
PST_DEFINE_KERNEL (pst_values_spread) (gpointer values, gsize width, gboolean is_view,
                                       const guint64 *validity, gsize n_rows, gsize n_valid)
{
  const PstView blank = is_view ? pst_view_empty () : (PstView){ 0 };

  if (width == 1)
    spread (values, 1, &blank, validity, n_rows, n_valid);
  else if (width == 4)
    spread (values, 4, &blank, validity, n_rows, n_valid);
  else if (width == 8)
    spread (values, 8, &blank, validity, n_rows, n_valid);
  else
    spread (values, 16, &blank, validity, n_rows, n_valid);
}
