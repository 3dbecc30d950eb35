#include "config.h"

#include "transfer/pst-mapping.h"

#include "core/pst-calendar.h"
#include "core/pst-cast.h"

#include <glib/gi18n-lib.h>

struct _PstColumnRule
{
  PstSpelling spelling;
  gboolean is_tentative; /* guessed from samples */
  gboolean looked_empty; /* the samples held only NULLs, so any value is news */
  gboolean must_be_finite;
};

static gboolean
state_type (PstMapping *mapping, const char *statement, GError **error)
{
  const char *equals = strrchr (statement, '=');
  g_autofree char *name = equals != NULL ? g_strndup (statement, equals - statement) : NULL;
  gboolean is_found = FALSE;
  PstType type;

  if (equals == NULL)
    return pst_fail (error, PST_ERROR_USAGE, _("--type takes COLUMN=TYPE, not \"%s\""), statement);
  if (!pst_type_parse (equals + 1, &type, error))
    return FALSE;

  for (guint i = 0; i < mapping->target->n_fields; i++)
    {
      PstField *field = &mapping->target->fields[i];

      if (!g_str_equal (field->name, name))
        continue;
      if (pst_cast_get_kind (mapping->source->fields[i].type, type) == PST_CAST_IMPOSSIBLE)
        {
          g_autofree char *from = pst_type_to_string (mapping->source->fields[i].type);

          return pst_fail (error, PST_ERROR_USAGE,
                           _("Column \"%s\" is %s, which cannot become %s"), name, from, equals + 1);
        }
      field->type = type;
      mapping->rules[i] = (PstColumnRule){ .spelling = PST_SPELLING_ANY };
      is_found = TRUE;
    }
  return is_found ||
         pst_fail (error, PST_ERROR_USAGE, _("--type names \"%s\", but there is no such column"), name);
}

/* Readers of typed files find columns by name, so each needs one of its own. */
static void
make_names_unique (PstMapping *mapping)
{
  g_autoptr (GHashTable) uses = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < mapping->source->n_fields; i++)
    g_hash_table_insert (uses, mapping->source->fields[i].name, GUINT_TO_POINTER (0));

  for (guint i = 0; i < mapping->source->n_fields; i++)
    {
      char *name = mapping->source->fields[i].name;
      char **new_name = &mapping->target->fields[i].name;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (uses, name)) + 1;

      if (count > 1 || *name == '\0')
        {
          for (count = *name != '\0' ? count : MAX (count, i + 1);; count++)
            {
              g_free (*new_name);
              *new_name = *name != '\0' ? g_strdup_printf ("%s_%u", name, count)
                                        : g_strdup_printf ("column%u", count);
              if (!g_hash_table_contains (uses, *new_name))
                break;
            }
          g_hash_table_insert (uses, *new_name, GUINT_TO_POINTER (1));
          mapping->renamed[mapping->n_renamed++] = i;
        }
      g_hash_table_insert (uses, name, GUINT_TO_POINTER (count));
    }
}

static void
adapt_to_format (PstMapping *mapping, const PstFormat *format)
{
  for (guint i = 0; i < mapping->target->n_fields; i++)
    {
      PstField *field = &mapping->target->fields[i];
      PstColumnRule *rule = &mapping->rules[i];
      PstTypeId id = field->type.id;

      if (format->get_stored_type != NULL)
        field->type = format->get_stored_type (field->type);
      rule->must_be_finite = !format->is_text && rule->spelling == PST_SPELLING_ANY &&
                             (id == PST_TYPE_DATE || id == PST_TYPE_TIMESTAMP || id == PST_TYPE_TIMESTAMP_TZ);
      field->is_nullable |= rule->must_be_finite && mapping->infinity == PST_INFINITY_NULL;
    }
}

PstMapping *
pst_mapping_new (PstSchema *source, const PstGuesses *guesses, const PstFormat *format,
                 const PstMappingOptions *options, GError **error)
{
  g_autoptr (PstMapping) mapping = g_new0 (PstMapping, 1);

  mapping->source = pst_schema_ref (source);
  mapping->target = pst_schema_copy (source);
  mapping->renamed = g_new (guint, source->n_fields);
  mapping->rules = g_new0 (PstColumnRule, source->n_fields);
  mapping->infinity = options->infinity;

  for (guint i = 0; i < source->n_fields; i++)
    {
      PstColumnRule *rule = &mapping->rules[i];

      rule->spelling = guesses != NULL ? PST_SPELLING_CANONICAL : PST_SPELLING_ANY;
      if (guesses == NULL)
        continue;
      mapping->target->fields[i].type = pst_guess_get_type (&guesses->columns[i]);
      rule->is_tentative = !guesses->saw_every_row;
      rule->looked_empty = rule->is_tentative && !guesses->columns[i].has_values;
    }

  if (format != NULL && !format->is_text)
    make_names_unique (mapping);
  for (gsize i = 0; options->types != NULL && options->types[i] != NULL; i++)
    if (!state_type (mapping, options->types[i], error))
      return NULL;
  if (format != NULL)
    adapt_to_format (mapping, format);
  return g_steal_pointer (&mapping);
}

void
pst_mapping_free (PstMapping *mapping)
{
  pst_schema_unref (mapping->source);
  pst_schema_unref (mapping->target);
  g_free (mapping->renamed);
  g_free (mapping->rules);
  g_free (mapping);
}

static inline gint64
get_moment (gconstpointer values, gsize row, gboolean is_date)
{
  return is_date ? ((const gint32 *) values)[row] : ((const gint64 *) values)[row];
}

static inline gboolean
is_infinite (gint64 moment, gboolean is_date)
{
  gint64 infinity = is_date ? PST_DATE_INFINITY : PST_TIMESTAMP_INFINITY;

  return (moment == infinity) | (moment == -infinity);
}

G_ALWAYS_INLINE static inline gboolean
has_infinity (gconstpointer values, gsize n_values, gboolean is_date)
{
  gboolean is_found = FALSE;

  for (gsize i = 0; i < n_values; i++)
    is_found |= is_infinite (get_moment (values, i, is_date), is_date);
  return is_found;
}

static gint64
get_extreme (PstType type, gboolean is_last)
{
  gint64 days = pst_days_from_civil ((PstCivilDate){ is_last ? 10000 : 1, 1, 1 });
  PstInt128 units = days;

  if (type.id != PST_TYPE_DATE)
    units *= (PstInt128) PST_SECONDS_PER_DAY * pst_powers_of_ten[type.scale];
  return (gint64) CLAMP (units - is_last, 1 - PST_TIMESTAMP_INFINITY, PST_TIMESTAMP_INFINITY - 1);
}

static gboolean
make_finite (PstInfinity policy, PstType type, PstColumn *column, PstBatch *batch, guint64 *n_changed,
             GError **error)
{
  gboolean is_date = type.id == PST_TYPE_DATE;
  gsize width = is_date ? sizeof (gint32) : sizeof (gint64);
  const PstDictionary *dictionary = column->dictionary;
  gboolean checks_entries = dictionary != NULL && dictionary->n_values <= batch->n_rows;
  PstColumn flat = checks_entries
                       ? (PstColumn){ dictionary->values }
                       : pst_column_flatten (column, pst_type_get_storage (type), batch->n_rows, batch);
  gsize n_checked = checks_entries ? dictionary->n_values : batch->n_rows;

  if (is_date ? !has_infinity (flat.values, n_checked, TRUE) : !has_infinity (flat.values, n_checked, FALSE))
    return TRUE;

  flat = pst_column_flatten (column, pst_type_get_storage (type), batch->n_rows, batch);
  *column = (PstColumn){
    .values = pst_batch_alloc (batch, batch->n_rows * width),
    .validity = policy == PST_INFINITY_NULL ? pst_batch_alloc_validity (batch, batch->n_rows) : flat.validity,
  };
  for (guint row = 0; row < batch->n_rows; row++)
    {
      gint64 moment = get_moment (flat.values, row, is_date);
      gboolean is_replaced = is_infinite (moment, is_date);

      if (is_replaced && policy == PST_INFINITY_REFUSE)
        return pst_fail_at (
            error, PST_ERROR_VALUE, row, PST_NOWHERE,
            _("the target has no %s; choose a substitute with --infinity null or --infinity clamp, or keep it with --type COLUMN=text"),
               moment > 0 ? "infinity" : "-infinity");
      if (policy == PST_INFINITY_NULL && (is_replaced || !pst_column_is_valid (&flat, row)))
        pst_validity_clear (column->validity, row);
      if (is_replaced)
        moment = policy == PST_INFINITY_NULL ? 0 : get_extreme (type, moment > 0);
      memcpy ((guint8 *) column->values + row * width, &moment, width);
      *n_changed += is_replaced;
    }
  return TRUE;
}

static gboolean
check_empty (const PstColumn *column, guint n_rows, GError **error)
{
  for (guint row = 0; row < n_rows; row++)
    if (pst_column_is_valid (column, row))
      return pst_fail_at (error, PST_ERROR_MISFIT, row, PST_NOWHERE,
                          _("a column that looked empty has a value"));
  return TRUE;
}

gboolean
pst_mapping_convert (const PstMapping *mapping, guint index, const PstColumn *column, PstBatch *target,
                     guint64 *n_changed, GError **error)
{
  const PstColumnRule *rule = &mapping->rules[index];
  PstType type = mapping->target->fields[index].type;
  PstColumn *result = &target->columns[index];
  GError *refusal = NULL;

  if ((!rule->looked_empty || check_empty (column, target->n_rows, &refusal)) &&
      pst_cast_column (mapping->source->fields[index].type, type, rule->spelling, column, target->n_rows,
                       target, result, &refusal) &&
      (!rule->must_be_finite || make_finite (mapping->infinity, type, result, target, n_changed, &refusal)))
    return TRUE;

  pst_error_get_place (refusal)->column = index;
  if (rule->is_tentative)
    refusal->code = PST_ERROR_MISFIT;
  g_propagate_error (error, refusal);
  return FALSE;
}
