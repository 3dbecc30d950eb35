#include "config.h"

#include "transfer/pst-retrying-source.h"

#define N_ROWS 2000

/* A stand-in for a database. Its one part counts up in batches of any size, with a NULL and a flaw in
 * every seventh row, and its readers are lost at the rows that a test chooses. */
#define TEST_TYPE_SOURCE (test_source_get_type ())
G_DECLARE_FINAL_TYPE (TestSource, test_source, TEST, SOURCE, PstSource)

struct _TestSource
{
  PstSource parent_instance;

  PstSourceInfo info;
  const guint *lost_rows; /* one for each reader; the snapshot is gone at 0 */
};

G_DEFINE_FINAL_TYPE (TestSource, test_source, PST_TYPE_SOURCE)

typedef struct
{
  PstReader parent;
  guint next_row;
  guint lost_row;
} Reader;

static gboolean
reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  Reader *self = (Reader *) reader;
  guint n_wanted = g_test_rand_int_range (1, 150);
  guint n_rows = MIN (n_wanted, N_ROWS - self->next_row);
  guint32 *values = pst_batch_alloc (batch, n_rows * sizeof (guint32));

  batch->n_rows = n_rows;
  batch->columns[0] = (PstColumn){ values, pst_batch_alloc_validity (batch, n_rows) };
  for (guint row = 0; row < n_rows; row++, self->next_row++)
    {
      if (self->next_row == self->lost_row)
        return pst_fail (error, PST_ERROR_TRANSIENT, "Lost");
      values[row] = self->next_row % 7 != 0 ? self->next_row : 0;
      if (values[row] != 0)
        continue;
      pst_validity_clear (batch->columns[0].validity, row);
      pst_batch_add_flaw (batch, PST_FLAW_OTHER, row, 0, NULL, 0, "%u", self->next_row);
    }
  return TRUE;
}

static void
reader_free (PstReader *reader)
{
  g_free (reader);
}

static PstReader *
test_source_open_part (PstSource *source, const PstPart *part, const PstReadLimits *limits,
                       GCancellable *cancellable, GError **error)
{
  TestSource *self = TEST_SOURCE (source);

  if (*self->lost_rows != 0)
    return g_memdup2 (&(Reader){ { reader_read, reader_free }, 0, *self->lost_rows++ }, sizeof (Reader));
  g_set_error_literal (error, PST_ERROR, PST_ERROR_FAILED, "No such snapshot");
  return NULL;
}

static const PstSourceInfo *
test_source_get_info (PstSource *source)
{
  return &TEST_SOURCE (source)->info;
}

static void
test_source_class_init (TestSourceClass *klass)
{
  PST_SOURCE_CLASS (klass)->get_info = test_source_get_info;
  PST_SOURCE_CLASS (klass)->open_part = test_source_open_part;
}

static void
test_source_init (TestSource *self)
{
}

static void
check_batch (const PstBatch *batch, guint first_row)
{
  guint n_flaws = batch->flaws != NULL ? batch->flaws->len : 0;

  for (guint row = 0; row < batch->n_rows; row++)
    {
      gboolean is_valid = (first_row + row) % 7 != 0;

      g_assert_cmpint (pst_column_is_valid (&batch->columns[0], row), ==, is_valid);
      g_assert_cmpuint (((const guint32 *) batch->columns[0].values)[row], ==,
                        is_valid ? first_row + row : 0);
    }
  g_assert_cmpuint (n_flaws, ==, (first_row + batch->n_rows + 6) / 7 - (first_row + 6) / 7);
  for (guint i = 0; i < n_flaws; i++)
    {
      const PstFlaw *flaw = &g_array_index (batch->flaws, PstFlaw, i);

      g_assert_cmpuint (g_ascii_strtoull (flaw->reason, NULL, 10), ==, first_row + flaw->row);
    }
}

/* Returns the number of rows, all of which were right. */
static guint
read_all (const guint *lost_rows, GError **error)
{
  g_autoptr (PstSchema) schema = pst_schema_new ();
  TestSource *inner = g_object_new (TEST_TYPE_SOURCE, NULL);
  g_autoptr (PstSource) source = NULL;
  g_autoptr (PstReader) reader = NULL;
  g_autoptr (PstBatch) batch = pst_batch_new (1);
  guint n_rows = 0;

  pst_schema_add (schema, "n", pst_type (PST_TYPE_UINT32));
  inner->info = (PstSourceInfo){ schema, .is_repeatable = TRUE };
  inner->lost_rows = lost_rows;
  source = pst_retrying_source_wrap (PST_SOURCE (inner));
  reader = pst_source_open_part (source, &(PstPart){ 0 }, &(PstReadLimits){ 0 }, NULL, NULL);
  while (reader->read (reader, batch, NULL, error) && batch->n_rows > 0)
    {
      check_batch (batch, n_rows);
      pst_batch_compact (batch, schema);
      check_batch (batch, n_rows);
      n_rows += batch->n_rows;
      pst_batch_reset (batch);
    }
  return n_rows;
}

static void
test_carries_on (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_cmpuint (read_all ((const guint[]){ 1, 400, 100, 800, 1200, 1600, 1999, N_ROWS }, &error), ==,
                    N_ROWS);
  g_assert_no_error (error);
}

static void
test_reports_the_loss (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_cmpuint (read_all ((const guint[]){ 900, 100, 0 }, &error), <=, 900);
  g_assert_error (error, PST_ERROR, PST_ERROR_TRANSIENT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/retrying-source/carries-on", test_carries_on);
  g_test_add_func ("/retrying-source/reports-the-loss", test_reports_the_loss);
  return g_test_run ();
}
