#include "config.h"

#include "connectors/postgresql/pst-pg-numeric.h"

#define SIGN_INFINITY 0xD000
#define SIGN_MINUS_INFINITY 0xF000
#define INVERSE_OF_FIVE 0xCCCCCCCCCCCCCCCD

PstPgScaling
pst_pg_scaling_for (PstType decimal)
{
  PstPgScaling scaling = {
    .limit = pst_power_of_ten_128 (decimal.precision),
    .scale = decimal.scale,
    .n_fraction_digits = (decimal.scale + 3) / 4,
    .n_spare = -(guint) decimal.scale % 4,
    .inverse = 1,
  };

  for (guint i = 0; i < scaling.n_spare; i++)
    scaling.inverse *= INVERSE_OF_FIVE;
  scaling.short_limit = pst_powers_of_ten[MIN (decimal.precision, 16 - scaling.n_spare)];
  return scaling;
}

/* Digits that were left out are zero. */
static inline guint32
get_digit (const PstPgNumeric *numeric, gint32 index)
{
  if ((guint32) index >= numeric->n_digits)
    return 0;
  return (guint32) numeric->digits[2 * (gsize) index] << 8 | numeric->digits[2 * (gsize) index + 1];
}

gboolean
pst_pg_numeric_scale (const PstPgNumeric *numeric, const PstPgScaling *scaling, PstInt128 *value)
{
  gint32 last = numeric->n_digits - 1;
  /* What the last digit counts, as a power of ten of the result. */
  gint32 exponent = 4 * (numeric->weight - last) + scaling->scale;
  guint32 n_cut = (guint32) MAX (-exponent, 0);
  guint32 tail = get_digit (numeric, last);
  PstUInt128 magnitude = 0;

  *value = 0;
  if (!pst_pg_numeric_is_finite (numeric))
    return FALSE;
  if (numeric->n_digits == 0)
    return TRUE;
  if (n_cut > 3 || exponent >= PST_DECIMAL_MAX_PRECISION || tail % (guint32) pst_powers_of_ten[n_cut] != 0)
    return FALSE;

  for (gint32 i = 0; i <= last; i++)
    if (__builtin_mul_overflow (magnitude, pst_powers_of_ten[i < last ? 4 : 4 - n_cut], &magnitude) ||
        __builtin_add_overflow (magnitude,
                                i < last ? get_digit (numeric, i) : tail / (guint32) pst_powers_of_ten[n_cut],
                                &magnitude))
      return FALSE;
  if (__builtin_mul_overflow (magnitude, pst_power_of_ten_128 (MAX (exponent, 0)), &magnitude) ||
      magnitude >= scaling->limit)
    return FALSE;
  *value = numeric->sign != 0 ? -(PstInt128) magnitude : (PstInt128) magnitude;
  return TRUE;
}

/* The four decimals of @digit as numbers in the bytes of a word, the first lowest. */
static inline guint32
spread_digit (guint32 digit)
{
  guint32 pairs = digit / 100 | (digit % 100) << 16;
  guint32 tens = (pairs * 103 >> 10) & 0x000F000F;

  return tens | (pairs - 10 * tens) << 8;
}

static gsize
print_special (guint16 sign, guint8 *out)
{
  const char *name = sign == SIGN_INFINITY ? "Infinity" : "NaN";

  return g_strlcpy ((char *) out, sign == SIGN_MINUS_INFINITY ? "-Infinity" : name, 16);
}

gsize
pst_pg_numeric_print (const PstPgNumeric *numeric, guint8 *out)
{
  const guint32 zeros = 0x30303030;
  guint32 first = spread_digit (numeric->weight >= 0 ? get_digit (numeric, 0) : 0);
  guint n_leading = __builtin_ctz (first | 1 << 24) / 8;
  guint8 *at = out;

  if (!pst_pg_numeric_is_finite (numeric))
    return print_special (numeric->sign, out);

  *at = '-';
  at += numeric->sign != 0;
  pst_store_32 (at, (first | zeros) >> 8 * n_leading);
  at += 4 - n_leading;
  for (gint32 i = 1; i <= numeric->weight; i++, at += 4)
    pst_store_32 (at, spread_digit (get_digit (numeric, i)) | zeros);

  *at = '.';
  at += numeric->scale > 0;
  for (gint32 done = 0; done < numeric->scale; done += 4)
    pst_store_32 (at + done, spread_digit (get_digit (numeric, numeric->weight + 1 + done / 4)) | zeros);
  return at + numeric->scale - out;
}
