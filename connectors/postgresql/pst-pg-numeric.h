/* A numeric on the wire is four 16-bit words (the number of digits, the weight
 * of the first, the sign, and the decimals to show), and then that many digits
 * in base 10,000, most significant first and without zeros at either end. */

#pragma once

#include "core/pst-simd.h"
#include "core/pst-type.h"

G_BEGIN_DECLS

#define PST_PG_NUMERIC_HEADER_BYTES 8
#define PST_PG_NUMERIC_NEGATIVE 0x4000

typedef struct
{
  guint16 n_digits;
  gint16 weight;
  guint16 sign; /* 0, PST_PG_NUMERIC_NEGATIVE, or one of the marks for NaN and the infinities */
  guint16 scale;
  const guint8 *digits;
} PstPgNumeric;

/* What converting to one decimal type needs, worked out once. */
typedef struct
{
  PstUInt128 limit; /* 10 to the precision */
  gint32 scale;

  /* For short numbers. Filling the last base-10,000 digit takes n_spare decimals beyond the scale. */
  gint32 n_fraction_digits;
  guint n_spare;
  guint64 inverse; /* of 5 to the n_spare, modulo 2 to the 64 */
  guint64 short_limit;
} PstPgScaling;

PstPgScaling pst_pg_scaling_for (PstType decimal);

PST_INLINE guint64
pst_pg_numeric_pack_header (guint16 n_digits, gint16 weight, guint16 sign, guint16 scale)
{
  return (guint64) n_digits << 48 | (guint64) (guint16) weight << 32 | (guint64) sign << 16 | scale;
}

/* Returns FALSE if @length does not match. */
PST_INLINE gboolean
pst_pg_numeric_open (PstPgNumeric *numeric, const guint8 *data, gsize length)
{
  guint64 header = GUINT64_FROM_BE (pst_load_64 (data));

  *numeric = (PstPgNumeric){ header >> 48, (gint16) (header >> 32), header >> 16, header,
                             data + PST_PG_NUMERIC_HEADER_BYTES };
  return length == PST_PG_NUMERIC_HEADER_BYTES + 2 * (gsize) numeric->n_digits;
}

PST_INLINE gboolean
pst_pg_numeric_is_finite (const PstPgNumeric *numeric)
{
  return (numeric->sign & ~PST_PG_NUMERIC_NEGATIVE) == 0;
}

/* Converts a number that spans up to four digits, with no loop and no branch on
 * its length, and returns FALSE for any other.
 *
 * Multiplying by the inverse of 5^n and rotating by n divides a multiple of
 * 10^n exactly, and makes anything else huge. So one comparison finds both too
 * many decimals and too many digits. */
PST_INLINE gboolean
pst_pg_numeric_scale_short (const PstPgNumeric *numeric, const PstPgScaling *scaling, gint64 *value)
{
  static const guint64 leading[] = { 0, 0xFFFF000000000000, 0xFFFFFFFF00000000, 0xFFFFFFFFFFFF0000,
                                     0xFFFFFFFFFFFFFFFF };
  const guint64 alternate = 0x0000FFFF0000FFFF;
  guint32 span = (guint32) (numeric->weight + 1 + scaling->n_fraction_digits);
  guint64 is_negative = numeric->sign / PST_PG_NUMERIC_NEGATIVE;
  guint64 word;

  if (span - 1 >= 4 || numeric->n_digits > span || !pst_pg_numeric_is_finite (numeric))
    return FALSE;
  word = (GUINT64_FROM_BE (pst_load_64 (numeric->digits)) & leading[numeric->n_digits]) >> (64 - 16 * span);
  word = ((word >> 16) & alternate) * 10000 + (word & alternate);
  word = ((word >> 32) * 100000000 + (guint32) word) * scaling->inverse;
  word = word >> scaling->n_spare | word << (-scaling->n_spare & 63);
  *value = (gint64) ((word ^ -is_negative) + is_negative);
  return word < scaling->short_limit;
}

/* Returns FALSE unless the decimal type holds the number exactly. */
gboolean pst_pg_numeric_scale (const PstPgNumeric *numeric, const PstPgScaling *scaling, PstInt128 *value);

/* How much room pst_pg_numeric_print() needs. */
PST_INLINE gsize
pst_pg_numeric_get_max_length (const PstPgNumeric *numeric)
{
  return 4 * (gsize) MAX (numeric->weight, 0) + numeric->scale + 16;
}

/* Writes what the server would, and returns its length. */
gsize pst_pg_numeric_print (const PstPgNumeric *numeric, guint8 *out);

/* How much room pst_pg_numeric_parse() needs for a text of @length. */
PST_INLINE gsize
pst_pg_numeric_get_max_size (gsize length)
{
  return PST_PG_NUMERIC_HEADER_BYTES + length / 2 + 6;
}

/* Writes the wire form of @text, and returns its size; or 0 unless @text is a number
 * that a numeric holds exactly in @kept_scale decimals. */
gsize pst_pg_numeric_parse (PstView text, gint32 kept_scale, guint8 *out);

G_END_DECLS
