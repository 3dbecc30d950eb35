#include "config.h"

#include "formats/parquet/pst-parquet-read-values.h"

#include "core/pst-calendar.h"
#include "core/pst-print.h"
#include "core/pst-simd.h"
#include "core/pst-text.h"

#include <math.h>

#define JULIAN_DAY_OF_EPOCH 2440588
#define NANOSECONDS_PER_DAY (PST_SECONDS_PER_DAY * G_GINT64_CONSTANT (1000000000))

/* A byte holds more than two digits. */
#define MAX_WIDE_BYTES (PST_PARQUET_MAX_PRECISION / 2)

static gboolean
fail_range (const PstParquetReadLeaf *leaf, gsize index, GError **error)
{
  g_autofree char *name = leaf->conversion == PST_CONVERT_WIDE_DECIMAL
                              ? g_strdup_printf ("decimal(%u,%u)", leaf->precision, leaf->scale)
                              : pst_type_to_string (leaf->type);

  return pst_fail_at (error, PST_ERROR_VALUE, index, PST_NOWHERE,
                      _("The stored value does not fit the column's type, %s"), name);
}

PST_INLINE PstView
get_bytes (const PstParquetReadLeaf *leaf, gconstpointer raw, gsize index)
{
  if (leaf->physical == PST_PARQUET_BYTE_ARRAY)
    return ((const PstView *) raw)[index];
  return (PstView){ (const guint8 *) raw + index * leaf->raw_width, leaf->raw_width };
}

PST_INLINE gint64
load_integer (const guint8 *raw, gsize raw_width, gsize index)
{
  return raw_width == 4 ? (gint32) pst_load_32 (raw + 4 * index) : (gint64) pst_load_64 (raw + 8 * index);
}

PST_INLINE void
store_integer (gpointer out, gsize width, gsize index, PstInt128 value)
{
  if (width == 1)
    ((guint8 *) out)[index] = (guint8) value;
  else if (width == 4)
    ((gint32 *) out)[index] = (gint32) value;
  else if (width == 8)
    ((gint64 *) out)[index] = (gint64) value;
  else
    ((PstInt128 *) out)[index] = value;
}

/* The converters return the index of the first value that does not fit, or @n_values. */

PST_INLINE gsize
convert_integers (const PstParquetReadLeaf *leaf, const guint8 *raw, gsize raw_width, gsize n_values,
                  gpointer out)
{
  const gint64 minimum = MAX (leaf->minimum, G_MININT64);
  const gint64 maximum = MIN (leaf->maximum, G_MAXINT64);
  const gsize width = leaf->width;
  guint64 any_outside = FALSE;

  for (gsize i = 0; i < n_values; i++)
    any_outside |=
        (load_integer (raw, raw_width, i) < minimum) | (load_integer (raw, raw_width, i) > maximum);
  for (gsize i = 0; any_outside; i++)
    if (load_integer (raw, raw_width, i) < minimum || load_integer (raw, raw_width, i) > maximum)
      return i;

  if (width == raw_width)
    memmove (out, raw, n_values * width);
  else
    for (gsize i = 0; i < n_values; i++)
      store_integer (out, width, i, load_integer (raw, raw_width, i));
  return n_values;
}

/* Drops leading bytes that only repeat the sign, down to @length. */
PST_INLINE PstView
trim_sign (PstView bytes, gsize length)
{
  while (bytes.length > length && bytes.data[0] == (guint8) ((gint8) bytes.data[1] >> 7))
    bytes = (PstView){ bytes.data + 1, bytes.length - 1 };
  return bytes;
}

static gsize
convert_big_endian (const PstParquetReadLeaf *shared, gconstpointer raw, gsize n_values, gpointer out)
{
  const PstParquetReadLeaf leaf = *shared;

  for (gsize i = 0; i < n_values; i++)
    {
      PstView bytes = trim_sign (get_bytes (&leaf, raw, i), 16);
      gint64 head = (gint64) GUINT64_FROM_BE (pst_load_64 (bytes.data));
      PstInt128 value;

      if (bytes.length - 1 < 8)
        value = head >> (64 - 8 * bytes.length);
      else if (bytes.length - 1 < 16)
        value = (PstInt128) ((PstUInt128) (head >> (128 - 8 * bytes.length)) << 64 |
                             GUINT64_FROM_BE (pst_load_64 (bytes.data + bytes.length - 8)));
      else
        return i;
      if (value < leaf.minimum || value > leaf.maximum)
        return i;
      store_integer (out, leaf.width, i, value);
    }
  return n_values;
}

/* Returns the end, or NULL if there are more digits than the precision. */
static guint8 *
print_wide_decimal (const PstParquetReadLeaf *leaf, PstView bytes, guint8 *out)
{
  guint32 limbs[MAX_WIDE_BYTES / 4 + 1]; /* the magnitude, lowest first */
  guint8 digits[3 * MAX_WIDE_BYTES];     /* likewise */
  gboolean is_negative = bytes.data[0] >= 0x80;
  gsize n_limbs = (bytes.length + 3) / 4;
  guint carry = is_negative;
  gsize n_digits = 0;

  memset (limbs, 0, 4 * n_limbs);
  for (gsize i = 0; i < bytes.length; i++, carry >>= 8)
    {
      carry += bytes.data[bytes.length - 1 - i] ^ (is_negative ? 0xFF : 0);
      limbs[i / 4] |= (carry & 0xFF) << (8 * (i % 4));
    }

  while (n_limbs > 0)
    {
      guint64 rest = 0;

      for (gsize i = n_limbs; i-- > 0; rest %= 1000000000)
        {
          rest = rest << 32 | limbs[i];
          limbs[i] = rest / 1000000000;
        }
      while (n_limbs > 0 && limbs[n_limbs - 1] == 0)
        n_limbs--;
      for (guint i = 0; i < 9 && (n_limbs > 0 || rest > 0); i++, rest /= 10)
        digits[n_digits++] = rest % 10;
    }
  if (n_digits > leaf->precision)
    return NULL;

  if (is_negative)
    *out++ = '-';
  for (gsize i = MAX (n_digits, leaf->scale + 1); i-- > 0;)
    {
      *out++ = '0' + (i < n_digits ? digits[i] : 0);
      if (i == leaf->scale && i > 0)
        *out++ = '.';
    }
  return out;
}

static gsize
convert_wide_decimals (const PstParquetReadLeaf *leaf, gconstpointer raw, gsize n_values, PstView *out,
                       guint8 *text)
{
  for (gsize i = 0; i < n_values; i++)
    {
      PstView bytes = trim_sign (get_bytes (leaf, raw, i), 1);
      guint8 *end = bytes.length - 1 < MAX_WIDE_BYTES ? print_wide_decimal (leaf, bytes, text) : NULL;

      if (end == NULL)
        return i;
      out[i] = (PstView){ text, end - text };
      text = end;
    }
  return n_values;
}

static void
convert_int128 (const PstParquetReadLeaf *leaf, const guint8 *raw, gsize n_values, PstView *out, guint8 *text)
{
  for (gsize i = 0; i < n_values; i++, raw += 16)
    {
      guint8 big_endian[17] = { leaf->is_signed && raw[15] >= 0x80 ? 0xFF : 0 };
      guint8 *end;

      for (gsize byte = 0; byte < 16; byte++)
        big_endian[16 - byte] = raw[byte];
      end = print_wide_decimal (leaf, (PstView){ big_endian, sizeof big_endian }, text);
      out[i] = (PstView){ text, end - text };
      text = end;
    }
}

static gboolean
is_ascii (const guint8 *data, gsize length)
{
  gsize at = 0;

  for (; at + 64 <= length; at += 64)
    {
      PstVector seen = { 0 };

      for (gsize lane = 0; lane < 64; lane += PST_VECTOR_BYTES)
        seen |= pst_vector_load (data + at + lane);
      if (pst_vector_mask (seen) != 0)
        return FALSE;
    }
  for (; at < length; at += PST_VECTOR_BYTES)
    if ((pst_vector_mask (pst_vector_load (data + at)) & pst_low_bits (length - at)) != 0)
      return FALSE;
  return TRUE;
}

static gboolean
check_utf8 (const PstView *texts, gsize n_values, GError **error)
{
  const PstView last = texts[n_values - 1];
  g_autofree char *shown = NULL;
  gsize n_valid;

  /* The lengths that lie between short texts are ASCII too. */
  if (is_ascii (texts[0].data, last.data + last.length - texts[0].data))
    return TRUE;
  n_valid = PST_KERNEL (pst_text_count_utf8) (texts, n_values);
  if (n_valid == n_values)
    return TRUE;

  shown = pst_quote_value (texts[n_valid].data, texts[n_valid].length);
  return pst_fail_at (error, PST_ERROR_VALUE, n_valid, PST_NOWHERE,
                      _("%s is stored as text, but is not valid UTF-8"), shown);
}

static void
convert_float16 (const guint8 *raw, gsize n_values, float *out)
{
  for (gsize i = 0; i < n_values; i++)
    {
      guint bits = raw[2 * i] | raw[2 * i + 1] << 8;
      guint exponent = bits >> 10 & 31;
      guint fraction = bits & 1023;
      /* The smallest step is 2^-24, and every finite value is a whole number of them. */
      guint64 n_steps = exponent > 0 ? (guint64) (fraction + 1024) << (exponent - 1) : fraction;
      float magnitude = exponent < 31 ? (float) n_steps * 0x1p-24F : fraction == 0 ? INFINITY : NAN;

      out[i] = copysignf (magnitude, bits >= 0x8000 ? -1.0F : 1.0F);
    }
}

static gsize
convert_int96 (const guint8 *raw, gsize n_values, PstTimeUnit unit, gint64 *out)
{
  const gint64 nanoseconds_per_tick = (gint64) pst_powers_of_ten[PST_UNIT_NANO - unit];
  const gint64 ticks_per_day = NANOSECONDS_PER_DAY / nanoseconds_per_tick;

  for (gsize i = 0; i < n_values; i++, raw += 12)
    {
      gint64 nanoseconds = (gint64) pst_load_64 (raw);
      PstInt128 days = (PstInt128) (gint32) pst_load_32 (raw + 8) - JULIAN_DAY_OF_EPOCH;
      PstInt128 ticks = days * ticks_per_day + nanoseconds / nanoseconds_per_tick;

      if (ticks != (gint64) ticks || nanoseconds % nanoseconds_per_tick != 0)
        return i;
      out[i] = (gint64) ticks;
    }
  return n_values;
}

/* Months, days and milliseconds, all unsigned. */
static gsize
convert_intervals (const guint8 *raw, gsize n_values, PstInterval *out)
{
  for (gsize i = 0; i < n_values; i++, raw += 12)
    {
      out[i] = (PstInterval){ (gint32) pst_load_32 (raw), (gint32) pst_load_32 (raw + 4),
                              (gint64) pst_load_32 (raw + 8) * 1000 };
      if (out[i].months < 0 || out[i].days < 0)
        return i;
    }
  return n_values;
}

static gsize
convert_durations (const PstParquetReadLeaf *leaf, const guint8 *raw, gsize n_values, gpointer out,
                   guint8 *text)
{
  for (gsize i = 0; i < n_values; i++)
    {
      gint64 ticks = load_integer (raw, 8, i);

      if (leaf->is_view)
        {
          guint8 *end = pst_print_interval (text, 0, 0, ticks, leaf->scale);

          ((PstView *) out)[i] = (PstView){ text, end - text };
          text = end;
        }
      else if (__builtin_mul_overflow (ticks, (gint64) pst_powers_of_ten[PST_UNIT_MICRO - leaf->scale],
                                       &ticks))
        return i;
      else
        ((PstInterval *) out)[i] = (PstInterval){ .microseconds = ticks };
    }
  return n_values;
}

gboolean
PST_DEFINE_KERNEL (pst_values_convert) (const PstParquetReadLeaf *leaf, gconstpointer raw, gsize n_values,
                                        gpointer out, guint8 *text, GError **error)
{
  gsize n_fitting = n_values;

  switch (leaf->conversion)
    {
    case PST_CONVERT_COPY:
      memmove (out, raw, n_values * leaf->width);
      break;
    case PST_CONVERT_INTEGER:
      n_fitting = leaf->raw_width == 4 ? convert_integers (leaf, raw, 4, n_values, out)
                                       : convert_integers (leaf, raw, 8, n_values, out);
      break;
    case PST_CONVERT_BIG_ENDIAN:
      n_fitting = convert_big_endian (leaf, raw, n_values, out);
      break;
    case PST_CONVERT_WIDE_DECIMAL:
      n_fitting = convert_wide_decimals (leaf, raw, n_values, out, text);
      break;
    case PST_CONVERT_INT128:
      convert_int128 (leaf, raw, n_values, out, text);
      break;
    case PST_CONVERT_BYTES:
    case PST_CONVERT_UTF8:
      for (gsize i = 0; raw != out && i < n_values; i++)
        ((PstView *) out)[i] = get_bytes (leaf, raw, i);
      return leaf->conversion == PST_CONVERT_BYTES || n_values == 0 || check_utf8 (out, n_values, error);
    case PST_CONVERT_FLOAT16:
      convert_float16 (raw, n_values, out);
      break;
    case PST_CONVERT_INT96:
      n_fitting = convert_int96 (raw, n_values, leaf->type.scale, out);
      break;
    case PST_CONVERT_INTERVAL:
      n_fitting = convert_intervals (raw, n_values, out);
      break;
    case PST_CONVERT_DURATION:
      n_fitting = convert_durations (leaf, raw, n_values, out, text);
      break;
    }
  return n_fitting == n_values || fail_range (leaf, n_fitting, error);
}
