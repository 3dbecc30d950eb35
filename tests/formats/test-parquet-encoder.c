/* What the transfer relies on, and no reader of the finished file can see. */

#include "config.h"

#include "formats/parquet/pst-parquet.h"

#define N_BATCH_ROWS 3000

typedef struct
{
  PstSchema *schema;
  PstEncoder *encoder;
  PstSegment *segment;
  PstBatch *batch;
} Writing;

static void
writing_clear (Writing *writing)
{
  pst_segment_free (writing->segment);
  pst_encoder_free (writing->encoder);
  pst_schema_unref (writing->schema);
  pst_batch_free (writing->batch);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Writing, writing_clear)

/* The batch's values start zeroed. */
static Writing
start_writing (PstType type, gboolean is_nullable, guint n_columns)
{
  const PstFormatOptions options = { .codec = PST_CODEC_SNAPPY };
  gsize size_bytes = N_BATCH_ROWS * pst_storage_get_width (pst_type_get_storage (type));
  Writing writing = { .schema = pst_schema_new (), .batch = pst_batch_new (n_columns) };

  writing.batch->n_rows = N_BATCH_ROWS;
  for (guint i = 0; i < n_columns; i++)
    {
      pst_schema_add (writing.schema, "c", type)->is_nullable = is_nullable;
      writing.batch->columns[i].values = memset (pst_batch_alloc (writing.batch, size_bytes), 0, size_bytes);
    }
  writing.encoder = pst_parquet_encoder_new (writing.schema, &options, NULL);
  writing.segment = writing.encoder->begin_segment (writing.encoder);
  return writing;
}

static gboolean
encode (Writing *writing, guint first_column, guint n_columns, GError **error)
{
  g_autoptr (PstBatch) scratch = pst_batch_new (0);

  return writing->segment->encode (writing->segment, writing->batch, first_column, n_columns, scratch, error);
}

/* Column n has 4^n different values, at most. */
static void
fill_integers (Writing *writing, guint column, guint64 batch_number)
{
  guint64 *values = writing->batch->columns[column].values;

  for (guint64 row = 0; row < N_BATCH_ROWS; row++)
    values[row] = ((batch_number * N_BATCH_ROWS + row) * 0x9E3779B97F4A7C15) >> (62 - 2 * MIN (column, 31));
}

/* Returns the pages and the footer. */
static GBytes *
seal (Writing *writing)
{
  g_autoptr (GPtrArray) pieces = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  PstEncoded encoded = { .pieces = pieces };
  GByteArray *file = g_byte_array_new ();

  writing->segment->seal (writing->segment, &encoded);
  g_ptr_array_add (
      pieces, writing->encoder->make_footer (writing->encoder, &(PstPlacedSegment){ encoded.summary, 4 }, 1));
  for (guint i = 0; i < pieces->len; i++)
    g_byte_array_append (file, g_bytes_get_data (pieces->pdata[i], NULL),
                         g_bytes_get_size (pieces->pdata[i]));
  g_bytes_unref (encoded.summary);
  return g_byte_array_free_to_bytes (file);
}

static void
assert_refused (Writing *writing, PstErrorCode code, guint row, guint column)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (encode (writing, column, 1, &error));
  g_assert_error (error, PST_ERROR, (gint) code);
  g_assert_cmpuint (pst_error_get_place (error)->row, ==, row);
  g_assert_cmpuint (pst_error_get_place (error)->column, ==, column);
}

static void
test_null_in_required_column (void)
{
  g_auto (Writing) writing = start_writing (pst_type (PST_TYPE_INT32), FALSE, 2);
  guint64 *validity = writing.batch->columns[1].validity =
      pst_batch_alloc_validity (writing.batch, N_BATCH_ROWS);

  pst_validity_clear (validity, N_BATCH_ROWS);
  g_assert_true (encode (&writing, 0, 2, NULL));
  pst_validity_clear (validity, 2077);
  assert_refused (&writing, PST_ERROR_VALUE, 2077, 1);
}

static void
test_value_past_the_limit (void)
{
  g_auto (Writing) writing = start_writing (pst_type (PST_TYPE_BINARY), TRUE, 1);
  PstView *views = writing.batch->columns[0].values;

  for (gsize row = 0; row < N_BATCH_ROWS; row++)
    views[row] = pst_view_empty ();
  views[1500] =
      (PstView){ pst_batch_alloc (writing.batch, PST_MAX_VALUE_BYTES + 1), PST_MAX_VALUE_BYTES + 1 };
  assert_refused (&writing, PST_ERROR_LIMIT, 1500, 0);
}

static void
test_no_columns (void)
{
  g_autoptr (PstSchema) schema = pst_schema_new ();
  g_autoptr (GError) error = NULL;

  g_assert_null (pst_parquet_encoder_new (schema, &(PstFormatOptions){ 0 }, &error));
  g_assert_error (error, PST_ERROR, PST_ERROR_UNSUPPORTED);
}

static void
test_empty_segment_is_no_row_group (void)
{
  g_auto (Writing) writing = start_writing (pst_type (PST_TYPE_INT64), TRUE, 2);
  g_autoptr (GBytes) without_segment = writing.encoder->make_footer (writing.encoder, NULL, 0);
  g_autoptr (GBytes) with_segment = NULL;

  g_assert_true (writing.segment->flush (writing.segment, 0, 2, NULL));
  with_segment = seal (&writing);
  g_assert_true (g_bytes_equal (with_segment, without_segment));
}

static void
test_held_bytes (void)
{
  const guint n_columns = 12;
  g_auto (Writing) writing = start_writing (pst_type (PST_TYPE_INT64), TRUE, n_columns);
  gsize others_bytes = pst_memory_get_used ();
  gsize fixed_bytes = writing.segment->held_bytes;

  g_assert_cmpuint (fixed_bytes, <, n_columns * PST_KIB);
  for (guint number = 0; number < 40; number++)
    {
      for (guint column = 0; column < n_columns; column++)
        fill_integers (&writing, column, number);
      g_assert_true (encode (&writing, 0, n_columns, NULL));
      g_assert_cmpuint (writing.segment->held_bytes, ==, fixed_bytes + pst_memory_get_used () - others_bytes);
    }
  g_assert_true (writing.segment->flush (writing.segment, 0, n_columns, NULL));
  g_assert_cmpuint (writing.segment->held_bytes, ==, fixed_bytes + pst_memory_get_used () - others_bytes);
}

/* Left alone, each column's trial of a dictionary would hold over 100 KiB by then. */
static void
test_many_columns_of_unique_values (void)
{
  const guint n_columns = 1000;
  g_auto (Writing) writing = start_writing (pst_type (PST_TYPE_INT64), TRUE, n_columns);

  for (guint number = 0; number < 2; number++)
    {
      guint64 *values = writing.batch->columns[0].values;

      for (guint64 row = 0; row < N_BATCH_ROWS; row++)
        values[row] = (number * N_BATCH_ROWS + row) << 40;
      for (guint column = 0; column < n_columns; column++)
        writing.batch->columns[column].values = values;
      g_assert_true (encode (&writing, 0, n_columns, NULL));
    }
  g_assert_cmpuint (writing.segment->held_bytes, <, 90 * PST_MIB);
}

typedef struct
{
  Writing *writing;
  guint column;
} Lane;

static gpointer
write_lane (gpointer data)
{
  Lane *lane = data;

  for (guint number = 0; number < 30; number++)
    {
      fill_integers (lane->writing, lane->column, number);
      g_assert_true (encode (lane->writing, lane->column, 1, NULL));
    }
  g_assert_true (lane->writing->segment->flush (lane->writing->segment, lane->column, 1, NULL));
  return NULL;
}

static void
test_threads_by_column (void)
{
  Lane lanes[12];
  GThread *threads[G_N_ELEMENTS (lanes)];
  g_auto (Writing) alone = start_writing (pst_type (PST_TYPE_INT64), TRUE, G_N_ELEMENTS (lanes));
  g_auto (Writing) shared = start_writing (pst_type (PST_TYPE_INT64), TRUE, G_N_ELEMENTS (lanes));
  g_autoptr (GBytes) expected = NULL;
  g_autoptr (GBytes) found = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (lanes); i++)
    {
      lanes[i] = (Lane){ &shared, i };
      threads[i] = g_thread_new (NULL, write_lane, &lanes[i]);
    }
  for (guint i = 0; i < G_N_ELEMENTS (lanes); i++)
    {
      write_lane (&(Lane){ &alone, i });
      g_thread_join (threads[i]);
    }
  expected = seal (&alone);
  found = seal (&shared);
  g_assert_true (g_bytes_equal (found, expected));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/parquet/encoder/null-in-required-column", test_null_in_required_column);
  g_test_add_func ("/parquet/encoder/value-past-the-limit", test_value_past_the_limit);
  g_test_add_func ("/parquet/encoder/no-columns", test_no_columns);
  g_test_add_func ("/parquet/encoder/empty-segment-is-no-row-group", test_empty_segment_is_no_row_group);
  g_test_add_func ("/parquet/encoder/held-bytes", test_held_bytes);
  g_test_add_func ("/parquet/encoder/many-columns-of-unique-values", test_many_columns_of_unique_values);
  g_test_add_func ("/parquet/encoder/threads-by-column", test_threads_by_column);
  return g_test_run ();
}
