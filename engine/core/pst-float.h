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
static inline PstScientific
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

/* The same from one product instead of three: the value and half the interval's
 * width, as fixed-point numbers, settle every case that is not too close to call. */
G_ALWAYS_INLINE static inline PstScientific
pst_float_shorten_bits (const PstUInt128 *powers, guint64 bits, guint n_fraction_bits, gint bias)
{
  const guint64 hidden_bit = G_GUINT64_CONSTANT (1) << n_fraction_bits;
  const guint64 ten = G_GUINT64_CONSTANT (10) << 60;
  const guint64 half = G_GUINT64_CONSTANT (1) << 63;
  guint64 fraction = bits & (hidden_bit - 1);
  gint exponent2 = (gint) (bits >> n_fraction_bits) - bias - (gint) n_fraction_bits;
  gint exponent10 = (exponent2 * 1262611) >> 22;
  guint shift = exponent2 + ((-exponent10 * 1741647) >> 19) + 1;
  PstUInt128 power = powers[-exponent10];
  guint64 factor = (fraction | hidden_bit) << shift;
  PstUInt128 scaled = (power >> 64) * factor + (((PstUInt128) (guint64) power * factor) >> 64);
  guint64 whole = (guint64) (scaled >> 64);
  guint64 tens = whole / 10 * 10;
  /* These two have 60 bits after the point. */
  guint64 past_tens = (whole - tens) << 60 | (guint64) scaled >> 4;
  guint64 reach = (guint64) (power >> 64) >> (5 - shift);
  guint64 rounds_up = past_tens + reach > ten;
  guint64 keeps_units = (past_tens > reach) & !rounds_up;

  if (G_UNLIKELY (fraction == 0 || bits < hidden_bit || past_tens - reach + 4 <= 8 ||
                  past_tens + reach - ten + 4 <= 8 || (guint64) scaled - half + 4 <= 8))
    return pst_float_shorten_exactly (powers, bits, n_fraction_bits, bias);

  return (PstScientific){
    .digits = tens + 10 * rounds_up + ((whole - tens + ((guint64) scaled >> 63)) & -keeps_units),
    .exponent = exponent10,
  };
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
