#include "config.h"

#include "connectors/odbc/pst-odbc-guard.h"

#include "connectors/odbc/pst-odbc-types.h"
#include "core/pst-parse.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SQLITE_EXACT_DIGITS 15
#define MYSQL_FIRST_YEAR 1901

/* The powers of ten of a number's first and last digit that is not zero. */
typedef struct
{
  gint64 highest, lowest;
} Extent;

/* Measures the digits, point and exponent at *@at, and moves past them. */
static Extent
take_number (const guint8 **at, const guint8 *end)
{
  gint64 first = -1, last = -1, point = -1, n_digits = 0, exponent = 0;

  for (; *at < end && (g_ascii_isdigit (**at) || (**at == '.' && point < 0)); (*at)++)
    if (**at == '.')
      point = n_digits;
    else if (n_digits++, **at != '0')
      {
        first = first < 0 ? n_digits : first;
        last = n_digits;
      }
  if (*at + 1 < end && g_ascii_tolower ((char) **at) == 'e')
    {
      gboolean is_negative = *++*at == '-';

      for (*at += is_negative || **at == '+'; *at < end && g_ascii_isdigit (**at); (*at)++)
        exponent = MIN (exponent * 10 + (**at - '0'), G_MAXINT32);
      exponent *= is_negative ? -1 : 1;
    }
  exponent += point < 0 ? n_digits : point;
  return first < 0 ? (Extent){ 0, G_MAXINT32 } : (Extent){ exponent - first, exponent - last };
}

/* Looks at every number in the text, so it serves arrays and times too. */
static gboolean
keeps_decimals (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstView *text = value;

  for (const guint8 *at = text->data, *end = at + text->length; at < end;)
    if (!g_ascii_isdigit (*at) && *at != '.')
      at++;
    else if (take_number (&at, end).lowest < -guard->limit)
      return FALSE;
  return TRUE;
}

static gboolean
keeps_interval (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstInterval *interval = value;

  if (guard->limit > 0)
    return interval->microseconds % guard->limit == 0;
  return interval->microseconds == 0 && (g_str_has_suffix (guard->type, "day") || interval->days == 0) &&
         (!g_str_has_suffix (guard->type, "year") || interval->months % 12 == 0);
}

static double
get_float (const PstOdbcGuard *guard, gconstpointer value)
{
  return guard->field->type.id == PST_TYPE_FLOAT32 ? *(const float *) value : *(const double *) value;
}

static gboolean
is_finite (const PstOdbcGuard *guard, gconstpointer value)
{
  return isfinite (get_float (guard, value));
}

static gboolean
is_number (const PstOdbcGuard *guard, gconstpointer value)
{
  return !isnan (get_float (guard, value));
}

static gboolean
keeps_fixed_float (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstView *text = value;

  return g_ascii_isdigit (text->data[text->length - 1]) && keeps_decimals (guard, value);
}

static gboolean
has_no_padding (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstView *text = value;

  return text->length == 0 || text->data[text->length - 1] != ' ';
}

static gboolean
is_not_empty (const PstOdbcGuard *guard, gconstpointer value)
{
  return ((const PstView *) value)->length > 0;
}

static gboolean
has_whole_length (const PstOdbcGuard *guard, gconstpointer value)
{
  return ((const PstView *) value)->length == guard->field->max_length;
}

static gboolean
is_whole_year (const PstOdbcGuard *guard, gconstpointer value)
{
  return *(const gint32 *) value == 0 || *(const gint32 *) value >= MYSQL_FIRST_YEAR;
}

/* MySQL would take another case or a number for a member, and sort those of a set. */
static gboolean
has_members (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstView *text = value;
  g_autofree char *string = g_strndup ((const char *) text->data, text->length);
  g_auto (GStrv) parts = NULL;
  guint last = 0;

  if (strlen (string) != text->length)
    return FALSE;
  if (g_str_has_prefix (guard->type, "enum"))
    return g_hash_table_contains (guard->members, string);
  parts = g_strsplit (string, ",", -1);
  for (gsize i = 0; parts[i] != NULL; i++)
    {
      guint number = GPOINTER_TO_UINT (g_hash_table_lookup (guard->members, parts[i]));

      if (number <= last)
        return FALSE;
      last = number;
    }
  return TRUE;
}

/* The catalog has a ? for each character beyond 16 bits, so such members cannot be checked. */
static GHashTable *
list_members (const char *type)
{
  g_autoptr (GRegex) quoted = g_regex_new ("'((?:[^']|'')*+)'", 0, 0, NULL);
  GHashTable *members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (quoted, type, 0, &match); g_match_info_matches (match); g_match_info_next (match, NULL))
    {
      g_autofree char *escaped = g_match_info_fetch (match, 1);
      g_autoptr (GString) member = g_string_new (escaped);

      g_string_replace (member, "''", "'", 0);
      g_hash_table_insert (members, g_strcompress (member->str),
                           GUINT_TO_POINTER (g_hash_table_size (members) + 1));
    }
  return members;
}

/* SQLite makes an integer or a real of whatever reads as a number. */
static gboolean
survives_affinity (const PstOdbcGuard *guard, gconstpointer value)
{
  PstView text = *(const PstView *) value;
  const guint8 *at = text.data + (text.length > 0 && *text.data == '-');
  gboolean is_decimal = guard->field->type.id == PST_TYPE_DECIMAL;
  gint64 integer;
  double real;
  Extent extent;

  if (pst_parse_value (pst_type (PST_TYPE_INT64), PST_SPELLING_CANONICAL, text, &integer))
    return TRUE;
  if (!is_decimal && !pst_parse_value (pst_type (PST_TYPE_FLOAT64), PST_SPELLING_CANONICAL, text, &real))
    {
      g_autofree char *string = g_strndup ((const char *) text.data, text.length);

      return !pst_odbc_matches ("^\\s*[-+]?(\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d+)?\\s*$", string);
    }
  extent = take_number (&at, text.data + text.length);
  return extent.highest - MIN (extent.lowest, 0) < SQLITE_EXACT_DIGITS;
}

static void
choose_for_postgresql (PstOdbcGuard *self)
{
  static const char *const units[] = { "second", "minute", "hour" };
  gint64 size = PST_UNIT_MICRO, n_decimals = 0;
  gboolean is_sized = pst_odbc_type_get_modifiers (self->type, &size, &n_decimals);

  if (self->field->type.id == PST_TYPE_INTERVAL && !g_str_equal (self->type, "interval"))
    {
      self->keeps = keeps_interval;
      self->limit = is_sized ? (gint64) pst_powers_of_ten[PST_UNIT_MICRO - MIN (size, PST_UNIT_MICRO)] : 0;
      for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
        if (g_str_has_suffix (self->type, units[i]))
          self->limit = i == 0 ? 1 : G_USEC_PER_SEC * (gint64) (i == 1 ? 60 : 3600);
    }
  else if (self->field->is_opaque && (pst_odbc_matches ("^time", self->type) ||
                                      (is_sized && pst_odbc_matches ("^(numeric|interval)", self->type))))
    {
      self->keeps = keeps_decimals;
      self->limit = pst_odbc_matches ("^numeric", self->type) ? n_decimals : size;
    }
}

static void
choose_for_mysql (PstOdbcGuard *self)
{
  gint64 size;

  if (pst_odbc_matches ("^(float|double)", self->type))
    {
      self->wants_text = pst_odbc_type_get_modifiers (self->type, &size, &self->limit);
      self->keeps = self->wants_text ? keeps_fixed_float : is_finite;
    }
  else if (pst_odbc_matches ("^char", self->type))
    self->keeps = has_no_padding;
  else if (pst_odbc_matches ("^binary", self->type))
    self->keeps = has_whole_length;
  else if (pst_odbc_matches ("^year", self->type))
    self->keeps = is_whole_year;
  else if (pst_odbc_matches ("^(enum|set)", self->type) && strchr (self->type, '?') == NULL)
    {
      self->keeps = has_members;
      self->members = list_members (self->type);
    }
}

static void
choose_for_others (PstOdbcGuard *self, const PstOdbcConnection *connection)
{
  gboolean is_sqlite = connection->dialect.syntax == PST_SYNTAX_SQLITE;
  const PstField *field = self->field;
  gint64 size;

  if (field->type.id == PST_TYPE_FLOAT32 || field->type.id == PST_TYPE_FLOAT64)
    self->keeps = is_sqlite ? is_number : is_finite;
  else if (is_sqlite && (field->type.id == PST_TYPE_DECIMAL || (field->is_opaque && *self->type != '\0')))
    {
      self->keeps = survives_affinity;
      self->wants_text = TRUE;
    }
  else if (field->is_opaque && pst_odbc_matches ("^(num|dec)", self->type) &&
           pst_odbc_type_get_modifiers (self->type, &size, &self->limit))
    self->keeps = keeps_decimals;
  else if (connection->engine->has_no_empty_strings && pst_type_get_storage (field->type) == PST_STORAGE_VIEW)
    self->keeps = is_not_empty;
}

static gboolean
look_through_domains (PstOdbcGuard *self, PstOdbcConnection *connection, GCancellable *cancellable,
                      GError **error)
{
  g_autoptr (PstResult) base = pst_odbc_query (
      connection,
      "WITH RECURSIVE found (id, modifier, depth) AS (SELECT pg_catalog.to_regtype(?)::oid, -1, 0 UNION ALL"
      " SELECT typbasetype, typtypmod, depth + 1 FROM found JOIN pg_catalog.pg_type t ON t.oid = id AND typtype = 'd')"
      " SELECT pg_catalog.format_type(id, modifier) FROM found WHERE depth > 0 ORDER BY depth DESC",
      (const char *[]){ self->type }, 1, cancellable, error);

  if (base != NULL && pst_result_get_n_rows (base) > 0)
    {
      g_free (self->type);
      self->type = g_strdup (pst_result_get (base, 0, 0));
    }
  return base != NULL;
}

gboolean
pst_odbc_guard_init (PstOdbcGuard *guard, PstOdbcConnection *connection, const PstField *field,
                     GCancellable *cancellable, GError **error)
{
  *guard = (PstOdbcGuard){ .field = field,
                           .type = g_strdup (field->source_type != NULL ? field->source_type : "") };
  if (connection->dialect.syntax == PST_SYNTAX_MYSQL)
    choose_for_mysql (guard);
  else if (connection->dialect.syntax != PST_SYNTAX_POSTGRESQL)
    choose_for_others (guard, connection);
  else if (field->is_opaque || field->type.id == PST_TYPE_INTERVAL)
    {
      if (!look_through_domains (guard, connection, cancellable, error))
        return FALSE;
      choose_for_postgresql (guard);
    }
  return TRUE;
}

void
pst_odbc_guard_clear (PstOdbcGuard *guard)
{
  g_free (guard->type);
  g_clear_pointer (&guard->members, g_hash_table_unref);
}

gboolean
pst_odbc_guard_check (const PstOdbcGuard *guard, const PstColumn *column, guint n_rows, PstBatch *scratch,
                      GError **error)
{
  PstType type = guard->field->type;
  gsize width = guard->wants_text ? sizeof (PstView) : pst_storage_get_width (pst_type_get_storage (type));
  const guint8 *values =
      guard->wants_text ? pst_print_column (type, column, n_rows, scratch).values : column->values;

  for (guint row = 0; guard->keeps != NULL && row < n_rows; row++)
    if (pst_column_is_valid (column, row) && !guard->keeps (guard, values + row * width))
      {
        PstView text = ((PstView *) pst_print_column (type, column, row + 1, scratch).values)[row];
        g_autofree char *shown = pst_quote_value (text.data, text.length);

        return pst_fail_at (error, PST_ERROR_VALUE, row, PST_NOWHERE,
                            _("%s would not stay as it is in a column of %s"), shown, guard->type);
      }
  return TRUE;
}
