/* The few vector and word operations that kernels share, over GCC's vector
 * extensions. Only what those cannot say is written per instruction set. */

#pragma once

#include "core/pst-isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define PST_INLINE G_ALWAYS_INLINE static inline

#ifdef __AVX2__
#define PST_VECTOR_BYTES 32
#else
#define PST_VECTOR_BYTES 16
#endif

typedef guint8 PstVector __attribute__ ((vector_size (PST_VECTOR_BYTES)));

PST_INLINE PstVector
pst_vector_load (const void *from)
{
  PstVector vector;

  memcpy (&vector, from, sizeof vector);
  return vector;
}

PST_INLINE void
pst_vector_store (void *to, PstVector vector)
{
  memcpy (to, &vector, sizeof vector);
}

PST_INLINE PstVector
pst_vector_splat (guint8 byte)
{
  return (PstVector){ 0 } + byte;
}

PST_INLINE PstVector
pst_vector_equal (PstVector a, PstVector b)
{
  return (PstVector) (a == b);
}

/* The top bit of each byte, the first byte's lowest. */
PST_INLINE guint32
pst_vector_mask (PstVector vector)
{
#ifdef __AVX2__
  return (guint32) _mm256_movemask_epi8 ((__m256i) vector);
#elif defined(__x86_64__)
  return (guint32) _mm_movemask_epi8 ((__m128i) vector);
#elif defined(__aarch64__)
  const int8x16_t shifts = { 0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7 };
  uint8x16_t bits = vshlq_u8 (vshrq_n_u8 ((uint8x16_t) vector, 7), shifts);

  return vaddv_u8 (vget_low_u8 (bits)) | (guint32) vaddv_u8 (vget_high_u8 (bits)) << 8;
#else
  guint32 mask = 0;

  for (guint i = 0; i < PST_VECTOR_BYTES; i++)
    mask |= (guint32) (vector[i] >> 7) << i;
  return mask;
#endif
}

/* A bit for each of the 64 bytes at @block that equals @wanted's. */
PST_INLINE guint64
pst_block_match (const guint8 *block, PstVector wanted)
{
  guint64 mask = 0;

  for (guint at = 0; at < 64; at += PST_VECTOR_BYTES)
    mask |= (guint64) pst_vector_mask (pst_vector_equal (pst_vector_load (block + at), wanted)) << at;
  return mask;
}

/* Each bit becomes the XOR of itself and all below it. */
PST_INLINE guint64
pst_prefix_xor (guint64 bits)
{
#ifdef __PCLMUL__
  return (guint64) _mm_cvtsi128_si64 (
      _mm_clmulepi64_si128 (_mm_cvtsi64_si128 ((gint64) bits), _mm_set1_epi8 (-1), 0));
#else
  for (guint shift = 1; shift < 64; shift *= 2)
    bits ^= bits << shift;
  return bits;
#endif
}

/* The lowest @n_bits set, for 0 to 64. */
PST_INLINE guint64
pst_low_bits (gsize n_bits)
{
#ifdef __BMI2__
  return _bzhi_u64 (G_MAXUINT64, (guint) n_bits);
#else
  return n_bits >= 64 ? G_MAXUINT64 : (G_GUINT64_CONSTANT (1) << n_bits) - 1;
#endif
}

PST_INLINE guint64
pst_load_64 (const void *from)
{
  guint64 word;

  memcpy (&word, from, sizeof word);
  return word;
}

PST_INLINE guint32
pst_load_32 (const void *from)
{
  guint32 word;

  memcpy (&word, from, sizeof word);
  return word;
}

PST_INLINE void
pst_store_64 (void *to, guint64 word)
{
  memcpy (to, &word, sizeof word);
}

PST_INLINE void
pst_store_32 (void *to, guint32 word)
{
  memcpy (to, &word, sizeof word);
}

/* memcpy() for short values in padded memory: it may run 31 bytes over on both sides. */
PST_INLINE void
pst_copy_padded (guint8 *restrict to, const guint8 *restrict from, gsize length)
{
  gsize at = 0;

  do
    {
      memcpy (to + at, from + at, 32);
      at += 32;
    }
  while (at < length);
}
