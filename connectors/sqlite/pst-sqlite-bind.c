/* SQLite converts a value towards its column's affinity, and says nothing if that
 * loses digits. So it is given nothing to convert: text that it would take for a
 * number is parsed here, exactly or not at all, and numbers for a text column are
 * printed here. What is left is between integers and reals, which is checked. */

#include "config.h"

#include "connectors/sqlite/pst-sqlite-bind.h"

#include "connectors/sqlite/pst-sqlite-declare.h"
#include "core/pst-cast.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* No two decimals below this share a real. */
#define MAX_SHORT_DECIMAL G_GINT64_CONSTANT (999999999999999)
#define MAX_SHORT_SCALE 19

/* Each bind function fills all the rows, NULLs too, and returns the first that does not fit, or n_rows. */
typedef struct
{
  const PstSqliteBinder *binder;
  PstType type;
  PstColumn column;
  guint n_rows;
  PstBatch *scratch;
  PstSqliteBinding *bindings;
} Job;

PstSqliteBinder
pst_sqlite_binder_make (const PstField *field, gboolean is_utf16)
{
  return (PstSqliteBinder){ field, pst_sqlite_get_affinity (field->source_type),
                            !field->is_opaque && pst_sqlite_is_integer_type (field->source_type),
                            !field->is_opaque && pst_sqlite_column_declare (field->source_type).wished.id ==
                                                     PST_TYPE_TIMESTAMP,
                            is_utf16 };
}

static inline gboolean
bind_integer (const PstSqliteBinder *binder, gint64 integer, PstSqliteBinding *out)
{
  *out = (PstSqliteBinding){ .integer = integer, .kind = PST_SQLITE_INTEGER };
  return binder->affinity != PST_SQLITE_AFFINITY_REAL || (PstInt128) (double) integer == integer;
}

/* NaN would become NULL. Whole numbers are stored as integers, which have one zero. */
static inline gboolean
bind_real (const PstSqliteBinder *binder, double real, PstSqliteBinding *out)
{
  *out = (PstSqliteBinding){ .real = real, .kind = PST_SQLITE_REAL };
  return !isnan (real) && (out->integer != G_MININT64 || binder->affinity == PST_SQLITE_AFFINITY_NONE);
}

static inline PstSqliteBinding
bind_view (PstView view, PstSqliteKind kind)
{
  return (PstSqliteBinding){ .data = view.data, .length = view.length, .kind = kind };
}

static const guint8 *
skip_all (const guint8 *at, const guint8 *end, GAsciiType kind)
{
  while (at < end && ((g_ascii_table[*at] & kind) != 0 || (*at == '\v' && kind == G_ASCII_SPACE)))
    at++;
  return at;
}

static const guint8 *
skip_sign (const guint8 *at, const guint8 *end)
{
  return at + (at < end && (*at == '-' || *at == '+'));
}

/* Whether SQLite would take it for a number. */
static gboolean
looks_numeric (PstView text)
{
  const guint8 *end = text.data + text.length;
  const guint8 *start = skip_sign (skip_all (text.data, end, G_ASCII_SPACE), end);
  const guint8 *at = skip_all (start, end, G_ASCII_DIGIT);
  gboolean has_point = at < end && *at == '.';

  at = skip_all (at + has_point, end, G_ASCII_DIGIT);
  if (at - start == has_point)
    return FALSE;
  if (at < end && (*at | 0x20) == 'e')
    {
      start = skip_sign (at + 1, end);
      at = skip_all (start, end, G_ASCII_DIGIT);
      if (at == start)
        return FALSE;
    }
  return skip_all (at, end, G_ASCII_SPACE) == end;
}

/* 007 and +4930 say more than a number does. */
static gboolean
is_code (PstView text)
{
  const guint8 *end = text.data + text.length;
  const guint8 *start = skip_all (text.data, end, G_ASCII_SPACE);
  const guint8 *at = skip_sign (start, end);

  return (at > start && *start == '+') || (end - at > 1 && at[0] == '0' && g_ascii_isdigit (at[1]));
}

static gboolean
bind_as_number (const PstSqliteBinder *binder, PstView text, PstSqliteBinding *out)
{
  gint64 integer;
  double real;

  if (is_code (text))
    return FALSE;
  if (pst_parse_value (pst_type (PST_TYPE_INT64), PST_SPELLING_ANY, text, &integer))
    return bind_integer (binder, integer, out);
  return !binder->wants_integers &&
         pst_parse_value (pst_type (PST_TYPE_FLOAT64), PST_SPELLING_CANONICAL, text, &real) &&
         bind_real (binder, real, out);
}

/* In a column that is not meant for numbers, text may become one only if it reads back the same. */
static gboolean
bind_as_spelled (const Job *job, PstView text, PstSqliteBinding *out)
{
  PstType real = pst_type (PST_TYPE_FLOAT64);
  const PstView *printed;
  gint64 integer;

  if (pst_parse_value (pst_type (PST_TYPE_INT64), PST_SPELLING_CANONICAL, text, &integer))
    return bind_integer (job->binder, integer, out);
  if (!pst_parse_value (real, PST_SPELLING_CANONICAL, text, &out->real) ||
      !bind_real (job->binder, out->real, out))
    return FALSE;
  printed = pst_print_column (real, &(PstColumn){ &out->real }, 1, job->scratch).values;
  return printed->length == text.length && memcmp (printed->data, text.data, text.length) == 0 &&
         (job->binder->affinity == PST_SQLITE_AFFINITY_REAL || out->real != trunc (out->real) ||
          fabs (out->real) >= 0x1p63);
}

/* On the way to UTF-16, U+FFFE and U+FFFF would be replaced. */
static gboolean
survives_utf16 (PstView text)
{
  return memmem (text.data, text.length, "\xEF\xBF\xBE", 3) == NULL &&
         memmem (text.data, text.length, "\xEF\xBF\xBF", 3) == NULL;
}

/* With or without a zone, in microseconds or in the nanoseconds that span fewer years. */
static gboolean
is_timestamp (PstView text)
{
  static const PstType kinds[] = {
    { PST_TYPE_TIMESTAMP, .scale = PST_UNIT_MICRO },
    { PST_TYPE_TIMESTAMP_TZ, .scale = PST_UNIT_MICRO },
    { PST_TYPE_TIMESTAMP, .scale = PST_UNIT_NANO },
    { PST_TYPE_TIMESTAMP_TZ, .scale = PST_UNIT_NANO },
  };
  gint64 unused;

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (pst_parse_value (kinds[i], PST_SPELLING_ANY, text, &unused))
      return TRUE;
  return FALSE;
}

/* For a column that converts it. @out holds it as text. */
static gboolean
bind_convertible (const Job *job, PstView text, PstSqliteBinding *out)
{
  if (job->binder->field->is_opaque)
    return !looks_numeric (text) || bind_as_spelled (job, text, out);
  return (job->binder->wants_timestamps && is_timestamp (text)) || bind_as_number (job->binder, text, out);
}

static gboolean
converts_text (const PstSqliteBinder *binder)
{
  return binder->affinity == PST_SQLITE_AFFINITY_NUMERIC || binder->affinity == PST_SQLITE_AFFINITY_REAL;
}

static gboolean
bind_mixed_value (const Job *job, PstView spelled, PstSqliteBinding *out)
{
  const PstSqliteBinder *binder = job->binder;
  PstCast from_hex = { pst_type (PST_TYPE_TEXT), pst_type (PST_TYPE_BINARY) };
  PstView text = { spelled.data + 1, spelled.length - 2 };
  guint64 n_changed = 0;
  PstColumn blob;
  gint64 integer;
  double real;

  if (*spelled.data == '\'')
    {
      *out = bind_view (text, PST_SQLITE_TEXT);
      return (!binder->is_utf16 || survives_utf16 (text)) &&
             (!converts_text (binder) || bind_convertible (job, text, out));
    }
  if (*spelled.data == '\\' &&
      pst_cast_column (&from_hex, &(PstColumn){ &spelled }, 1, job->scratch, &blob, &n_changed, NULL))
    *out = bind_view (*(const PstView *) blob.values, PST_SQLITE_BLOB);
  else if (binder->affinity == PST_SQLITE_AFFINITY_TEXT)
    *out = bind_view (spelled, PST_SQLITE_TEXT);
  else if (pst_parse_value (pst_type (PST_TYPE_INT64), PST_SPELLING_CANONICAL, spelled, &integer))
    return bind_integer (binder, integer, out);
  else
    return pst_parse_value (pst_type (PST_TYPE_FLOAT64), PST_SPELLING_ANY, spelled, &real) &&
           bind_real (binder, real, out);
  return TRUE;
}

static guint
bind_mixed (const Job *job)
{
  for (guint row = 0; row < job->n_rows; row++)
    if (pst_column_is_valid (&job->column, row) &&
        !bind_mixed_value (job, ((const PstView *) job->column.values)[row], &job->bindings[row]))
      return row;
  return job->n_rows;
}

static guint
bind_texts (const Job *job)
{
  const PstSqliteBinder *binder = job->binder;
  const PstView *views = pst_print_column (job->type, &job->column, job->n_rows, job->scratch).values;
  gboolean is_text = pst_type_get_storage (job->type) == PST_STORAGE_VIEW;
  gboolean is_converted = converts_text (binder);

  for (guint row = 0; row < job->n_rows; row++)
    job->bindings[row] = bind_view (views[row], PST_SQLITE_TEXT);
  for (guint row = 0; is_text && binder->is_utf16 && row < job->n_rows; row++)
    if (!survives_utf16 (views[row]))
      return row;

  for (guint row = 0; is_converted && is_text && row < job->n_rows; row++)
    if (pst_column_is_valid (&job->column, row) && !bind_convertible (job, views[row], &job->bindings[row]))
      return row;
  return job->n_rows;
}

/* SQLite's date functions want the minutes of a zone. */
static guint
bind_instants (const Job *job)
{
  guint8 *out =
      pst_batch_alloc (job->scratch, job->n_rows * (pst_print_get_max_length (job->type) + strlen (":00")));

  bind_texts (job);
  for (guint row = 0; row < job->n_rows; row++)
    {
      PstSqliteBinding *binding = &job->bindings[row];

      if (binding->length < 3 || binding->data[binding->length - 3] != '+')
        continue;
      binding->data = memcpy (out, binding->data, binding->length);
      memcpy (out + binding->length, ":00", sizeof ":00");
      binding->length += strlen (":00");
      out += binding->length;
    }
  return job->n_rows;
}

static inline PstInt128
get_integer (gconstpointer values, gsize row, PstStorage storage, gboolean is_unsigned)
{
  if (storage == PST_STORAGE_32)
    return is_unsigned ? (PstInt128) ((const guint32 *) values)[row] : ((const gint32 *) values)[row];
  if (storage == PST_STORAGE_64)
    return is_unsigned ? (PstInt128) ((const guint64 *) values)[row] : ((const gint64 *) values)[row];
  return storage == PST_STORAGE_8 ? ((const guint8 *) values)[row] : ((const PstInt128 *) values)[row];
}

/* The division of two exact reals is rounded rightly. */
static guint
bind_exact_numbers (const Job *job)
{
  PstStorage storage = pst_type_get_storage (job->type);
  gboolean is_unsigned = job->type.id == PST_TYPE_UINT32 || job->type.id == PST_TYPE_UINT64;
  gint64 limit = job->type.scale == 0                 ? G_MAXINT64
                 : job->type.scale <= MAX_SHORT_SCALE ? MAX_SHORT_DECIMAL
                                                      : 0;
  double divisor = (double) pst_powers_of_ten[MIN (job->type.scale, MAX_SHORT_SCALE)];
  const PstView *printed = NULL;

  for (guint row = 0; row < job->n_rows; row++)
    {
      PstInt128 value = get_integer (job->column.values, row, storage, is_unsigned);
      PstSqliteBinding *out = &job->bindings[row];

      if (G_LIKELY (value >= -limit && value <= limit))
        {
          if (job->type.scale == 0 ? !bind_integer (job->binder, (gint64) value, out)
                                   : !bind_real (job->binder, (double) (gint64) value / divisor, out))
            return row;
          continue;
        }
      if (printed == NULL)
        printed = pst_print_column (job->type, &job->column, job->n_rows, job->scratch).values;
      if (bind_as_number (job->binder, printed[row], out))
        continue;
      if (job->binder->affinity != PST_SQLITE_AFFINITY_NONE)
        return row;
      *out = bind_view (printed[row], PST_SQLITE_TEXT);
    }
  return job->n_rows;
}

static guint
bind_reals (const Job *job)
{
  gconstpointer values = job->column.values;

  for (guint row = 0; row < job->n_rows; row++)
    if (!bind_real (job->binder,
                    job->type.id == PST_TYPE_FLOAT32 ? ((const float *) values)[row]
                                                     : ((const double *) values)[row],
                    &job->bindings[row]))
      return row;
  return job->n_rows;
}

static guint
bind_values (const Job *job)
{
  PstTypeId id = job->type.id;
  Job parsed = *job;

  if (job->binder->field->is_mixed)
    return bind_mixed (job);
  if (id == PST_TYPE_BINARY)
    {
      for (guint row = 0; row < job->n_rows; row++)
        job->bindings[row] = bind_view (((const PstView *) job->column.values)[row], PST_SQLITE_BLOB);
      return job->n_rows;
    }
  if (id == PST_TYPE_TEXT && job->binder->wants_integers)
    {
      parsed.type = pst_type (PST_TYPE_INT64);
      parsed.column.values = pst_batch_alloc (job->scratch, job->n_rows * sizeof (gint64));
      if (PST_KERNEL (pst_parse_column) (parsed.type, PST_SPELLING_CANONICAL, &job->column, job->n_rows,
                                         parsed.column.values) == job->n_rows)
        return bind_exact_numbers (&parsed);
    }
  if (id > PST_TYPE_DECIMAL || job->binder->affinity == PST_SQLITE_AFFINITY_TEXT)
    return id == PST_TYPE_TIMESTAMP_TZ ? bind_instants (job) : bind_texts (job);
  return id == PST_TYPE_FLOAT32 || id == PST_TYPE_FLOAT64 ? bind_reals (job) : bind_exact_numbers (job);
}

static void
refuse (const Job *job, guint row, GError **error)
{
  PstColumn one = pst_column_slice (&job->column, pst_type_get_storage (job->type), row, 1, job->scratch);
  const PstView *text = pst_print_column (job->type, &one, 1, job->scratch).values;
  g_autofree char *shown = pst_quote_value (text->data, text->length);

  if (job->binder->is_utf16 && !survives_utf16 (*text))
    g_set_error (error, PST_ERROR, PST_ERROR_VALUE,
                 _("%s holds U+FFFE or U+FFFF, which a UTF-16 database would replace"), shown);
  else
    g_set_error (
        error, PST_ERROR, PST_ERROR_VALUE,
        _("%s cannot be stored exactly in a column of type \"%s\"; a TEXT column would keep it, which a new table gets with --type COLUMN=text"),
        shown, job->binder->field->source_type);
  pst_error_set_cell (error, row, PST_NOWHERE);
}

const PstSqliteBinding *
pst_sqlite_bind_column (const PstSqliteBinder *binder, const PstColumn *column, guint n_rows,
                        PstBatch *scratch, GError **error)
{
  PstType type = binder->field->type;
  Job job = { binder, type,    pst_column_flatten (column, pst_type_get_storage (type), n_rows, scratch),
              n_rows, scratch, pst_batch_alloc (scratch, n_rows * sizeof (PstSqliteBinding)) };
  guint n_fitting = bind_values (&job);

  if (n_fitting < n_rows)
    {
      refuse (&job, n_fitting, error);
      return NULL;
    }
  for (guint row = 0; column->validity != NULL && row < n_rows; row++)
    if (!pst_column_is_valid (column, row))
      job.bindings[row] = (PstSqliteBinding){ .kind = PST_SQLITE_NULL };
  return job.bindings;
}
