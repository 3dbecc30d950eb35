/* A row in the window is old if the previous copy left a hash for it that no
 * other row has claimed, so identical rows are counted correctly. Values are
 * hashed as text, which stays the same when a column's type is widened. */

#include "config.h"

#include "transfer/pst-watermark-source.h"

#include "core/pst-print.h"
#include "transfer/pst-source-wrapper.h"
#include "transfer/pst-watermark-window.h"

#include <glib/gi18n-lib.h>
#include <xxhash.h>

#define PST_TYPE_WATERMARK_SOURCE (pst_watermark_source_get_type ())
G_DECLARE_FINAL_TYPE (PstWatermarkSource, pst_watermark_source, PST, WATERMARK_SOURCE, PstSourceWrapper)

/* One pass over the rows. */
typedef struct
{
  guint column;
  GArray *identity;     /* of column indices */
  GArray *old_identity; /* the same array if it has not changed; NULL if it cannot be had */
  gboolean has_key;

  PstScale scale; /* the mutex guards the rest */
  PstWindow *window;
  guint32 *n_claimed; /* of each run of equal hashes, at its first */
  guint64 n_matched;
  guint64 n_late;
  guint64 n_new_unplaced;
  guint64 n_unplaced; /* that are only counted, like the next */
  guint64 n_at_cut;
} Pass;

struct _PstWatermarkSource
{
  PstSourceWrapper parent_instance;

  const PstWatermarkRule *rule;
  GMutex mutex;
  Pass pass;
};

G_DEFINE_FINAL_TYPE (PstWatermarkSource, pst_watermark_source, PST_TYPE_SOURCE_WRAPPER)

typedef struct
{
  PstReaderWrapper wrapper;
  PstWatermarkSource *source;
} Reader;

static const PstSchema *
get_schema (PstWatermarkSource *self)
{
  return pst_source_get_info (PST_SOURCE (self))->schema;
}

static void
pass_clear (Pass *pass)
{
  g_clear_pointer (&pass->identity, g_array_unref);
  g_clear_pointer (&pass->old_identity, g_array_unref);
  g_clear_pointer (&pass->window, pst_window_free);
  g_free (pass->n_claimed);
  *pass = (Pass){ 0 };
}

/* A query's columns may share a name, so each is taken once. Returns NULL if one is missing. */
static GArray *
find_columns (const PstSchema *schema, char *const *names)
{
  g_autoptr (GArray) indices = g_array_new (FALSE, FALSE, sizeof (guint));
  g_autofree gboolean *is_taken = g_new0 (gboolean, schema->n_fields);

  for (; *names != NULL; names++)
    {
      guint index = pst_schema_find (schema, *names);

      while (index < schema->n_fields && is_taken[index])
        while (++index < schema->n_fields && !g_str_equal (schema->fields[index].name, *names))
          continue;
      if (index >= schema->n_fields)
        return NULL;
      is_taken[index] = TRUE;
      g_array_append_val (indices, index);
    }
  return g_steal_pointer (&indices);
}

static gboolean
choose_identities (PstWatermarkSource *self, GError **error)
{
  const PstWatermarkState *previous = self->rule->previous;
  const PstSchema *schema = get_schema (self);
  Pass *pass = &self->pass;
  g_autoptr (GArray) old = previous->n_hashes > 0 ? find_columns (schema, previous->identity) : NULL;

  pass->identity = self->rule->key != NULL ? find_columns (schema, self->rule->key) : NULL;
  pass->has_key = pass->identity != NULL;
  if (!pass->has_key)
    pass->identity = g_array_new (FALSE, FALSE, sizeof (guint));
  for (guint i = 0; !pass->has_key && i < schema->n_fields; i++)
    g_array_append_val (pass->identity, i);

  if (old == NULL)
    return previous->n_hashes == 0 || self->rule->may_repeat ||
           pst_fail (
               error, PST_ERROR_CHANGED,
               _("A column that the last copy read is missing, so its rows cannot be recognised; bring the column back, use --mode upsert once, or empty the target"));
  pass->old_identity =
      g_array_ref (old->len == pass->identity->len &&
                           memcmp (old->data, pass->identity->data, old->len * sizeof (guint)) == 0
                       ? pass->identity
                       : old);
  return TRUE;
}

static gboolean
settle_scale (PstWatermarkSource *self, PstScale scale, GError **error)
{
  const PstWatermarkRule *rule = self->rule;
  PstPosition overlap;

  if (scale == PST_SCALE_UNKNOWN || self->pass.scale != PST_SCALE_UNKNOWN)
    return TRUE;
  if (rule->previous->mark != PST_POSITION_NONE &&
      pst_scale_is_time (scale) != pst_scale_is_time (rule->previous->scale))
    return pst_fail (
        error, PST_ERROR_CHANGED,
        _("Column \"%s\" has changed between times and numbers since the last copy; empty the target to start afresh"),
        rule->column);
  if (!pst_scale_parse_overlap (scale, rule->overlap, &overlap, error))
    return FALSE;
  self->pass.scale = scale;
  pst_window_set_scale (self->pass.window, scale, overlap, rule->previous->mark, rule->from);
  return TRUE;
}

static gboolean
begin_pass (PstWatermarkSource *self, GError **error)
{
  const PstWatermarkRule *rule = self->rule;
  const PstWatermarkState *previous = rule->previous;
  gint column = pst_schema_find (get_schema (self), rule->column);
  Pass *pass = &self->pass;
  PstScale scale;

  pass_clear (pass);
  if (column < 0)
    return pst_fail (error, PST_ERROR_USAGE, _("The source has no column \"%s\" for --watermark"),
                     rule->column);
  pass->column = column;
  pass->n_claimed = g_new0 (guint32, previous->n_hashes);
  pass->window = rule->may_repeat
                     ? pst_window_new (rule->max_hashes, PST_POSITION_NONE, FALSE)
                     : pst_window_new (rule->max_hashes, previous->cut, previous->n_unplaced > 0);
  return choose_identities (self, error) && pst_scale_choose (get_schema (self), column, &scale, error) &&
         settle_scale (self, scale != PST_SCALE_UNKNOWN ? scale : previous->scale, error);
}

/* 1, 1.0 and 1.00 are one number. */
static gsize
trim_fraction (PstView text)
{
  if (memchr (text.data, '.', text.length) == NULL || memchr (text.data, 'e', text.length) != NULL)
    return text.length;
  while (text.data[text.length - 1] == '0')
    text.length--;
  return text.length - (text.data[text.length - 1] == '.');
}

static void
hash_column (const PstBatch *batch, guint index, PstType type, guint64 *hashes, PstBatch *scratch)
{
  PstColumn texts = pst_print_column (type, &batch->columns[index], batch->n_rows, scratch);
  gboolean has_fraction = type.id == PST_TYPE_DECIMAL || type.id == PST_TYPE_FLOAT64;

  for (guint row = 0; row < batch->n_rows; row++)
    {
      PstView text = ((const PstView *) texts.values)[row];

      hashes[row] = pst_column_is_valid (&texts, row)
                        ? XXH3_64bits_withSeed (text.data, has_fraction ? trim_fraction (text) : text.length,
                                                hashes[row])
                        : XXH3_64bits (&hashes[row], sizeof (guint64));
    }
  for (guint i = 0; batch->flaws != NULL && i < batch->flaws->len; i++)
    {
      const PstFlaw *flaw = &g_array_index (batch->flaws, PstFlaw, i);

      if (flaw->column == index && flaw->text != NULL)
        hashes[flaw->row] = XXH3_64bits_withSeed (g_bytes_get_data (flaw->text, NULL),
                                                  g_bytes_get_size (flaw->text), hashes[flaw->row]);
    }
}

static guint64 *
hash_rows (PstWatermarkSource *self, const PstBatch *batch, const PstPosition *positions,
           const GArray *identity, PstBatch *scratch)
{
  guint64 *hashes = pst_batch_alloc (scratch, batch->n_rows * sizeof (guint64));
  g_autoptr (PstBatch) printed = pst_batch_new (0);

  for (guint row = 0; row < batch->n_rows; row++)
    hashes[row] = XXH3_64bits (&positions[row], sizeof (PstPosition));
  for (guint i = 0; i < identity->len; i++)
    {
      guint index = g_array_index (identity, guint, i);

      hash_column (batch, index, get_schema (self)->fields[index].type, hashes, printed);
      pst_batch_reset (printed);
    }
  return hashes;
}

static gboolean
claim (const PstWatermarkState *previous, guint32 *n_claimed, guint64 hash)
{
  const guint64 *hashes = (const guint64 *) previous->hashes->data;
  gsize first = 0;

  for (gsize end = previous->n_hashes; first < end;)
    {
      gsize middle = (first + end) / 2;

      if (hashes[middle] < hash)
        first = middle + 1;
      else
        end = middle;
    }
  if (first == previous->n_hashes || first + n_claimed[first] == previous->n_hashes ||
      hashes[first + n_claimed[first]] != hash)
    return FALSE;
  n_claimed[first]++;
  return TRUE;
}

static gboolean
is_new (PstWatermarkSource *self, PstPosition position, const guint64 *old_hash)
{
  const PstWatermarkState *previous = self->rule->previous;
  gboolean is_placed = position != PST_POSITION_NONE;
  Pass *pass = &self->pass;

  if (is_placed && position < self->rule->from)
    return FALSE;
  if (!self->rule->may_repeat && (is_placed ? position == previous->cut : previous->n_unplaced > 0))
    {
      *(is_placed ? &pass->n_at_cut : &pass->n_unplaced) += 1;
      return FALSE;
    }
  if (old_hash != NULL && claim (previous, pass->n_claimed, *old_hash))
    {
      pass->n_matched++;
      return FALSE;
    }
  pass->n_late += position <= previous->mark;
  pass->n_new_unplaced += !is_placed;
  return TRUE;
}

static gboolean
place_rows (PstWatermarkSource *self, const PstBatch *batch, PstPosition *positions, gboolean *are_near,
            PstBatch *scratch, GError **error)
{
  Pass *pass = &self->pass;
  gboolean succeeded;
  PstScale scale;

  g_mutex_lock (&self->mutex);
  scale = pass->scale;
  g_mutex_unlock (&self->mutex);
  if (!pst_scale_place (&scale, get_schema (self)->fields[pass->column].type, &batch->columns[pass->column],
                        batch->n_rows, positions, scratch, error))
    {
      pst_error_get_place (*error)->column = pass->column;
      return FALSE;
    }

  g_mutex_lock (&self->mutex);
  succeeded = settle_scale (self, scale, error);
  *are_near = succeeded && pst_window_observe (pass->window, positions, batch->n_rows);
  g_mutex_unlock (&self->mutex);
  return succeeded;
}

static gboolean
keep_new_rows (PstWatermarkSource *self, PstBatch *batch, GError **error)
{
  g_autoptr (PstBatch) scratch = pst_batch_new (0);
  PstPosition *positions = pst_batch_alloc (scratch, batch->n_rows * sizeof (PstPosition));
  guint32 *rows = pst_batch_alloc (scratch, batch->n_rows * sizeof (guint32));
  const Pass *pass = &self->pass;
  const guint64 *hashes = NULL;
  const guint64 *old_hashes = NULL;
  gboolean are_near, is_sparse;
  guint n_new = 0;

  if (!place_rows (self, batch, positions, &are_near, scratch, error))
    return FALSE;
  if (are_near)
    hashes = hash_rows (self, batch, positions, pass->identity, scratch);
  if (pass->old_identity != NULL)
    old_hashes = are_near && pass->old_identity == pass->identity
                     ? hashes
                     : hash_rows (self, batch, positions, pass->old_identity, scratch);

  g_mutex_lock (&self->mutex);
  if (are_near)
    pst_window_add (pass->window, positions, hashes, batch->n_rows);
  for (guint row = 0; row < batch->n_rows; row++)
    if (is_new (self, positions[row], old_hashes != NULL ? &old_hashes[row] : NULL))
      rows[n_new++] = row;
  g_mutex_unlock (&self->mutex);

  is_sparse = n_new > 0 && n_new < batch->n_rows / 2;
  pst_batch_keep_rows (batch, get_schema (self), rows, n_new);
  /* A few rows must not keep a whole batch's memory until the target has taken them. */
  if (is_sparse)
    pst_batch_compact (batch, get_schema (self));
  return TRUE;
}

static gboolean
reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  Reader *self = (Reader *) reader;

  do
    {
      pst_batch_reset (batch);
      if (g_cancellable_set_error_if_cancelled (cancellable, error) ||
          !pst_reader_wrapper_read (&self->wrapper, batch, cancellable, error))
        return FALSE;
      if (batch->n_rows == 0)
        return TRUE;
      if (!keep_new_rows (self->source, batch, error))
        return FALSE;
    }
  while (batch->n_rows == 0);
  return TRUE;
}

static gboolean
pst_watermark_source_plan (PstSource *source, guint64 part_bytes, GArray *parts, GCancellable *cancellable,
                           GError **error)
{
  return begin_pass (PST_WATERMARK_SOURCE (source), error) &&
         pst_source_plan (pst_source_wrapper_get_inner (source), part_bytes, parts, cancellable, error);
}

static PstReader *
pst_watermark_source_open_part (PstSource *source, const PstPart *part, const PstReadLimits *limits,
                                GCancellable *cancellable, GError **error)
{
  PstReader *inner =
      pst_source_open_part (pst_source_wrapper_get_inner (source), part, limits, cancellable, error);
  Reader *self;

  if (inner == NULL)
    return NULL;
  self = g_new (Reader, 1);
  *self = (Reader){ { { reader_read, pst_reader_wrapper_free }, inner }, PST_WATERMARK_SOURCE (source) };
  return &self->wrapper.parent;
}

static void
pst_watermark_source_finalize (GObject *object)
{
  pass_clear (&PST_WATERMARK_SOURCE (object)->pass);
  g_mutex_clear (&PST_WATERMARK_SOURCE (object)->mutex);
  G_OBJECT_CLASS (pst_watermark_source_parent_class)->finalize (object);
}

static void
pst_watermark_source_class_init (PstWatermarkSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = pst_watermark_source_finalize;
  PST_SOURCE_CLASS (klass)->plan = pst_watermark_source_plan;
  PST_SOURCE_CLASS (klass)->open_part = pst_watermark_source_open_part;
}

static void
pst_watermark_source_init (PstWatermarkSource *self)
{
  g_mutex_init (&self->mutex);
}

PstSource *
pst_watermark_source_new (PstSource *inner, const PstWatermarkRule *rule, GError **error)
{
  g_autoptr (PstWatermarkSource) self = pst_source_wrapper_new (PST_TYPE_WATERMARK_SOURCE, inner);

  self->rule = rule;
  return begin_pass (self, error) ? PST_SOURCE (g_steal_pointer (&self)) : NULL;
}

/* Where rows could only be counted, there must be no more of them than there were. */
static gboolean
check_counts (const PstWatermarkSource *self, const PstWatermarkState *state, GError **error)
{
  const PstWatermarkState *previous = self->rule->previous;
  gboolean at_cut = self->pass.n_at_cut > previous->n_at_cut;
  g_autofree char *value = at_cut ? pst_scale_format (state->scale, previous->cut) : g_strdup ("NULL");

  if (at_cut || self->pass.n_unplaced > previous->n_unplaced)
    return pst_fail (
        error, PST_ERROR_LIMIT,
        _("There are new rows whose \"%s\" is %s, and the last copy had too many such rows to remember which they were; use --mode upsert, or empty the target and copy with more --memory"),
        state->column, value);
  return state->cut <= (pst_scale_is_time (state->scale) ? pst_scale_get_now (state->scale) + PST_POSITION_DAY
                                                         : state->mark) ||
         pst_fail (
             error, PST_ERROR_LIMIT,
             _("Too many rows have a \"%s\" far beyond the others to remember them; leave them out with --where, use --mode upsert, or give more --memory"),
             state->column);
}

static void
tell_gaps (const PstWatermarkSource *self, const PstWatermarkState *state)
{
  const PstWatermarkState *previous = self->rule->previous;
  const Pass *pass = &self->pass;
  g_autofree char *cut = state->cut > previous->cut ? pst_scale_format (state->scale, state->cut) : NULL;

  if (cut != NULL)
    g_message (
        _("The overlap holds too many rows to remember. A row that commits late with \"%s\" below %s will be missed, unless you use --mode upsert"),
        state->column, cut);
  if (!pass->has_key && pass->n_late > 0 && pass->n_matched < previous->n_hashes)
    g_message (
        _("Rows have changed or gone since the last copy, so some of the %zu that came late may be changed rows, appended again; --key tells them apart"),
        (gsize) pass->n_late);
}

PstWatermarkState *
pst_watermark_source_finish (PstSource *source, GError **error)
{
  PstWatermarkSource *self = PST_WATERMARK_SOURCE (source);
  g_autoptr (PstWatermarkState) state = pst_watermark_state_new ();
  const PstField *fields = get_schema (self)->fields;
  const Pass *pass = &self->pass;

  state->column = g_strdup (fields[pass->column].name);
  state->scale = pass->scale;
  state->identity = g_new0 (char *, pass->identity->len + 1);
  for (guint i = 0; i < pass->identity->len; i++)
    state->identity[i] = g_strdup (fields[g_array_index (pass->identity, guint, i)].name);
  pst_window_finish (pass->window, state);

  if (!self->rule->may_repeat && !check_counts (self, state, error))
    return NULL;
  if (!self->rule->may_repeat)
    tell_gaps (self, state);
  if (pass->n_new_unplaced > 0)
    g_message (
        g_dngettext (
            GETTEXT_PACKAGE,
            "%zu new row has NULL or an extreme value in \"%s\"; every copy reads such rows, and takes those that are new",
            "%zu new rows have NULL or an extreme value in \"%s\"; every copy reads such rows, and takes those that are new",
            pass->n_new_unplaced),
        (gsize) pass->n_new_unplaced, state->column);
  return g_steal_pointer (&state);
}
