#include "config.h"

#include "core/pst-print-private.h"

#include "core/pst-float.h"

#include <math.h>

/* The powers of ten between which a float is written without an exponent. */
#define MIN_PLAIN_POWER (-6)
#define MAX_PLAIN_POWER 20

/* A bit for each of the @width digits that is not zero; later bits mean nothing. */
PST_INLINE guint64
find_nonzero (const guint8 *text, guint width)
{
  guint64 zeros = 0;

  for (guint at = 0; at < width; at += PST_VECTOR_BYTES)
    zeros |=
        (guint64) pst_vector_mask (pst_vector_equal (pst_vector_load (text + at), pst_vector_splat ('0')))
        << at;
  return ~zeros;
}

PST_INLINE void
split_groups (guint32 *groups, guint64 magnitude, guint n_groups)
{
  for (guint i = n_groups - 1; i > 0; i--)
    {
      groups[i] = magnitude % PST_GROUP_BASE;
      magnitude /= PST_GROUP_BASE;
    }
  groups[0] = (guint32) magnitude;
}

/* The groups hold more digits than @scale. */
PST_INLINE void
lay_out_exact (PstDigits *digits, guint n_groups, const guint8 *is_negative, guint scale, PstCells cells)
{
  const guint width = n_groups * PST_GROUP_DIGITS;
  const guint move = n_groups == 3 ? 32 : width;
  const guint point = width - scale;

  pst_digits_spell (digits, (gsize) cells.n_rows * n_groups);
  PST_CELLS_FOREACH (row, cells.wanted)
    {
      const guint8 *text = digits->text + row * width;
      gsize first = __builtin_ctzll (find_nonzero (text, width) | G_GUINT64_CONSTANT (1) << (point - 1));
      guint8 *out = pst_print_sign (cells.cursors[row], is_negative[row]);

      memcpy (out, text + first, move);
      out += point - first;
      if (scale > 0)
        {
          *out = '.';
          memcpy (out + 1, text + point, move);
          out += 1 + scale;
        }
      pst_cells_end (&cells, row, out);
    }
}

PST_INLINE void
print_in_groups (const guint64 *magnitudes, guint n_groups, const guint8 *is_negative, guint scale,
                 const PstCells *cells)
{
  PstDigits digits;

  for (gsize row = 0; row < cells->n_rows; row++)
    split_groups (digits.groups + row * n_groups, magnitudes[row], n_groups);
  if (scale == 0)
    lay_out_exact (&digits, n_groups, is_negative, 0, *cells);
  else
    lay_out_exact (&digits, n_groups, is_negative, scale, *cells);
}

/* Works on as few digits as the largest of these rows needs. */
static void
print_magnitudes (const guint64 *magnitudes, const guint8 *is_negative, guint scale, const PstCells *cells)
{
  guint64 bound = 0;

  for (gsize row = 0; row < cells->n_rows; row++)
    bound |= magnitudes[row];

  if (bound < PST_GROUP_BASE && scale < PST_GROUP_DIGITS)
    print_in_groups (magnitudes, 1, is_negative, scale, cells);
  else if (bound < (guint64) PST_GROUP_BASE * PST_GROUP_BASE && scale < 2 * PST_GROUP_DIGITS)
    print_in_groups (magnitudes, 2, is_negative, scale, cells);
  else
    print_in_groups (magnitudes, 3, is_negative, scale, cells);
}

static void
print_exact_128 (const PstInt128 *values, guint scale, const PstCells *cells)
{
  const guint64 two_groups = (guint64) PST_GROUP_BASE * PST_GROUP_BASE;
  guint64 lows[PST_CELLS_MAX_ROWS];
  guint8 is_negative[PST_CELLS_MAX_ROWS];
  guint64 highs = 0;
  PstDigits digits;

  for (gsize row = 0; row < cells->n_rows; row++)
    {
      PstUInt128 sign = values[row] >> 127;
      PstUInt128 magnitude = (values[row] ^ sign) - sign;

      is_negative[row] = sign & 1;
      lows[row] = (guint64) magnitude;
      highs |= (guint64) (magnitude >> 64);
    }
  if (highs == 0 && scale < 3 * PST_GROUP_DIGITS)
    {
      print_magnitudes (lows, is_negative, scale, cells);
      return;
    }

  for (gsize row = 0; row < cells->n_rows; row++)
    {
      guint32 *groups = digits.groups + row * PST_MAX_GROUPS;
      PstUInt128 sign = values[row] >> 127;
      PstUInt128 upper = ((values[row] ^ sign) - sign) / two_groups;
      /* Dividing by 2^16 first leaves a division that fits 64 bits. */
      guint64 top = (guint64) (upper >> 16) / (two_groups >> 16);

      groups[0] = (guint32) top;
      split_groups (groups + 1, (guint64) upper - top * two_groups, 2);
      split_groups (groups + 3, lows[row] - (guint64) upper * two_groups, 2);
    }
  lay_out_exact (&digits, PST_MAX_GROUPS, is_negative, scale, *cells);
}

PST_INLINE void
print_exact_words (gconstpointer values, gsize width, gboolean is_signed, guint scale, const PstCells *cells)
{
  guint64 magnitudes[PST_CELLS_MAX_ROWS];
  guint8 is_negative[PST_CELLS_MAX_ROWS];

  for (gsize row = 0; row < cells->n_rows; row++)
    {
      guint64 value = width == 8  ? ((const guint64 *) values)[row]
                      : is_signed ? (guint64) ((const gint32 *) values)[row]
                                  : ((const guint32 *) values)[row];
      guint64 sign = is_signed ? value >> 63 : 0;

      is_negative[row] = (guint8) sign;
      magnitudes[row] = (value ^ -sign) + sign;
    }
  print_magnitudes (magnitudes, is_negative, scale, cells);
}

void
PST_DEFINE_KERNEL (pst_print_exact) (PstType type, gconstpointer values, const PstCells *cells)
{
  PstStorage storage = pst_type_get_storage (type);

  if (type.id == PST_TYPE_UINT32)
    print_exact_words (values, 4, FALSE, 0, cells);
  else if (type.id == PST_TYPE_UINT64)
    print_exact_words (values, 8, FALSE, 0, cells);
  else if (storage == PST_STORAGE_32)
    print_exact_words (values, 4, TRUE, type.scale, cells);
  else if (storage == PST_STORAGE_64)
    print_exact_words (values, 8, TRUE, type.scale, cells);
  else
    print_exact_128 (values, type.scale, cells);
}

/* A float that is very small, or has no digits after the point. The first of
 * its @n_digits significant digits counts 10^@power. */
static guint8 *
lay_out_far_float (guint8 *out, const guint8 *text, gint n_digits, gint power)
{
  if (power >= 0 && power <= MAX_PLAIN_POWER)
    {
      memcpy (out, text, 32);
      memset (out + n_digits, '0', 32);
      return pst_print_word (out + power + 1, ".0");
    }

  out[0] = text[0];
  out[1] = '.';
  memcpy (out + 2, text + 1, 16);
  out += n_digits + (n_digits > 1);
  out[0] = 'e';
  out[1] = power < 0 ? '-' : '+';
  return pst_print_unsigned (out + 2, ABS (power));
}

PST_INLINE double
get_float (gconstpointer values, gsize row, gboolean is_double)
{
  return is_double ? ((const double *) values)[row] : ((const float *) values)[row];
}

PST_INLINE guint64
get_magnitude_bits (gconstpointer values, gsize row, gboolean is_double)
{
  return is_double ? ((const guint64 *) values)[row] & G_MAXINT64
                   : ((const guint32 *) values)[row] & G_MAXINT32;
}

/* Sets the groups to each float's shortest digits. The loops are short, so that the processor overlaps many
 * rows. */
PST_INLINE void
shorten_floats (gconstpointer values, gboolean is_double, PstCells cells, guint32 *restrict groups,
                gint32 *restrict exponents)
{
  const guint n_groups = is_double ? 3 : 2;
  const guint n_fraction_bits = is_double ? 52 : 23;
  const gint bias = is_double ? 1023 : 127;
  const PstUInt128 *powers = pst_float_get_powers ();
  guint64 wholes[PST_CELLS_MAX_ROWS];
  guint32 highs[PST_CELLS_MAX_ROWS];
  guint32 lows[PST_CELLS_MAX_ROWS];
  guint32 parts[PST_CELLS_MAX_ROWS];
  guint32 reaches[PST_CELLS_MAX_ROWS];
  guint8 lasts[PST_CELLS_MAX_ROWS] = { 0 };

  for (gsize row = 0; row < cells.n_rows; row++)
    {
      PstFloatScaled scaled =
          pst_float_scale (powers, get_magnitude_bits (values, row, is_double), n_fraction_bits, bias);

      wholes[row] = scaled.whole;
      parts[row] = scaled.part;
      reaches[row] = scaled.reach;
      exponents[row] = scaled.exponent;
    }
  for (gsize row = 0; row < cells.n_rows; row++)
    {
      highs[row] = wholes[row] / PST_GROUP_BASE;
      lows[row] = wholes[row] % PST_GROUP_BASE;
    }
  for (gsize row = 0; row < cells.n_rows; row++)
    {
      guint32 units = lows[row] % 10;
      guint32 last = pst_float_round (units, parts[row], reaches[row]);
      guint32 low = lows[row] - units + last;
      guint32 high = highs[row] + (low >= PST_GROUP_BASE);

      lasts[row] = (guint8) last;
      if (is_double)
        groups[n_groups * row] = high / PST_GROUP_BASE;
      groups[n_groups * row + n_groups - 2] = high % PST_GROUP_BASE;
      groups[n_groups * row + n_groups - 1] = low >= PST_GROUP_BASE ? 0 : low;
    }

  PST_CELLS_FOREACH (row, cells.wanted & pst_block_match (lasts, pst_vector_splat (PST_FLOAT_UNDECIDED)))
    {
      double value = get_float (values, row, is_double);
      PstScientific number = { .exponent = value == 0 ? -1 : 0 };

      if (value != 0 && isfinite (value))
        number = pst_float_shorten_exactly (powers, get_magnitude_bits (values, row, is_double),
                                            n_fraction_bits, bias);
      split_groups (groups + row * n_groups, number.digits, n_groups);
      exponents[row] = number.exponent;
    }
}

PST_INLINE void
print_floats (gconstpointer values, gboolean is_double, PstCells cells)
{
  /* At least seven leading zeros, from which 0.000001 takes its own. */
  const guint n_groups = is_double ? 3 : 2;
  const gint width = (gint) n_groups * PST_GROUP_DIGITS;
  gint32 exponents[PST_CELLS_MAX_ROWS];
  PstDigits digits;

  shorten_floats (values, is_double, cells, digits.groups, exponents);
  pst_digits_spell (&digits, (gsize) cells.n_rows * n_groups);

  PST_CELLS_FOREACH (row, cells.wanted)
    {
      const guint8 *text = digits.text + row * width;
      double value = get_float (values, row, is_double);
      guint32 nonzero = find_nonzero (text, width) & pst_low_bits (width);
      gint first = __builtin_ctz (nonzero | 1U << width);
      gint end = 32 - __builtin_clz (nonzero | 1);
      gint point = width + exponents[row];
      guint8 *out = pst_print_sign (cells.cursors[row], signbit (value) != 0);

      if (G_LIKELY (point < width && point - first > MIN_PLAIN_POWER))
        {
          first = MIN (first, point - 1);
          memcpy (out, text + first, 16);
          out += point - first;
          *out = '.';
          memcpy (out + 1, text + point, is_double ? 32 : 16);
          out += 1 + MAX (end - point, 1);
        }
      else if (isfinite (value))
        out = lay_out_far_float (out, text + first, end - first, point - first - 1);
      else if (isinf (value))
        out = pst_print_word (out, "Infinity");
      else
        out = pst_print_word (cells.cursors[row], "NaN");
      pst_cells_end (&cells, row, out);
    }
}

void
PST_DEFINE_KERNEL (pst_print_floats) (PstType type, gconstpointer values, const PstCells *cells)
{
  if (type.id == PST_TYPE_FLOAT64)
    print_floats (values, TRUE, *cells);
  else
    print_floats (values, FALSE, *cells);
}
