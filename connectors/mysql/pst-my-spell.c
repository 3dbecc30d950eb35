/* The server warns about most values that it cannot store, and the loader takes
 * any warning for an error. This file is about the rest: the padding of CHAR and
 * BINARY, two-digit years, FLOAT(M,D), fractions of a TIME, members of an ENUM
 * or SET that only look alike, and numbers in MySQL's JSON. */

#include "config.h"

#include "connectors/mysql/pst-my-spell.h"

#include "core/pst-error.h"
#include "core/pst-parse.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Whether a column of @type keeps @text as it is. It may respell it. */
typedef gboolean (*Check) (const PstMyType *type, PstView *text);

static gboolean
check_padding (const PstMyType *type, PstView *text)
{
  if (type->family->id == PST_TYPE_BINARY)
    return text->length == type->length;
  return text->length == 0 || text->data[text->length - 1] != ' ';
}

static gboolean
check_year (const PstMyType *type, PstView *text)
{
  static const guint8 zero[4 + PST_PADDING] = "0000";

  if (text->length == 1 && text->data[0] == '0')
    *text = (PstView){ zero, 4 };
  return text->length == 4;
}

static gboolean
check_bits (const PstMyType *type, PstView *text)
{
  guint64 bits;

  return pst_parse_value (pst_type (PST_TYPE_UINT64), PST_SPELLING_CANONICAL, *text, &bits) &&
         g_bit_storage (bits) <= type->length;
}

static gboolean
check_date (const PstMyType *type, PstView *text)
{
  return text->length >= strlen ("0001-01-01") && text->data[4] == '-' && text->data[text->length - 1] != 'C';
}

static gsize
count_digits (const guint8 *text, const guint8 *end)
{
  const guint8 *c = text;

  while (c < end && g_ascii_isdigit (*c))
    c++;
  return c - text;
}

/* The server would also take 1234 for 00:12:34, and a timestamp for its time. */
static gboolean
check_time (const PstMyType *type, PstView *text)
{
  const guint8 *end = text->data + text->length;
  const guint8 *c = text->data + (text->length > 0 && text->data[0] == '-');
  guint n_groups = 0;
  gsize n_digits;

  for (; (n_digits = count_digits (c, end)) > 0 && c + n_digits < end && c[n_digits] == ':'; n_groups++)
    c += n_digits + 1;
  c += n_digits;
  if (n_digits != 2 || n_groups < 1 || n_groups > 2)
    return FALSE;
  if (c == end)
    return TRUE;
  if (n_groups != 2 || *c++ != '.' || c + count_digits (c, end) != end)
    return FALSE;
  while (end > c && end[-1] == '0')
    end--;
  return (gsize) (end - c) <= type->length;
}

/* The index of the member that is @text, from @first on; or -1. */
static gint
find_member (const PstMyType *type, const guint8 *text, gsize length, gint first)
{
  for (gint i = first; type->members != NULL && type->members[i] != NULL; i++)
    if (strlen (type->members[i]) == length && memcmp (type->members[i], text, length) == 0)
      return i;
  return -1;
}

static gboolean
check_enum (const PstMyType *type, PstView *text)
{
  return find_member (type, text->data, text->length, 0) >= 0;
}

/* The server would sort the members, and drop repeats. */
static gboolean
check_set (const PstMyType *type, PstView *text)
{
  const guint8 *end = text->data + text->length;
  gint member = -1;

  for (const guint8 *start = text->data, *comma; text->length > 0 && start <= end; start = comma + 1)
    {
      comma = memchr (start, ',', end - start) ?: end;
      member = find_member (type, start, comma - start, member + 1);
      if (member < 0)
        return FALSE;
    }
  return TRUE;
}

static gboolean
is_kept_number (PstView number)
{
  static const PstTypeId kinds[] = { PST_TYPE_INT64, PST_TYPE_UINT64 };
  guint64 value;

  for (gsize i = 0; i < G_N_ELEMENTS (kinds) && memchr (number.data, '.', number.length) == NULL; i++)
    if (pst_parse_value (pst_type (kinds[i]), PST_SPELLING_CANONICAL, number, &value))
      return TRUE;
  return pst_parse_value (pst_type (PST_TYPE_FLOAT64), PST_SPELLING_CANONICAL, number, &value);
}

/* MySQL keeps a number as a 64-bit integer or a double. */
static gboolean
check_json (const PstMyType *type, PstView *text)
{
  gboolean is_in_string = FALSE;

  for (gsize i = 0, length; i < text->length; i += length)
    {
      guint8 c = text->data[i];

      length = is_in_string && c == '\\' ? 2 : 1;
      is_in_string ^= c == '"';
      if (is_in_string || (c != '-' && !g_ascii_isdigit (c)))
        continue;
      while (i + length < text->length && memchr ("0123456789.eE+-", text->data[i + length], 15) != NULL)
        length++;
      if (!is_kept_number ((PstView){ text->data + i, length }))
        return FALSE;
    }
  return TRUE;
}

/* The server's own arithmetic for FLOAT(M,D) and DOUBLE(M,D). */
static gboolean
survives_rounding (const PstMyType *type, double value)
{
  double factor = pow (10, type->decimals);
  double rounded = floor (value) + rint ((value - floor (value)) * factor) / factor;

  return type->family->id == PST_TYPE_FLOAT32 ? (float) rounded == (float) value : rounded == value;
}

static gboolean
refuse (const PstMyType *type, PstView text, gsize row, const char *reason, GError **error)
{
  g_autofree char *shown = pst_quote_value (text.data, text.length);

  return pst_fail_at (error, PST_ERROR_VALUE, row, PST_NOWHERE, _("%s cannot be stored exactly as %s%s"),
                      shown, type->members != NULL ? type->family->name : type->bare, reason);
}

/* The server reads every number as a double first, so a float is sent as the double that equals it. */
static gboolean
spell_floats (const PstMyType *type, PstType from, const PstColumn *column, gsize n_rows, PstBatch *scratch,
              PstColumn *text, GError **error)
{
  PstColumn wide = { pst_batch_alloc (scratch, n_rows * sizeof (double)), column->validity };

  for (gsize row = 0; row < n_rows; row++)
    {
      double value = ((double *) wide.values)[row] = from.id == PST_TYPE_FLOAT32
                                                         ? ((const float *) column->values)[row]
                                                         : ((const double *) column->values)[row];

      if (!isfinite (value) || (type->decimals >= 0 && !survives_rounding (type, value)))
        return refuse (type, ((const PstView *) pst_print_column (from, column, n_rows, scratch).values)[row],
                       row, "", error);
    }
  *text = pst_print_column (pst_type (PST_TYPE_FLOAT64), &wide, n_rows, scratch);
  return TRUE;
}

static PstColumn
spell_plainly (PstType type, const PstColumn *column, gsize n_rows, PstBatch *scratch)
{
  static const guint8 digits[2 + PST_PADDING] = "01";
  PstView *views;

  if (pst_type_get_storage (type) == PST_STORAGE_VIEW)
    return *column;
  /* The session is in UTC. */
  if (type.id == PST_TYPE_TIMESTAMP_TZ)
    type.id = PST_TYPE_TIMESTAMP;
  if (type.id != PST_TYPE_BOOLEAN)
    return pst_print_column (type, column, n_rows, scratch);

  views = pst_batch_alloc (scratch, n_rows * sizeof (PstView));
  for (gsize row = 0; row < n_rows; row++)
    views[row] = (PstView){ digits + ((const guint8 *) column->values)[row], 1 };
  return (PstColumn){ views, column->validity };
}

static Check
choose_check (const PstMyType *type, gboolean is_mariadb, const char **reason)
{
  *reason = "";
  switch (type->family->kind)
    {
    case PST_MY_FIXED:
      *reason = type->family->id == PST_TYPE_BINARY ? _(", which fills up with zeros")
                                                    : _(", which drops trailing spaces");
      return check_padding;
    case PST_MY_BIT:
      return check_bits;
    case PST_MY_YEAR:
      return check_year;
    case PST_MY_DATE:
    case PST_MY_DATETIME:
      *reason = _(", whose years are 1 to 9999");
      return check_date;
    case PST_MY_TIME:
      return check_time;
    case PST_MY_ENUM:
      *reason = _(": it is not spelled like any member");
      return check_enum;
    case PST_MY_SET:
      *reason = _(": it has to list members as they are spelled, once each and in their order");
      return check_set;
    case PST_MY_JSON:
      *reason = _(", which would round one of its numbers");
      return is_mariadb ? NULL : check_json;
    default:
      return NULL;
    }
}

gboolean
pst_my_spell_column (const PstMyType *type, const PstField *field, gboolean is_mariadb,
                     const PstColumn *column, gsize n_rows, PstBatch *scratch, PstColumn *text,
                     GError **error)
{
  PstColumn flat = pst_column_flatten (column, pst_type_get_storage (field->type), n_rows, scratch);
  const char *reason;
  Check check = choose_check (type, is_mariadb, &reason);

  if (field->type.id == PST_TYPE_FLOAT32 || field->type.id == PST_TYPE_FLOAT64)
    return spell_floats (type, field->type, &flat, n_rows, scratch, text, error);

  /* Only views that were made here are ever respelled. */
  *text = spell_plainly (field->type, &flat, n_rows, scratch);
  for (gsize row = 0; check != NULL && row < n_rows; row++)
    if (pst_column_is_valid (text, row) && !check (type, (PstView *) text->values + row))
      return refuse (type, ((const PstView *) text->values)[row], row, reason, error);
  return TRUE;
}
