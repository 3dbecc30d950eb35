#include "config.h"

#include "connectors/odbc/pst-odbc-guard.h"

#include "connectors/odbc/pst-odbc-catalog.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Moves *@at past a number, and returns how many decimals it needs, which may be fewer than none. */
static gint64
take_number (const guint8 **at, const guint8 *end)
{
  gint64 last = -1, point = -1, n_digits = 0, exponent = 0;

  for (; *at < end && (g_ascii_isdigit (**at) || (**at == '.' && point < 0)); (*at)++)
    if (**at == '.')
      point = n_digits;
    else if (n_digits++, **at != '0')
      last = n_digits;
  if (*at + 1 < end && g_ascii_tolower ((char) **at) == 'e')
    {
      gboolean is_negative = *++*at == '-';

      for (*at += is_negative || **at == '+'; *at < end && g_ascii_isdigit (**at); (*at)++)
        exponent = MIN (exponent * 10 + (**at - '0'), G_MAXINT32);
      exponent *= is_negative ? -1 : 1;
    }
  return last < 0 ? G_MININT32 : last - (point < 0 ? n_digits : point) - exponent;
}

/* Looks at every number in the text, so it serves arrays and times too. */
static gboolean
keeps_decimals (const PstOdbcGuard *guard, gconstpointer value)
{
  const PstView *text = value;

  for (const guint8 *at = text->data, *end = at + text->length; at < end;)
    if (!g_ascii_isdigit (*at) && *at != '.')
      at++;
    else if (take_number (&at, end) > guard->limit)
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

static gboolean
is_finite (const PstOdbcGuard *guard, gconstpointer value)
{
  return isfinite (guard->field->type.id == PST_TYPE_FLOAT32 ? *(const float *) value
                                                             : *(const double *) value);
}

static gboolean
is_not_empty (const PstOdbcGuard *guard, gconstpointer value)
{
  return ((const PstView *) value)->length > 0;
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
  else if (is_sized && pst_odbc_matches ("^(numeric|money)", self->type))
    {
      self->keeps = self->field->is_opaque || n_decimals < 0 ? keeps_decimals : NULL;
      self->limit = n_decimals;
    }
  else if (self->field->is_opaque && pst_odbc_matches ("^(time|interval|ts(tz)?(multi)?range)", self->type))
    {
      self->keeps = keeps_decimals;
      self->limit = size;
    }
}

static void
choose_for_unknown (PstOdbcGuard *self, const PstOdbcConnection *connection)
{
  const PstField *field = self->field;
  gint64 size;

  if (field->type.id == PST_TYPE_FLOAT32 || field->type.id == PST_TYPE_FLOAT64)
    self->keeps = is_finite;
  else if (field->is_opaque && pst_odbc_matches ("^(num|dec)", self->type) &&
           pst_odbc_type_get_modifiers (self->type, &size, &self->limit))
    self->keeps = keeps_decimals;
  else if (connection->engine->has_no_empty_strings && pst_type_get_storage (field->type) == PST_STORAGE_VIEW)
    self->keeps = is_not_empty;
}

gboolean
pst_odbc_guard_init (PstOdbcGuard *guard, PstOdbcConnection *connection, const PstField *field,
                     GCancellable *cancellable, GError **error)
{
  PstSyntax syntax = connection->dialect.syntax;

  *guard = (PstOdbcGuard){ .field = field };
  if (syntax == PST_SYNTAX_STANDARD)
    {
      guard->type = g_strdup (field->source_type);
      choose_for_unknown (guard, connection);
    }
  else if (syntax == PST_SYNTAX_POSTGRESQL &&
           (field->is_opaque || field->type.id == PST_TYPE_INTERVAL || field->type.id == PST_TYPE_DECIMAL))
    {
      if (!(guard->type =
                pst_odbc_catalog_find_base_type (connection, field->source_type, cancellable, error)))
        return FALSE;
      choose_for_postgresql (guard);
    }
  return TRUE;
}

void
pst_odbc_guard_clear (PstOdbcGuard *guard)
{
  g_free (guard->type);
}

gboolean
pst_odbc_guard_check (const PstOdbcGuard *guard, const PstColumn *column, guint n_rows, PstBatch *scratch,
                      GError **error)
{
  PstType type = guard->field->type;
  gboolean wants_text = guard->keeps == keeps_decimals;
  gsize width = wants_text ? sizeof (PstView) : pst_storage_get_width (pst_type_get_storage (type));
  const guint8 *values =
      wants_text ? pst_print_column (type, column, n_rows, scratch).values : column->values;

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
