#include "config.h"

#include "connectors/postgresql/pst-pg-numeric.h"

#define MAX_SCALE 0x3FFF
#define MAX_EXPONENT 1000000
#define SIGN_NAN 0xC000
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

static gsize
put_header (guint8 *out, guint16 n_digits, gint64 weight, guint16 sign, guint16 scale)
{
  pst_store_64 (out, GUINT64_TO_BE (pst_pg_numeric_pack_header (n_digits, (gint16) weight, sign, scale)));
  return PST_PG_NUMERIC_HEADER_BYTES + 2 * (gsize) n_digits;
}

static gboolean
is_word (const guint8 *at, const guint8 *end, const char *word)
{
  return (gsize) (end - at) == strlen (word) && g_ascii_strncasecmp ((const char *) at, word, end - at) == 0;
}

static gsize
parse_special (const guint8 *start, const guint8 *at, const guint8 *end, guint8 *out)
{
  if (is_word (start, end, "nan"))
    return put_header (out, 0, 0, SIGN_NAN, 0);
  if (is_word (at, end, "infinity") || is_word (at, end, "inf"))
    return put_header (out, 0, 0, *start == '-' ? SIGN_MINUS_INFINITY : SIGN_INFINITY, 0);
  return 0;
}

static inline const guint8 *
skip_digits (const guint8 *at, const guint8 *end)
{
  while (at < end && (guint8) (*at - '0') < 10)
    at++;
  return at;
}

static gboolean
parse_exponent (const guint8 *at, const guint8 *end, gint64 *exponent)
{
  gboolean is_negative;

  if ((*at++ | 0x20) != 'e' || at == end)
    return FALSE;
  is_negative = *at == '-';
  at += *at == '-' || *at == '+';
  if (at == end || skip_digits (at, end) != end)
    return FALSE;
  for (; at < end && *exponent < MAX_EXPONENT; at++)
    *exponent = *exponent * 10 + (*at - '0');
  *exponent *= is_negative ? -1 : 1;
  return at == end;
}

/* Groups the decimals from @first to @last, of which the first counts 10 to the @power. */
static inline guint8 *
put_digits (const guint8 *first, const guint8 *last, gint64 power, guint8 *out)
{
  guint n_missing = (power & 3) + 1;
  guint digit = 0;

  for (const guint8 *at = first;; at++)
    {
      if (*at == '.')
        continue;
      digit = digit * 10 + (*at - '0');
      if (--n_missing > 0 && at < last)
        continue;
      digit *= pst_powers_of_ten[n_missing];
      *out++ = digit >> 8;
      *out++ = digit;
      if (at == last)
        return out;
      n_missing = 4;
      digit = 0;
    }
}

gsize
pst_pg_numeric_parse (PstView text, gint32 kept_scale, guint8 *out)
{
  const guint8 *start = text.data;
  const guint8 *end = text.data + text.length;
  const guint8 *first, *point, *last;
  gint64 exponent = 0;
  gint64 scale, highest, lowest;

  while (start < end && g_ascii_isspace (*start))
    start++;
  while (start < end && g_ascii_isspace (end[-1]))
    end--;
  first = start + (start < end && (*start == '-' || *start == '+'));
  point = skip_digits (first, end);
  last = point < end && *point == '.' ? skip_digits (point + 1, end) : point;
  if (last - first == (last > point))
    return parse_special (start, first, end, out);
  if (last < end && !parse_exponent (last, end, &exponent))
    return 0;

  scale = CLAMP (last - point - (last > point) - exponent, 0, MAX (kept_scale, 0));
  while (first < last && (*first == '0' || *first == '.'))
    first++;
  if (scale > MAX_SCALE || first == last)
    return scale > MAX_SCALE ? 0 : put_header (out, 0, 0, 0, scale);
  do
    last--;
  while (*last == '0' || *last == '.');

  highest = point - first - (first < point) + exponent;
  lowest = point - last - (last < point) + exponent;
  if (-lowest > kept_scale || highest >> 2 > G_MAXINT16)
    return 0;
  end = put_digits (first, last, highest, out + PST_PG_NUMERIC_HEADER_BYTES);
  return put_header (out, (end - out - PST_PG_NUMERIC_HEADER_BYTES) / 2, highest >> 2,
                     *start == '-' ? PST_PG_NUMERIC_NEGATIVE : 0, scale);
}
