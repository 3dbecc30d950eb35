/* Exact conversion between binary floats and decimal digits. */

#pragma once

#include "core/pst-type.h"

G_BEGIN_DECLS

/* The number digits × 10^exponent. */
typedef struct
{
  guint64 digits;
  gint32 exponent;
} PstScientific;

#define PST_FLOAT_MIN_POWER (-348)
#define PST_FLOAT_MAX_POWER 347

/* The top 128 bits of each power of ten, rounded down, indexed by the exponent
 * itself from PST_FLOAT_MIN_POWER to PST_FLOAT_MAX_POWER. Ask once per column. */
const PstUInt128 *pst_float_get_powers (void);

/* The fewest digits that read back as the magnitude of @value, which is finite
 * and not zero; of several, the nearest. The digits may end in zeros.
 *
 * This is Giulietti's Schubfach method: scale the float's rounding interval so
 * that it is between 1 and 10 wide. It then holds at most one multiple of ten,
 * and failing that one of the two integers around the value. */
G_GNUC_UNUSED G_NO_INLINE static PstScientific
pst_float_shorten_exactly (const PstUInt128 *powers, guint64 bits, guint n_fraction_bits, gint bias)
{
  guint64 fraction = bits & ((G_GUINT64_CONSTANT (1) << n_fraction_bits) - 1);
  gint biased = (gint) (bits >> n_fraction_bits);
  guint64 significand = biased != 0 ? fraction | G_GUINT64_CONSTANT (1) << n_fraction_bits : fraction;
  gint exponent2 = MAX (biased, 1) - bias - (gint) n_fraction_bits;
  guint is_lopsided = fraction == 0 && biased > 1;
  /* floor (log10 (the interval's width)), and floor (log2 (10^-exponent10)). */
  gint exponent10 = (exponent2 * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
  guint shift = exponent2 + ((-exponent10 * 1741647) >> 19) + 1;
  PstUInt128 power = powers[-exponent10] + 1;
  guint64 quarters[3] = { 4 * significand - 2 + is_lopsided, 4 * significand, 4 * significand + 2 };
  guint64 lower, upper, whole, tens;
  gboolean down_fits, up_fits, tens_down_fits, tens_up_fits, rounds_up;

  for (guint i = 0; i < 3; i++)
    {
      guint64 factor = quarters[i] << shift;
      PstUInt128 product = (power >> 64) * factor + (((PstUInt128) (guint64) power * factor) >> 64);

      /* The lowest bit remembers that the product was not whole. */
      quarters[i] = (guint64) (product >> 64) | ((guint64) product > 1);
    }

  /* The ends belong to the interval of an even significand only. */
  lower = quarters[0] + (significand & 1);
  upper = quarters[2] - (significand & 1);
  whole = quarters[1] / 4;
  tens = whole / 10 * 10;
  tens_down_fits = lower <= 4 * tens;
  tens_up_fits = 4 * tens + 40 <= upper;
  down_fits = lower <= 4 * whole;
  up_fits = 4 * whole + 4 <= upper;
  rounds_up = down_fits != up_fits ? up_fits : quarters[1] + (whole & 1) > 4 * whole + 2;

  return (PstScientific){
    .digits = tens_down_fits != tens_up_fits ? tens + 10 * (guint64) tens_up_fits : whole + rounds_up,
    .exponent = exponent10,
  };
}

/* A quicker way needs one product instead of three: the scaled value and half the
 * interval's width, as fixed-point numbers, settle every case that is not too close
 * to call. It comes in two steps, so that a loop over the second can be vectorised. */

#define PST_FLOAT_POINT_BITS 28
#define PST_FLOAT_UNDECIDED 15

typedef struct
{
  guint64 whole;
  guint32 part;  /* what follows the point */
  guint32 reach; /* 0 for a float that is not normal, or is a power of two */
  gint32 exponent;
} PstFloatScaled;

/* @bits has no sign. */
G_ALWAYS_INLINE static inline PstFloatScaled
pst_float_scale (const PstUInt128 *powers, guint64 bits, guint n_fraction_bits, gint bias)
{
  const guint64 hidden_bit = G_GUINT64_CONSTANT (1) << n_fraction_bits;
  guint64 fraction = bits & (hidden_bit - 1);
  gint biased = (gint) (bits >> n_fraction_bits);
  gint exponent2 = biased - bias - (gint) n_fraction_bits;
  gint exponent10 = (exponent2 * 1262611) >> 22;
  guint shift = exponent2 + ((-exponent10 * 1741647) >> 19) + 1;
  /* In halves, because compilers move 128-bit variables through memory. */
  const guint64 *power = (const guint64 *) &powers[-exponent10];
  guint64 factor = (fraction | hidden_bit) << shift;
  guint64 carried = n_fraction_bits > 32 ? (guint64) (((PstUInt128) power[0] * factor) >> 64) : 0;
  guint64 part = power[1] * factor + carried;
  guint32 is_regular = (fraction != 0) & ((guint) (biased - 1) < (guint) (2 * bias));

  return (PstFloatScaled){
    .whole = (guint64) (((PstUInt128) power[1] * factor) >> 64) + (part < carried),
    .part = part >> (64 - PST_FLOAT_POINT_BITS),
    .reach = power[1] >> (65 - PST_FLOAT_POINT_BITS - shift) & -is_regular,
    .exponent = exponent10,
  };
}

/* What replaces the whole number's last digit, @units: 0 to 10, or PST_FLOAT_UNDECIDED. */
G_ALWAYS_INLINE static inline guint32
pst_float_round (guint32 units, guint32 part, guint32 reach)
{
  const guint32 margin = 4; /* more than the errors of all three */
  const guint32 half = 1U << (PST_FLOAT_POINT_BITS - 1);
  guint32 above_tens = units << PST_FLOAT_POINT_BITS | part;
  guint32 below_tens = (10U << PST_FLOAT_POINT_BITS) - above_tens;
  guint32 is_close =
      (MIN (above_tens, below_tens) - reach + margin <= 2 * margin) | (part - half + margin <= 2 * margin);
  guint32 last = below_tens < reach ? 10 : above_tens < reach ? 0 : units + (part >= half);

  return is_close | (reach == 0) ? PST_FLOAT_UNDECIDED : last;
}

G_ALWAYS_INLINE static inline PstScientific
pst_float_shorten_bits (const PstUInt128 *powers, guint64 bits, guint n_fraction_bits, gint bias)
{
  PstFloatScaled scaled = pst_float_scale (powers, bits, n_fraction_bits, bias);
  guint32 last = pst_float_round (scaled.whole % 10, scaled.part, scaled.reach);

  if (G_UNLIKELY (last == PST_FLOAT_UNDECIDED))
    return pst_float_shorten_exactly (powers, bits, n_fraction_bits, bias);
  return (PstScientific){ scaled.whole / 10 * 10 + last, scaled.exponent };
}

G_ALWAYS_INLINE static inline PstScientific
pst_float64_shorten (const PstUInt128 *powers, double value)
{
  guint64 bits;

  memcpy (&bits, &value, sizeof bits);
  return pst_float_shorten_bits (powers, bits & G_MAXINT64, 52, 1023);
}

G_ALWAYS_INLINE static inline PstScientific
pst_float32_shorten (const PstUInt128 *powers, float value)
{
  guint32 bits;

  memcpy (&bits, &value, sizeof bits);
  return pst_float_shorten_bits (powers, bits & G_MAXINT32, 23, 127);
}

G_END_DECLS
