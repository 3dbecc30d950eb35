/* Counting off every so many keys gives even ranges, but reads the whole index
 * before the first row is copied. So the table is surveyed instead. A stretch of
 * keys is weighed by how far its first few rows reach. A heavy one is cut at even
 * distances, each piece shrinks to the keys that it really has, and so empty
 * space and outliers drop away within a round or two. Only where that explains
 * too few of the rows are they counted off after all.
 *
 * All this is guesswork, and decides only how even the ranges are. They hold each
 * row once as long as the bounds ascend in the server's order, and the server
 * proves that at the end by finding a row between every two. */

#include "config.h"

#include "connect/pst-key-ranges.h"

#include "connect/pst-key-probes.h"
#include "connect/pst-key-scale.h"

#define MAX_RANGES 10000
#define MAX_KEY_FIELDS 4
#define MAX_ROUNDS 10
#define MAX_PROOFS 4

/* The rows that weigh a stretch, as a share of a range's. */
#define STEPS_PER_RANGE 128
#define MIN_STEP_ROWS 8
#define MAX_STEP_ROWS 512

/* A stretch is cut if it is worth this many ranges. */
#define HEAVY 1.5
/* The part of the table that may stay in stretches which could not be weighed or cut. */
#define MAX_OBSCURE 0.125

typedef struct
{
  GStrv low, high;
  GStrv step; /* step_rows after the low key; NULL if the stretch has fewer */
  double n_rows;
  gboolean is_weighed; /* otherwise n_rows is only the least that it has */
  gboolean is_uncuttable;
} Stretch;

typedef struct
{
  PstKeyIndex index;
  guint64 n_rows;
  guint n_wanted;
  guint64 step_rows;
  GPtrArray *stretches;
} Survey;

static void
stretch_free (gpointer data)
{
  Stretch *stretch = data;

  g_strfreev (stretch->low);
  g_strfreev (stretch->high);
  g_strfreev (stretch->step);
  g_free (stretch);
}

static GArray *
new_probes (void)
{
  return g_array_new (FALSE, FALSE, sizeof (PstKeyProbe));
}

#define add_probe(probes, ...) g_array_append_vals ((probes), &(PstKeyProbe){ __VA_ARGS__ }, 1)

/* The first field in which two whole keys differ, or their length. */
static guint
count_same_fields (GStrv a, GStrv b)
{
  guint n_same = 0;

  while (a[n_same] != NULL && g_str_equal (a[n_same], b[n_same]))
    n_same++;
  return n_same;
}

/* The first @n_fields of @key, followed by @last unless that is NULL. Takes @last. */
static GStrv
copy_fields (GStrv key, guint n_fields, char *last)
{
  GStrv copy = g_new0 (char *, n_fields + 2);

  for (guint i = 0; i < n_fields; i++)
    copy[i] = g_strdup (key[i]);
  copy[n_fields] = last;
  return copy;
}

static PstKeyScale *
make_scale (const Survey *survey, const Stretch *stretch, guint *field)
{
  *field = count_same_fields (stretch->low, stretch->high);
  if (stretch->step == NULL || stretch->low[*field] == NULL)
    return NULL;
  return pst_key_scale_new (survey->index.key->fields[*field].type, stretch->low[*field],
                            stretch->step[*field], stretch->high[*field]);
}

static void
weigh (const Survey *survey, Stretch *stretch)
{
  guint field;
  g_autoptr (PstKeyScale) scale = make_scale (survey, stretch, &field);
  double reach = scale != NULL ? pst_key_scale_get_inner (scale) : 0;

  stretch->is_uncuttable = scale == NULL;
  stretch->is_weighed = stretch->step == NULL || reach > 0;
  stretch->n_rows = (double) survey->step_rows / (stretch->step == NULL ? 2 : reach > 0 ? reach : 1);
  stretch->n_rows = MIN (stretch->n_rows, 2 * (double) survey->n_rows);
}

/* Finds the high key and the step of each stretch that has only its low key. */
static gboolean
measure_stretches (Survey *survey, GError **error)
{
  Stretch **stretches = (Stretch **) survey->stretches->pdata;
  g_autoptr (GArray) probes = new_probes ();
  g_autoptr (GArray) answers = NULL;

  for (guint i = 0; i < survey->stretches->len; i++)
    if (stretches[i]->high == NULL)
      {
        GStrv next = i + 1 < survey->stretches->len ? stretches[i + 1]->low : NULL;

        add_probe (probes, 2 * i, .from = stretches[i]->low, .before = next, .is_from_end = TRUE);
        add_probe (probes, 2 * i + 1, .from = stretches[i]->low, .before = next,
                   .n_skipped = survey->step_rows);
      }
  answers = pst_key_index_probe (&survey->index, probes, error);
  if (answers == NULL)
    return FALSE;

  for (guint i = 0; i < answers->len; i++)
    {
      PstKeyAnswer *answer = &g_array_index (answers, PstKeyAnswer, i);
      GStrv *key =
          answer->tag % 2 == 0 ? &stretches[answer->tag / 2]->high : &stretches[answer->tag / 2]->step;

      if (*key == NULL)
        *key = g_steal_pointer (&answer->key);
    }
  for (guint i = 0; i < probes->len; i += 2)
    {
      Stretch *stretch = stretches[g_array_index (probes, PstKeyProbe, i).tag / 2];

      if (stretch->high == NULL)
        stretch->high = g_strdupv (stretch->low);
      weigh (survey, stretch);
    }
  return TRUE;
}

/* How many ranges each stretch is worth. Those that could not be weighed share the rows that are left. */
static double *
get_shares (const Survey *survey, double *n_explained)
{
  Stretch **stretches = (Stretch **) survey->stretches->pdata;
  double *shares = g_new0 (double, survey->stretches->len);
  double n_weighed = 0, n_left;
  guint n_unweighed = 0;

  for (guint i = 0; i < survey->stretches->len; i++)
    {
      n_weighed += stretches[i]->n_rows;
      n_unweighed += !stretches[i]->is_weighed;
    }
  n_left = survey->n_rows != PST_UNKNOWN_SIZE ? (double) survey->n_rows - n_weighed : n_weighed * n_unweighed;
  n_left = n_unweighed > 0 ? MAX (n_left, 0) : 0;
  *n_explained = n_weighed + n_left;
  for (guint i = 0; i < survey->stretches->len; i++)
    shares[i] = (stretches[i]->n_rows + (stretches[i]->is_weighed ? 0 : n_left / n_unweighed)) *
                survey->n_wanted / *n_explained;
  return shares;
}

static void
plan_cuts (const Survey *survey, guint number, double share, GArray *probes, GPtrArray *cuts)
{
  const Stretch *stretch = survey->stretches->pdata[number];
  guint field;
  g_autoptr (PstKeyScale) scale = make_scale (survey, stretch, &field);
  guint n_pieces = (guint) (share + 0.5);

  /* If it takes two rounds, the pieces of the first are worth whole ranges. */
  n_pieces /= (n_pieces - 1) / PST_KEY_MAX_PROBES_PER_TAG + 1;
  for (guint i = 1; i < n_pieces; i++)
    {
      GStrv cut = copy_fields (stretch->low, field, pst_key_scale_interpolate (scale, (double) i / n_pieces));

      g_ptr_array_add (cuts, cut);
      add_probe (probes, number, .from = cut, .up_to = stretch->high, .unless_up_to = stretch->low);
    }
}

static void
add_stretch (GPtrArray *stretches, GStrv low)
{
  Stretch *stretch = g_new0 (Stretch, 1);

  stretch->low = low;
  g_ptr_array_add (stretches, stretch);
}

/* Sets *@is_done if no stretch was heavy enough. */
static gboolean
cut_stretches (Survey *survey, gboolean *is_done, GError **error)
{
  double n_explained;
  g_autofree double *shares = get_shares (survey, &n_explained);
  g_autoptr (GPtrArray) cuts = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GArray) probes = new_probes ();
  g_autoptr (GArray) answers = NULL;
  g_autofree Stretch **old = NULL;
  gsize n_old;

  for (guint i = 0; i < survey->stretches->len; i++)
    if (shares[i] >= HEAVY && !((Stretch *) survey->stretches->pdata[i])->is_uncuttable)
      plan_cuts (survey, i, shares[i], probes, cuts);
  *is_done = probes->len == 0;
  answers = pst_key_index_probe (&survey->index, probes, error);
  if (answers == NULL)
    return FALSE;

  old = (Stretch **) g_ptr_array_steal (survey->stretches, &n_old);
  for (guint i = 0, next = 0; i < n_old; i++)
    {
      GStrv previous = old[i]->low;

      g_ptr_array_add (survey->stretches, old[i]);
      for (; next < answers->len && g_array_index (answers, PstKeyAnswer, next).tag == i; next++)
        {
          GStrv *key = &g_array_index (answers, PstKeyAnswer, next).key;

          if (previous[count_same_fields (previous, *key)] != NULL)
            add_stretch (survey->stretches, previous = g_steal_pointer (key));
        }
      old[i]->is_uncuttable |= shares[i] >= HEAVY;
      if (previous != old[i]->low)
        {
          g_clear_pointer (&old[i]->high, g_strfreev);
          g_clear_pointer (&old[i]->step, g_strfreev);
        }
    }
  return measure_stretches (survey, error);
}

/* Joins neighbours into ranges. FALSE if counting off would do much better. */
static gboolean
choose_bounds (const Survey *survey, GPtrArray *bounds)
{
  Stretch **stretches = (Stretch **) survey->stretches->pdata;
  guint n_fields = survey->index.key->n_fields;
  double n_explained, filled = 0, obscure = 0, left = survey->n_wanted;
  g_autofree double *shares = get_shares (survey, &n_explained);

  for (guint i = 0; i < survey->stretches->len; i++)
    {
      if (filled >= 0.25 && left >= 0.25 && filled + shares[i] / 2 > 1)
        {
          guint n_same = count_same_fields (stretches[i - 1]->high, stretches[i]->low);

          g_ptr_array_add (bounds, copy_fields (stretches[i]->low, MIN (n_same + 1, n_fields), NULL));
          filled = 0;
        }
      filled += shares[i];
      left -= shares[i];
      if ((stretches[i]->is_uncuttable || shares[i] >= HEAVY) && stretches[i]->step != NULL &&
          count_same_fields (stretches[i]->low, stretches[i]->high) < n_fields)
        obscure += shares[i];
    }
  return survey->n_rows == PST_UNKNOWN_SIZE ||
         (n_explained >= (double) survey->n_rows / 2 && obscure <= survey->n_wanted * MAX_OBSCURE);
}

/* *@key is NULL if there is no such row. */
static gboolean
find_key (const Survey *survey, PstKeyProbe probe, GStrv *key, GError **error)
{
  g_autoptr (GArray) probes = g_array_append_val (new_probes (), probe);
  g_autoptr (GArray) answers = pst_key_index_probe (&survey->index, probes, error);

  *key = answers != NULL && answers->len > 0 ? g_steal_pointer (&g_array_index (answers, PstKeyAnswer, 0).key)
                                             : NULL;
  return answers != NULL;
}

/* Returns FALSE without an error if the survey is no good. */
static gboolean
survey_bounds (Survey *survey, GPtrArray *bounds, GError **error)
{
  gboolean is_done = FALSE;
  GStrv lowest;

  if (!find_key (survey, (PstKeyProbe){ 0 }, &lowest, error))
    return FALSE;
  if (lowest == NULL)
    return TRUE;
  add_stretch (survey->stretches, lowest);
  if (!measure_stretches (survey, error))
    return FALSE;
  for (guint round = 0; round < MAX_ROUNDS && !is_done; round++)
    if (!cut_stretches (survey, &is_done, error))
      return FALSE;
  return choose_bounds (survey, bounds);
}

static gboolean
count_off_bounds (const Survey *survey, GPtrArray *bounds, GError **error)
{
  guint64 n_skipped = MAX (survey->n_rows / survey->n_wanted, survey->step_rows);
  GStrv bound = NULL;

  g_ptr_array_set_size (bounds, 0);
  while (survey->n_rows != PST_UNKNOWN_SIZE && bounds->len < 4 * survey->n_wanted)
    {
      if (!find_key (survey, (PstKeyProbe){ .after = bound, .n_skipped = n_skipped }, &bound, error))
        return FALSE;
      if (bound == NULL)
        break;
      g_ptr_array_add (bounds, bound);
    }
  return TRUE;
}

static PstKeyProbe
get_range (const GPtrArray *bounds, guint number)
{
  return (PstKeyProbe){ number, .from = number > 0 ? bounds->pdata[number - 1] : NULL,
                        .before = number < bounds->len ? bounds->pdata[number] : NULL };
}

/* Drops bounds until there is a row below each, back to the one before. */
static gboolean
prove_bounds (const Survey *survey, GPtrArray *bounds, GError **error)
{
  for (guint attempt = 0; attempt < MAX_PROOFS; attempt++)
    {
      g_autoptr (GArray) probes = new_probes ();
      g_autoptr (GArray) answers = NULL;
      guint n_answers;

      for (guint i = 0; i < bounds->len; i++)
        g_array_append_vals (probes, (PstKeyProbe[]){ get_range (bounds, i) }, 1);
      answers = pst_key_index_probe (&survey->index, probes, error);
      if (answers == NULL)
        return FALSE;

      n_answers = answers->len;
      for (guint i = bounds->len; i-- > 0;)
        if (n_answers > 0 && g_array_index (answers, PstKeyAnswer, n_answers - 1).tag == i)
          n_answers--;
        else
          g_ptr_array_remove_index (bounds, i);
      if (bounds->len == probes->len)
        return TRUE;
    }
  g_ptr_array_set_size (bounds, 0);
  return TRUE;
}

static GStrv
format_ranges (const PstKeyIndex *index, const GPtrArray *bounds)
{
  GStrv conditions = g_new0 (char *, bounds->len + 2);

  for (guint i = 0; bounds->len > 0 && i <= bounds->len; i++)
    {
      PstKeyProbe range = get_range (bounds, i);
      GString *sql = g_string_new ("(");

      if (i == 0 && index->key->fields[0].is_nullable)
        {
          pst_dialect_append_name (pst_database_get_dialect (index->database), sql,
                                   index->key->fields[0].name);
          g_string_append (sql, " IS NULL OR ");
        }
      pst_key_index_append_limits (index, &range, sql);
      conditions[i] = g_string_free (g_string_append_c (sql, ')'), FALSE);
    }
  return conditions;
}

/* Whether work can go on after *@failure, which is then cleared: the engine merely refused a question. */
static gboolean
forgive (GError **failure)
{
  if (*failure == NULL)
    return TRUE;
  if ((*failure)->domain != PST_ERROR || (*failure)->code == PST_ERROR_TRANSIENT)
    return FALSE;
  g_debug ("Splitting by key: %s", (*failure)->message);
  g_clear_error (failure);
  return TRUE;
}

GStrv
pst_key_ranges_split (PstDatabase *database, const char *sql_name, const PstSchema *key, guint64 n_rows,
                      guint n_wanted, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) stretches = g_ptr_array_new_with_free_func (stretch_free);
  g_autoptr (GPtrArray) bounds = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  g_autoptr (GError) failure = NULL;
  Survey survey = { { database, sql_name, key, cancellable }, n_rows, .stretches = stretches };

  survey.n_wanted = MIN (MIN (n_wanted, MAX_RANGES), n_rows / (2 * MIN_STEP_ROWS));
  if (survey.n_wanted < 2)
    return g_new0 (char *, 1);
  survey.step_rows = CLAMP (n_rows / survey.n_wanted / STEPS_PER_RANGE, MIN_STEP_ROWS, MAX_STEP_ROWS);

  if (!survey_bounds (&survey, bounds, &failure) && forgive (&failure))
    count_off_bounds (&survey, bounds, &failure);
  if (failure != NULL || !prove_bounds (&survey, bounds, &failure))
    g_ptr_array_set_size (bounds, 0);
  if (forgive (&failure))
    return format_ranges (&survey.index, bounds);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

static gboolean
is_fit_for_key (const PstField *field)
{
  PstInt128 minimum, maximum;

  switch (field->type.id)
    {
    case PST_TYPE_TEXT:
    case PST_TYPE_BINARY:
    case PST_TYPE_UUID:
    case PST_TYPE_DATE:
    case PST_TYPE_TIMESTAMP:
    case PST_TYPE_TIMESTAMP_TZ:
      return !field->is_opaque;
    default:
      return field->type.id != PST_TYPE_BOOLEAN && pst_type_get_exact_range (field->type, &minimum, &maximum);
    }
}

/* A NULL in a later field would make comparisons unknown, and engines differ on where it sorts. */
PstSchema *
pst_key_ranges_get_key (const PstSchema *columns, const char *const *names)
{
  g_autoptr (PstSchema) key = pst_schema_new ();

  for (guint i = 0; names[i] != NULL && i < MAX_KEY_FIELDS; i++)
    {
      gint found = pst_schema_find (columns, names[i]);

      if (found < 0 || !is_fit_for_key (&columns->fields[found]) ||
          (i > 0 && columns->fields[found].is_nullable))
        break;
      pst_schema_add_copy (key, &columns->fields[found]);
    }
  return key->n_fields > 0 ? g_steal_pointer (&key) : NULL;
}
