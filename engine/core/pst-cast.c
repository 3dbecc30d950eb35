/* Printing loses nothing and parsing is exact, so the two together are a right
 * conversion between any types whose spellings overlap. The table adds direct
 * routes where text would be wrong. */

#include "config.h"

#include "core/pst-cast.h"

#include "core/pst-print.h"

#include <glib/gi18n-lib.h>

#define ONLY(id) (1U << PST_TYPE_##id)
#define ANY G_MAXUINT
#define EXACT_NUMBERS ((ONLY (UINT64) * 2 - ONLY (INT8)) | ONLY (DECIMAL))
#define NUMBERS (EXACT_NUMBERS | ONLY (FLOAT32) | ONLY (FLOAT64))
#define WALL_CLOCKS (ONLY (DATE) | ONLY (TIMESTAMP))

typedef struct
{
  PstType from;
  PstType to;
  PstSpelling spelling;
  gsize n_rows;
  PstBatch *scratch;
} Cast;

/* Sets the values of @result. Returns the first row that does not fit, or n_rows. */
typedef gsize (*CastFunc) (const Cast *cast, const PstColumn *column, PstColumn *result);

static gsize
print_values (const Cast *cast, const PstColumn *column, PstColumn *result)
{
  *result = pst_print_column (cast->from, column, cast->n_rows, cast->scratch);
  return cast->n_rows;
}

static gsize
parse_values (const Cast *cast, const PstColumn *column, PstColumn *result)
{
  result->values =
      pst_batch_alloc (cast->scratch, cast->n_rows * pst_storage_get_width (pst_type_get_storage (cast->to)));
  return PST_KERNEL (pst_parse_column) (cast->to, cast->spelling, column, cast->n_rows, result->values);
}

static gsize
print_and_parse (const Cast *cast, const PstColumn *column, PstColumn *result)
{
  PstColumn text = pst_print_column (cast->from, column, cast->n_rows, cast->scratch);
  Cast lenient = *cast;

  lenient.spelling = PST_SPELLING_ANY;
  return parse_values (&lenient, &text, result);
}

/* The shortest digits of a float32 are not those of the same number as a float64. */
static gsize
widen_floats (const Cast *cast, const PstColumn *column, PstColumn *result)
{
  double *wide = pst_batch_alloc (cast->scratch, cast->n_rows * sizeof (double));
  const float *narrow = column->values;

  for (gsize row = 0; row < cast->n_rows; row++)
    wide[row] = narrow[row];
  result->values = wide;
  return cast->n_rows;
}

static gboolean
decode_hex_value (PstView text, PstBatch *scratch, PstView *value)
{
  guint8 *bytes;

  if (text.length < 2 || text.length % 2 != 0 || memcmp (text.data, "\\x", 2) != 0)
    return FALSE;
  bytes = pst_batch_alloc (scratch, text.length / 2 - 1);
  *value = (PstView){ bytes, text.length / 2 - 1 };
  for (gsize at = 2; at < text.length; at += 2)
    {
      gint high = g_ascii_xdigit_value ((char) text.data[at]);
      gint low = g_ascii_xdigit_value ((char) text.data[at + 1]);

      if (high < 0 || low < 0)
        return FALSE;
      *bytes++ = high << 4 | low;
    }
  return TRUE;
}

static gsize
decode_hex (const Cast *cast, const PstColumn *column, PstColumn *result)
{
  PstView *values = pst_batch_alloc (cast->scratch, cast->n_rows * sizeof (PstView));
  const PstView *text = column->values;

  result->values = values;
  for (gsize row = 0; row < cast->n_rows; row++)
    {
      values[row] = pst_view_empty ();
      if (pst_column_is_valid (column, row) && !decode_hex_value (text[row], cast->scratch, &values[row]))
        return row;
    }
  return cast->n_rows;
}

/* The first line that matches counts. */
static const struct CastRule
{
  guint from;
  guint to;
  PstCastKind kind;
  CastFunc convert;
} rules[] = {
  { ANY, ONLY (TEXT), PST_CAST_TOTAL, print_values },
  { ONLY (TEXT), ONLY (BINARY), PST_CAST_PARTIAL, decode_hex },
  { ONLY (TEXT), ~(ONLY (INTERVAL) | ONLY (JSON)), PST_CAST_PARTIAL, parse_values },
  { ONLY (FLOAT32), ONLY (FLOAT64), PST_CAST_TOTAL, widen_floats },
  { NUMBERS, NUMBERS, PST_CAST_PARTIAL, print_and_parse },
  { EXACT_NUMBERS, ONLY (BOOLEAN), PST_CAST_PARTIAL, print_and_parse },
  { WALL_CLOCKS, WALL_CLOCKS, PST_CAST_PARTIAL, print_and_parse },
  { ONLY (TIMESTAMP_TZ), ONLY (TIMESTAMP_TZ), PST_CAST_PARTIAL, print_and_parse },
  { ONLY (TIME), ONLY (TIME), PST_CAST_PARTIAL, print_and_parse },
  { ANY, ANY, PST_CAST_IMPOSSIBLE, NULL },
};

static const struct CastRule *
find_rule (PstType from, PstType to)
{
  const struct CastRule *rule = rules;

  while ((rule->from & 1U << from.id) == 0 || (rule->to & 1U << to.id) == 0)
    rule++;
  return rule;
}

PstCastKind
pst_cast_get_kind (PstType from, PstType to)
{
  return pst_type_equal (from, to) ? PST_CAST_TOTAL : find_rule (from, to)->kind;
}

static gboolean
refuse (const Cast *cast, const PstColumn *column, gsize row, GError **error)
{
  PstColumn one = pst_column_slice (column, pst_type_get_storage (cast->from), row, 1, cast->scratch);
  const PstView *text = pst_print_column (cast->from, &one, 1, cast->scratch).values;
  g_autofree char *shown = pst_quote_value (text->data, text->length);
  g_autofree char *type = pst_type_to_string (cast->to);

  return pst_fail_at (error, PST_ERROR_VALUE, row, PST_NOWHERE,
                      _("%s cannot be stored exactly as %s"), shown, type);
}

gboolean
pst_cast_column (PstType from, PstType to, PstSpelling spelling, const PstColumn *column, gsize n_rows,
                 PstBatch *scratch, PstColumn *result, GError **error)
{
  Cast cast = { from, to, spelling, n_rows, scratch };
  PstColumn flat;
  gsize n_converted;

  if (pst_type_equal (from, to))
    {
      *result = *column;
      return TRUE;
    }

  g_assert (pst_cast_get_kind (from, to) != PST_CAST_IMPOSSIBLE);
  flat = pst_column_flatten (column, pst_type_get_storage (from), n_rows, scratch);
  *result = flat;
  n_converted = find_rule (from, to)->convert (&cast, &flat, result);
  return n_converted == n_rows || refuse (&cast, &flat, n_converted, error);
}
