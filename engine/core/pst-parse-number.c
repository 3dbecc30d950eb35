#include "config.h"

#include "core/pst-float.h"
#include "core/pst-parse-private.h"

#include <math.h>

/* Far beyond every type, and far from overflowing. */
#define MAX_EXPONENT 100000
#define MAX_NUMBER_BYTES 4096

/* The number digits × 10^exponent, as some text spelled it. */
typedef struct
{
  PstUInt128 digits; /* without zeros at the end */
  guint n_digits;
  guint n_kept; /* the first of them, which digits has: at most 38 */
  gint exponent;
  gint scale; /* places after the point, zeros included, once the exponent is applied */
  gboolean is_negative;
  gboolean has_point;
  gboolean has_exponent;
  gboolean is_canonical;
} Number;

static guint
scan_digits (const guint8 **at, const guint8 *end, Number *number)
{
  const guint8 *start = *at;

  for (; *at < end && g_ascii_isdigit (**at); (*at)++)
    {
      /* Zeros wait in the exponent until another digit follows. */
      if (**at == '0')
        {
          number->exponent += number->n_digits > 0;
          continue;
        }
      number->n_digits += number->exponent + 1;
      if (number->n_digits <= PST_DECIMAL_MAX_PRECISION)
        {
          number->digits = number->digits * pst_power_of_ten_128 (number->exponent + 1) + (**at - '0');
          number->n_kept = number->n_digits;
        }
      number->exponent = 0;
    }
  return *at - start;
}

static gboolean
scan_exponent (const guint8 *at, const guint8 *end, gint *exponent)
{
  gboolean is_negative = at < end && *at == '-';

  at += at < end && (*at == '-' || *at == '+');
  if (at == end)
    return FALSE;
  for (*exponent = 0; at < end && g_ascii_isdigit (*at); at++)
    *exponent = MIN (*exponent * 10 + (*at - '0'), MAX_EXPONENT);
  *exponent *= is_negative ? -1 : 1;
  return at == end;
}

static gboolean
scan_number (PstView text, PstSpelling spelling, Number *number)
{
  const guint8 *end = text.data + text.length;
  const guint8 *at = text.data;
  const guint8 *first_digit;
  guint n_whole;
  guint n_fraction = 0;
  gint shift = 0;

  if (text.length == 0 || text.length > MAX_NUMBER_BYTES)
    return FALSE;

  *number = (Number){ .is_negative = *at == '-' };
  at += *at == '-' || *at == '+';
  first_digit = at;
  n_whole = scan_digits (&at, end, number);
  number->has_point = at < end && *at == '.';
  if (number->has_point)
    {
      at++;
      n_fraction = scan_digits (&at, end, number);
    }
  number->has_exponent = at < end;
  if (n_whole + n_fraction == 0 ||
      (number->has_exponent && ((*at | 0x20) != 'e' || !scan_exponent (at + 1, end, &shift))))
    return FALSE;

  number->scale = (gint) n_fraction - shift;
  number->exponent = number->n_digits > 0 ? number->exponent - number->scale : 0;
  /* Programs put one digit before an exponent, and a point or a sign beside a capital E.
   * 2310009E13 and 1E5 are more likely codes. */
  number->is_canonical =
      text.data[0] != '+' && number->has_point == (n_fraction > 0) &&
      (n_whole == 1 || (n_whole > 1 && *first_digit != '0' && !number->has_exponent)) &&
      !(number->has_exponent && !number->has_point && at[0] == 'E' && g_ascii_isdigit (at[1]));
  return number->is_canonical || spelling != PST_SPELLING_CANONICAL;
}

static gboolean
is_minus_zero_integer (const Number *number)
{
  return number->is_negative && number->n_digits == 0 && !number->has_point;
}

/* Halves go away from zero, as in SQL. */
static void
round_to_scale (Number *number, gint scale)
{
  gint n_dropped;

  number->exponent += (gint) (number->n_digits - number->n_kept);
  number->n_digits = number->n_kept;
  n_dropped = -scale - number->exponent;
  if (n_dropped <= 0)
    return;
  number->digits =
      n_dropped > PST_DECIMAL_MAX_PRECISION
          ? 0
          : (number->digits + pst_power_of_ten_128 (n_dropped) / 2) / pst_power_of_ten_128 (n_dropped);
  number->n_digits -= MIN (number->n_digits, (guint) n_dropped);
  number->exponent = -scale;
}

gboolean
pst_parse_exact_number (PstType type, PstSpelling spelling, PstView text, PstInt128 *value)
{
  PstInt128 minimum, maximum;
  Number number;
  gint n_zeros;

  if (!scan_number (text, spelling, &number))
    return FALSE;
  if (spelling == PST_SPELLING_CANONICAL &&
      (is_minus_zero_integer (&number) || number.scale > type.scale ||
       (type.id != PST_TYPE_DECIMAL && (number.has_point || number.has_exponent))))
    return FALSE;

  if (spelling == PST_SPELLING_ROUGH)
    round_to_scale (&number, type.scale);
  n_zeros = number.exponent + type.scale;
  if (n_zeros < 0 || n_zeros + number.n_digits > PST_DECIMAL_MAX_PRECISION)
    return FALSE;
  *value = (PstInt128) (number.digits * pst_power_of_ten_128 (n_zeros)) * (number.is_negative ? -1 : 1);
  pst_type_get_exact_range (type, &minimum, &maximum);
  return *value >= minimum && *value <= maximum;
}

static gboolean
parse_nonfinite (PstView text, double *value)
{
  gboolean is_negative = text.length > 0 && text.data[0] == '-';
  PstView word = { text.data + is_negative, text.length - is_negative };

  if (pst_view_is_word (word, "inf") || pst_view_is_word (word, "infinity"))
    *value = is_negative ? -INFINITY : INFINITY;
  else if (pst_view_is_word (text, "nan"))
    *value = NAN;
  else
    return FALSE;
  return TRUE;
}

static gboolean
is_shortest_form (const Number *number, PstScientific shortest)
{
  for (; shortest.digits % 10 == 0; shortest.digits /= 10)
    shortest.exponent++;
  return number->n_digits <= 17 && number->digits == shortest.digits && number->exponent == shortest.exponent;
}

/* Whether printf() gives the same number when asked for as many digits. */
static gboolean
is_longer_form (const Number *number, double value)
{
  char format[16];
  char text[64];
  Number printed;

  if (number->n_digits > PST_DECIMAL_MAX_PRECISION)
    return FALSE;
  g_snprintf (format, sizeof format, "%%.%ue", number->n_digits - 1);
  g_ascii_formatd (text, sizeof text, format, value);
  return scan_number ((PstView){ (const guint8 *) text, strlen (text) }, PST_SPELLING_ANY, &printed) &&
         printed.digits == number->digits && printed.exponent == number->exponent;
}

static gboolean
convert_to_float (PstType type, PstSpelling spelling, PstView text, const Number *number, double *value)
{
  g_autofree char *terminated = g_strndup ((const char *) text.data, text.length);
  const PstUInt128 *powers = pst_float_get_powers ();
  gboolean is_single = type.id == PST_TYPE_FLOAT32;

  *value = g_ascii_strtod (terminated, NULL);
  if (is_single)
    *value = (float) *value;
  if (number->n_digits == 0 || spelling == PST_SPELLING_ROUGH)
    return !isinf (*value);
  if (*value == 0 || isinf (*value))
    return FALSE;
  return is_shortest_form (number, is_single ? pst_float32_shorten (powers, (float) *value)
                                             : pst_float64_shorten (powers, *value)) ||
         (spelling == PST_SPELLING_ANY && is_longer_form (number, *value));
}

gboolean
pst_parse_float (PstType type, PstSpelling spelling, PstView text, gpointer value)
{
  Number number;
  double wide;

  if (!parse_nonfinite (text, &wide) &&
      !(scan_number (text, spelling, &number) && convert_to_float (type, spelling, text, &number, &wide)))
    return FALSE;
  if (type.id == PST_TYPE_FLOAT32)
    *(float *) value = (float) wide;
  else
    *(double *) value = wide;
  return TRUE;
}

gboolean
pst_measure_number (PstView text, PstNumberNeeds *needs)
{
  PstInt128 integer;
  Number number;
  double wide;

  if (parse_nonfinite (text, &wide))
    {
      needs->exceeds_int64 = needs->exceeds_decimal = TRUE;
      return TRUE;
    }
  if (!scan_number (text, PST_SPELLING_CANONICAL, &number))
    return FALSE;

  pst_number_needs_add_digits (needs, MAX ((gint) number.n_digits + number.exponent, 0),
                               MAX (number.scale, 0));
  needs->exceeds_int64 |=
      !pst_parse_exact_number (pst_type (PST_TYPE_INT64), PST_SPELLING_CANONICAL, text, &integer);
  needs->exceeds_decimal |= is_minus_zero_integer (&number);
  needs->exceeds_float64 |=
      !convert_to_float (pst_type (PST_TYPE_FLOAT64), PST_SPELLING_CANONICAL, text, &number, &wide);
  needs->has_exponent |= number.has_exponent;
  needs->has_padding |= !number.has_exponent && number.scale > 1 && text.data[text.length - 1] == '0';
  return TRUE;
}
