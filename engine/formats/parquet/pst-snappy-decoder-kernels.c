/* Where an element starts depends on the one before, and whether it is a literal
 * or a copy is unpredictable. So a stretch of input is first decoded with vector
 * operations as if an element started at every byte. Following the real ones
 * then takes one load for every two, and both kinds are the same move. */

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

#define STRETCH_BYTES 1024

/* A simple element is one move of this size, takes at most this much input, and does not overlap itself. */
#define MOVE_BYTES 32
#define MAX_STEP 16

/* By position in a stretch. */
typedef struct
{
  guint8 steps[STRETCH_BYTES + 2 * PST_VECTOR_BYTES];    /* to the next element */
  guint8 double_steps[STRETCH_BYTES];                    /* to the one after that */
  guint8 lengths[STRETCH_BYTES + 2 * PST_VECTOR_BYTES];  /* 0 if the element is not simple */
  guint16 offsets[STRETCH_BYTES + 2 * PST_VECTOR_BYTES]; /* 0 for a literal */
} Guesses;

PST_INLINE void
guess_elements (Guesses *restrict guesses, const guint8 *restrict in, gsize length)
{
  for (gsize at = 0; at < length + MAX_STEP; at += PST_VECTOR_BYTES)
    {
      PstVector tags = pst_vector_load (in + at);
      PstVector kinds = tags & 3;
      PstVector is_literal = (PstVector) (kinds == LITERAL);
      PstVector is_near = (PstVector) (kinds == COPY_1);
      PstVector lengths = (tags >> 2 & (~is_near | 7)) + 1 + (is_near & 3);
      PstVector steps = 1 + kinds + (lengths & is_literal);
      PstVector lows = pst_vector_load (in + at + 1) & ~is_literal;
      PstVector highs =
          (tags >> 5 & is_near) | (pst_vector_load (in + at + 2) & (PstVector) (kinds == COPY_2));
      PstVector overlaps = (PstVector) ((highs == 0) & (lows < lengths)) & ~is_literal;

      pst_vector_store (guesses->steps + at, steps);
      pst_vector_store (guesses->lengths + at,
                        lengths & ~(overlaps | (PstVector) ((lengths > MOVE_BYTES) | (steps > MAX_STEP) |
                                                            (kinds == COPY_4))));
      for (gsize i = 0; i < PST_VECTOR_BYTES; i++)
        guesses->offsets[at + i] = lows[i] | highs[i] << 8;
    }

#ifdef __AVX2__
  for (gsize at = 0; at < length; at += PST_VECTOR_BYTES)
    {
      const PstVector lanes = (PstVector) _mm256_broadcastsi128_si256 (
          _mm_setr_epi8 (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
      PstVector steps = pst_vector_load (guesses->steps + at);
      PstVector next = lanes + steps;

      /* A shuffle looks among 16 bytes, and gives zero for an index with its top bit set. */
      pst_vector_store (guesses->double_steps + at,
                        steps + (PstVector) _mm256_shuffle_epi8 ((__m256i) steps, (__m256i) (next + 0x70)) +
                            (PstVector) _mm256_shuffle_epi8 (
                                (__m256i) pst_vector_load (guesses->steps + at + 16), (__m256i) (next - 16)));
    }
#endif
}

PST_INLINE gsize
get_double_step (const Guesses *guesses, gsize at)
{
#ifdef __AVX2__
  return guesses->double_steps[at];
#else
  return guesses->steps[at] + guesses->steps[at + guesses->steps[at]];
#endif
}

PST_INLINE gboolean
move_simple (const Guesses *guesses, const guint8 *in, gsize at, const guint8 *history, guint8 **out)
{
  gsize length = guesses->lengths[at];
  gsize offset = guesses->offsets[at];
  guintptr earlier = (guintptr) *out - offset;
  const guint8 *from =
      __builtin_expect_with_probability (offset == 0, 0, 0.5) ? in + at + 1 : (const guint8 *) earlier;
  PstVector bytes[MOVE_BYTES / PST_VECTOR_BYTES];

  if (G_UNLIKELY (length == 0) || G_UNLIKELY (earlier < (guintptr) history))
    return FALSE;
  memcpy (bytes, from, MOVE_BYTES);
  memcpy (*out, bytes, MOVE_BYTES);
  *out += length;
  return TRUE;
}

/* Goes on from the decoder's place in the stretch at @in, up to an element that is not simple. */
PST_INLINE void
decode_simple (PstSnappyDecoder *decoder, const Guesses *guesses, const guint8 *in, gsize length)
{
  gsize at = decoder->in - in;
  guint8 *out = decoder->out;

  while (at < length && out + MOVE_BYTES < decoder->out_goal &&
         move_simple (guesses, in, at, decoder->history, &out))
    {
      gsize second = at + guesses->steps[at];

      if (G_UNLIKELY (!move_simple (guesses, in, second, decoder->history, &out)))
        {
          at = second;
          break;
        }
      at += get_double_step (guesses, at);
    }
  decoder->in = in + at;
  decoder->out = out;
}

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

PST_INLINE void
continue_literal (PstSnappyDecoder *decoder)
{
  gsize length = MIN (decoder->n_literal_bytes,
                      (gsize) MIN (decoder->in_end - decoder->in, decoder->out_goal - decoder->out));

  if (length <= 64)
    memcpy (decoder->out, decoder->in, 64);
  else
    memcpy (decoder->out, decoder->in, length);
  decoder->in += length;
  decoder->out += length;
  decoder->n_literal_bytes -= length;
}

PstSnappyStatus
PST_DEFINE_KERNEL (pst_snappy_decode) (PstSnappyDecoder *shared)
{
  PstSnappyDecoder decoder = *shared;
  const guint8 *stretch = decoder.in;
  gsize stretch_length = 0;
  Guesses guesses;

  continue_literal (&decoder);
  while (decoder.out < decoder.out_goal && decoder.in < decoder.in_end)
    {
      gsize n_left = decoder.in_end - decoder.in;
      gsize length;
      gsize n_extra;
      gsize number;
      guint tag;

      /* Two simple elements from the last place in a stretch still end before the input does. */
      if (decoder.in >= stretch + stretch_length && n_left > 2 * MAX_STEP)
        {
          stretch = decoder.in;
          stretch_length = MIN (n_left - 2 * MAX_STEP, STRETCH_BYTES);
          guess_elements (&guesses, stretch, stretch_length);
        }
      decode_simple (&decoder, &guesses, stretch, stretch_length);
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
          continue_literal (&decoder);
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
