#include "config.h"

#include "formats/parquet/pst-snappy-decoder.h"

#include "core/pst-simd.h"

enum
{
  LITERAL,
  COPY_1,
  COPY_2,
  COPY_4,
};

#define MAX_INLINE_LITERAL 60
#define QUICK_BYTES 16

/* Repeats the @offset bytes before @out. May write 16 bytes too many. */
PST_INLINE void
copy_back (guint8 *out, gsize offset, gsize length)
{
  const guint8 *from = out - offset;
  guint8 *end = out + length;

  /* Each round doubles the stretch that is known to repeat. */
  for (; out - from < 16 && out < end; out += out - from)
    memmove (out, from, 16);
  for (; out < end; out += 16, from += 16)
    memcpy (out, from, 16);
}

/* Whether literals or copies come next is unpredictable, so the short ones of both kinds take the same path.
 */
PST_INLINE void
decode_short_elements (PstSnappyDecoder *decoder)
{
  const guint8 *history = decoder->history;
  const guint8 *in_end = decoder->in_end;
  const guint8 *out_goal = decoder->out_goal;
  const guint8 *in = decoder->in;
  guint8 *out = decoder->out;

  while (in + QUICK_BYTES < in_end && out < out_goal)
    {
      gsize tag = *in;
      gsize kind = tag & 3;
      gsize is_literal = -(gsize) (kind == LITERAL);
      gsize is_near = -(gsize) (kind == COPY_1);
      gsize trailer = pst_load_32 (in + 1) & 0xFFFF;
      gsize length = ((tag >> 2) & (~is_near | 7)) + 1 + (is_near & 3);
      gsize offset = (trailer & ~(is_near << 8)) | (tag >> 5 << 8 & is_near);
      const guint8 *from =
          (const guint8 *) (((guintptr) (in + 1) & is_literal) | ((guintptr) (out - offset) & ~is_literal));

      if (G_UNLIKELY (length > QUICK_BYTES || kind == COPY_4 || (offset | is_literal) < length ||
                      (offset & ~is_literal) > (gsize) (out - history)))
        break;
      memmove (out, from, QUICK_BYTES);
      out += length;
      in += 1 + (kind == LITERAL ? (tag >> 2) + 1 : kind);
    }
  decoder->in = in;
  decoder->out = out;
}

PstSnappyStatus
PST_DEFINE_KERNEL (pst_snappy_decode) (PstSnappyDecoder *shared)
{
  PstSnappyDecoder decoder = *shared;

  while (decoder.out < decoder.out_goal && decoder.in < decoder.in_end)
    {
      gsize length = decoder.n_literal_bytes;
      gsize n_extra;
      gsize number;
      guint tag;

      if (length > 0)
        {
          length = MIN (length, (gsize) MIN (decoder.in_end - decoder.in, decoder.out_goal - decoder.out));
          if (length <= 64)
            memcpy (decoder.out, decoder.in, 64);
          else
            memcpy (decoder.out, decoder.in, length);
          decoder.in += length;
          decoder.out += length;
          decoder.n_literal_bytes -= length;
          continue;
        }

      decode_short_elements (&decoder);
      if (decoder.out >= decoder.out_goal)
        break;

      tag = *decoder.in;
      length = (tag >> 2) + 1;
      n_extra = (tag & 3) != LITERAL ? 1U << ((tag & 3) - 1)
                                     : MAX (length, MAX_INLINE_LITERAL) - MAX_INLINE_LITERAL;
      if (n_extra >= (gsize) (decoder.in_end - decoder.in))
        break;
      number = pst_load_32 (decoder.in + 1) & pst_low_bits (8 * n_extra);
      decoder.in += 1 + n_extra;

      if ((tag & 3) == LITERAL)
        {
          decoder.n_literal_bytes = n_extra > 0 ? number + 1 : length;
          continue;
        }
      if ((tag & 3) == COPY_1)
        {
          length = (tag >> 2 & 7) + 4;
          number |= tag >> 5 << 8;
        }
      if (number - 1 >= (gsize) (decoder.out - decoder.history))
        return PST_SNAPPY_BAD_OFFSET;
      copy_back (decoder.out, number, length);
      decoder.out += length;
    }
  *shared = decoder;
  return PST_SNAPPY_OK;
}
