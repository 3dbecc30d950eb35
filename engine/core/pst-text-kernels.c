#include "config.h"

#include "core/pst-text.h"

#include "core/pst-simd.h"

/* A bit for each byte at @at that cannot follow the three before it. */
PST_INLINE guint32
find_utf8_faults (const guint8 *at)
{
  PstVector byte = pst_vector_load (at);
  PstVector back1 = pst_vector_load (at - 1);
  PstVector back2 = pst_vector_load (at - 2);
  PstVector back3 = pst_vector_load (at - 3);
  PstVector must_continue = (PstVector) ((back1 >= 0xC0) | (back2 >= 0xE0) | (back3 >= 0xF0));
  PstVector continues = (PstVector) ((byte & 0xC0) == 0x80);
  PstVector is_overlong = (PstVector) (((byte & 0xFE) == 0xC0) | ((back1 == 0xE0) & (byte < 0xA0)) |
                                       ((back1 == 0xF0) & (byte < 0x90)));
  PstVector is_no_character =
      (PstVector) ((byte > 0xF4) | ((back1 == 0xED) & (byte > 0x9F)) | ((back1 == 0xF4) & (byte > 0x8F)));

  return pst_vector_mask ((must_continue ^ continues) | is_overlong | is_no_character);
}

/* Checks the vector at @at as if zeros surrounded the text. */
static gboolean
check_edge (const guint8 *data, gsize length, gsize at)
{
  guint8 window[3 + PST_VECTOR_BYTES] = { 0 };
  gsize n_before = MIN (at, 3);

  memcpy (window + 3 - n_before, data + at - n_before, n_before + MIN (length - at, PST_VECTOR_BYTES));
  return find_utf8_faults (window + 3) == 0;
}

static gsize
skip_ascii (const guint8 *data, gsize length)
{
  for (gsize at = 0; at < length; at += PST_VECTOR_BYTES)
    {
      guint32 high = pst_vector_mask (pst_vector_load (data + at));

      if (high != 0)
        return MIN (at + __builtin_ctz (high), length);
    }
  return length;
}

gboolean
PST_DEFINE_KERNEL (pst_text_is_utf8) (const guint8 *data, gsize length)
{
  gsize n_ascii = skip_ascii (data, length);
  guint32 faults = 0;
  gsize at;

  if (n_ascii == length)
    return TRUE;

  data += n_ascii;
  length -= n_ascii;
  if (!check_edge (data, length, 0))
    return FALSE;
  if (length < PST_VECTOR_BYTES)
    return TRUE;

  for (at = PST_VECTOR_BYTES; at + PST_VECTOR_BYTES <= length; at += PST_VECTOR_BYTES)
    faults |= find_utf8_faults (data + at);
  return faults == 0 && check_edge (data, length, at);
}

gsize
PST_DEFINE_KERNEL (pst_text_count_utf8) (const PstView *views, gsize n_views)
{
  for (gsize i = 0; i < n_views; i++)
    {
      const guint8 *data = views[i].data;
      gsize length = views[i].length;
      guint64 high = 0;

      /* Short ASCII passes without a branch on its length. */
      for (guint at = 0; at < 64; at += PST_VECTOR_BYTES)
        high |= (guint64) pst_vector_mask (pst_vector_load (data + at)) << at;
      if ((length > 64 || (high & pst_low_bits (length)) != 0) &&
          !PST_DEFINE_KERNEL (pst_text_is_utf8) (data, length))
        return i;
    }
  return n_views;
}

gsize
PST_DEFINE_KERNEL (pst_text_count_byte) (const guint8 *data, gsize length, guint8 byte)
{
  PstVector wanted = pst_vector_splat (byte);
  gsize count = 0;

  for (gsize at = 0; at < length; at += 64)
    count +=
        __builtin_popcountll (pst_block_match (data + at, wanted) & pst_low_bits (MIN (length - at, 64)));
  return count;
}
