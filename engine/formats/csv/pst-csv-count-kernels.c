#include "config.h"

#include "formats/csv/pst-csv-count.h"

#include "core/pst-simd.h"

void
PST_DEFINE_KERNEL (pst_csv_count_add) (PstCsvCount *count, const guint8 *data, gsize length)
{
  /* The start of the text, the end of a byte-order mark, and every usual separator. */
  static const guint8 may_precede_quote[256] = {
    ['\0'] = 1, [0xBF] = 1, ['\n'] = 1, ['\r'] = 1, ['"'] = 1, [','] = 1, [';'] = 1, ['\t'] = 1, ['|'] = 1,
  };
  PstCsvCount state = *count;

  for (gsize at = 0; at < length; at += 64)
    {
      gsize n_bytes = MIN (length - at, 64);
      guint64 present = pst_low_bits (n_bytes);
      guint64 quotes = pst_block_match (data + at, pst_vector_splat ('"')) & present;
      guint64 inside = pst_prefix_xor (quotes) ^ state.was_inside;
      guint64 breaks = (pst_block_match (data + at, pst_vector_splat ('\n')) |
                        pst_block_match (data + at, pst_vector_splat ('\r'))) &
                       ~inside;

      state.n_ended_lines += __builtin_popcountll (breaks & present & (~breaks << 1 | state.was_content));
      state.was_content = ~breaks >> (n_bytes - 1) & 1;
      state.was_inside = (guint64) ((gint64) inside >> 63);
      for (guint64 opening = quotes & inside; opening != 0; opening &= opening - 1)
        {
          gsize quote = at + __builtin_ctzll (opening);

          state.has_stray_quote |= !may_precede_quote[quote > 0 ? data[quote - 1] : state.last_byte];
        }
    }
  if (length > 0)
    state.last_byte = data[length - 1];
  *count = state;
}
