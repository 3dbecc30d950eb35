/* Sends CSV that is hard to split through the ring, under random plans with
 * parts and batches of a few bytes, so that every boundary falls everywhere. */

#include "config.h"

#include "connectors/pst-connectors.h"
#include "transfer/pst-origin.h"
#include "transfer/pst-ring.h"

#include <glib/gstdio.h>

#define N_COLUMNS 3

/* Each column's values, each followed by a bar. */
typedef struct
{
  GString *columns[N_COLUMNS];
} Table;

typedef struct
{
  PstSegment parent;
  Table table;
} TableSegment;

typedef struct
{
  Table table;
  guint64 n_rows;
  guint64 rows_per_file;
} Receiver;

static void
table_init (Table *table)
{
  for (guint i = 0; i < N_COLUMNS; i++)
    table->columns[i] = g_string_new (NULL);
}

static void
table_clear (Table *table)
{
  for (guint i = 0; i < N_COLUMNS; i++)
    g_string_free (table->columns[i], TRUE);
}

static gboolean
segment_encode (PstSegment *segment, const PstBatch *batch, guint first_column, guint n_columns,
                PstBatch *scratch, GError **error)
{
  for (guint i = first_column; i < first_column + n_columns; i++)
    for (guint row = 0; row < batch->n_rows; row++)
      {
        const PstView *value = (const PstView *) batch->columns[i].values + row;

        if (value->length == 3 && memcmp (value->data, "bad", 3) == 0)
          return pst_fail_at (error, PST_ERROR_VALUE, row, i, "refused");
        g_string_append_printf (((TableSegment *) segment)->table.columns[i], "%.*s|", (int) value->length,
                                value->data);
      }
  return TRUE;
}

static gboolean
segment_flush (PstSegment *segment, guint first_column, guint n_columns, GError **error)
{
  return TRUE;
}

static void
segment_seal (PstSegment *segment, PstEncoded *encoded)
{
  for (guint i = 0; i < N_COLUMNS; i++)
    {
      const GString *column = ((TableSegment *) segment)->table.columns[i];

      g_ptr_array_add (encoded->pieces, g_bytes_new (column->str, column->len));
    }
}

static void
segment_free (PstSegment *segment)
{
  table_clear (&((TableSegment *) segment)->table);
  g_free (segment);
}

static PstSegment *
begin_segment (PstEncoder *encoder)
{
  TableSegment *self = g_new (TableSegment, 1);

  *self = (TableSegment){ { segment_encode, segment_flush, segment_seal, segment_free } };
  table_init (&self->table);
  return &self->parent;
}

static gboolean
receive (PstDelivery *delivery, gpointer data, GCancellable *cancellable, GError **error)
{
  Receiver *receiver = data;

  for (guint i = 0; i < N_COLUMNS; i++)
    g_string_append_len (receiver->table.columns[i],
                         g_bytes_get_data (delivery->encoded.pieces->pdata[i], NULL),
                         (gssize) g_bytes_get_size (delivery->encoded.pieces->pdata[i]));
  receiver->n_rows += delivery->n_rows;
  g_assert_cmpint (delivery->ends_file, ==,
                   receiver->rows_per_file != 0 && receiver->n_rows % receiver->rows_per_file == 0);
  return TRUE;
}

static void
append_value (GString *csv, GString *column, gboolean uses_backslash)
{
  static const char *const pieces[] = { "\n9,x,y\n", "\"", "\r\n", ",", "a", "\\" };
  gboolean is_quoted = g_test_rand_int_range (0, 3) != 0;

  if (!is_quoted)
    {
      const char *value = g_test_rand_int_range (0, 5) == 0 ? "5\"" : "42";

      g_string_append (csv, value);
      g_string_append_printf (column, "%s|", value);
      return;
    }
  g_string_append_c (csv, '"');
  for (gint n_pieces = g_test_rand_int_range (0, 5); n_pieces > 0; n_pieces--)
    {
      const char *piece = pieces[g_test_rand_int_range (0, G_N_ELEMENTS (pieces))];

      if (*piece == '"' || (*piece == '\\' && uses_backslash))
        g_string_append_c (csv, uses_backslash ? '\\' : '"');
      g_string_append (csv, piece);
      g_string_append (column, piece);
    }
  g_string_append_c (csv, '"');
  g_string_append_c (column, '|');
}

static guint
count_lines (const GString *csv)
{
  guint n_lines = 0;

  for (gsize at = 0; at < csv->len; at++)
    n_lines += csv->str[at] == '\n';
  return n_lines;
}

/* *@fault_line is where the first row of @fault went, if there is one. */
static GString *
make_csv (Table *expected, guint n_rows, gboolean uses_backslash, const char *fault, guint *fault_line)
{
  GString *csv = g_string_new ("a,b,c\n");
  guint fault_row = g_test_rand_int_range (0, (gint) n_rows);

  for (guint row = 0; row < n_rows; row++)
    {
      if (fault != NULL && (row == fault_row || row == fault_row + 20))
        {
          *fault_line = row == fault_row ? count_lines (csv) + 1 : *fault_line;
          g_string_append (csv, fault);
        }
      for (guint i = 0; i < N_COLUMNS; i++)
        {
          append_value (csv, expected->columns[i], uses_backslash);
          g_string_append (csv, i + 1 < N_COLUMNS ? "," : g_test_rand_bit () ? "\r\n" : "\n");
        }
      g_string_append (csv, g_test_rand_int_range (0, 20) == 0 ? "\n" : "");
    }
  if (g_test_rand_bit ())
    g_string_truncate (csv, csv->len - 1);
  return csv;
}

static PstPlan *
make_plan (PstSource *source)
{
  PstBudget budget = pst_budget_make (g_test_rand_int_range (1, 5), 0);
  PstPlan *plan = pst_plan_new (source, &(PstSinkShape){ FALSE }, &budget, NULL, NULL);
  gboolean is_one_span = g_test_rand_int_range (0, 3) == 0;

  g_array_set_size (plan->parts, 0);
  g_array_set_size (plan->span_ends, 0);
  g_assert_true (pst_source_plan (source, g_test_rand_int_range (3, 200), plan->parts, NULL, NULL));
  for (guint end = 1; end <= plan->parts->len; end++)
    if (end == plan->parts->len || (!is_one_span && g_test_rand_bit ()))
      g_array_append_val (plan->span_ends, end);

  plan->read_limits = (PstReadLimits){ g_test_rand_int_range (1, 8), g_test_rand_int_range (1, 150), 100 };
  plan->n_lanes = g_test_rand_int_range (1, N_COLUMNS + 1);
  plan->segment_rows = g_test_rand_int_range (1, 12);
  plan->segment_input_bytes = g_test_rand_bit () ? 0 : G_MAXSIZE;
  plan->rows_per_file = is_one_span ? g_test_rand_int_range (0, 9) : 0;
  if (g_test_rand_bit ())
    plan->budget.ring_bytes = g_test_rand_int_range (1, 500);
  if (g_test_rand_int_range (0, 4) == 0)
    plan->budget.buffer_bytes = 0;
  return plan;
}

static void
run_once (const char *path, const char *fault)
{
  PstEndpoint endpoint = { .address = path, .escape = g_test_rand_int_range (0, 4) == 0 ? "\\" : NULL };
  guint n_rows = g_test_rand_int_range (1, 60);
  g_autoptr (PstOrigin) origin = NULL;
  g_autoptr (PstSource) source = NULL;
  g_autoptr (PstMapping) mapping = NULL;
  g_autoptr (PstPlan) plan = NULL;
  g_autoptr (GString) csv = NULL;
  g_autoptr (GError) error = NULL;
  PstProgress progress = { 0 };
  Receiver receiver = { 0 };
  guint fault_line = 0;
  Table expected;

  table_init (&expected);
  table_init (&receiver.table);
  csv = make_csv (&expected, n_rows, endpoint.escape != NULL, fault, &fault_line);
  g_assert_true (
      g_file_set_contents_full (path, csv->str, (gssize) csv->len, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  origin = pst_origin_open (pst_connectors, &endpoint, NULL, NULL);
  source = pst_origin_open_source (origin, &(PstSelection){ NULL }, FALSE, NULL, NULL);
  mapping = pst_mapping_new (pst_source_get_info (source)->schema, NULL, NULL, NULL);
  plan = make_plan (source);
  receiver.rows_per_file = plan->rows_per_file;

  pst_ring_run (
      &(PstRingJob){ source, plan, mapping, &(PstEncoder){ begin_segment }, &progress, receive, &receiver },
      NULL, &error);
  if (fault != NULL)
    {
      g_autofree char *pattern = g_strdup_printf ("*, line %u%s*", fault_line,
                                                  strstr (fault, "bad") != NULL ? ", column \"b\":" : ":");

      g_assert_nonnull (error);
      if (!g_pattern_match_simple (pattern, error->message))
        g_error ("Expected %s, and found %s", pattern, error->message);
    }
  else
    {
      g_assert_no_error (error);
      g_assert_cmpuint (progress.rows_read, ==, n_rows);
      for (guint i = 0; i < N_COLUMNS; i++)
        g_assert_cmpstr (receiver.table.columns[i]->str, ==, expected.columns[i]->str);
    }
  table_clear (&expected);
  table_clear (&receiver.table);
}

static void
test_random_plans (gconstpointer fault)
{
  g_autofree char *folder = g_dir_make_tmp ("penstock-test-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, "in.csv", NULL);

  for (guint round = 0; round < (g_test_thorough () ? 5000 : 400); round++)
    {
      run_once (path, fault);
      g_unlink (path);
    }
  g_assert_cmpuint (pst_memory_get_used (), ==, 0);
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/ring/same-rows-under-any-plan", NULL, test_random_plans);
  g_test_add_data_func ("/ring/first-malformed-row", "1,2\n", test_random_plans);
  g_test_add_data_func ("/ring/first-refused-value", "1,bad,3\n", test_random_plans);
  return g_test_run ();
}
