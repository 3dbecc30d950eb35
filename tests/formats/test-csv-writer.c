#include "config.h"

#include "core/pst-isa.h"
#include "core/pst-print.h"
#include "formats/csv/pst-csv.h"

#define BOM "\xEF\xBB\xBF"
#define N_ENTRIES 40

static PstIsa best_isa;

static void
append_bytes (GString *text, GBytes *bytes)
{
  if (g_bytes_get_size (bytes) > 0)
    g_string_append_len (text, g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes));
}

static gboolean
append_segment (GString *text, PstEncoder *encoder, const PstBatch *batch, GError **error)
{
  g_autoptr (PstSegment) segment = encoder->begin_segment (encoder);
  g_autoptr (GPtrArray) pieces = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  g_autoptr (PstBatch) scratch = pst_batch_new (0);

  if (!segment->encode (segment, batch, 0, batch->n_columns, scratch, error))
    return FALSE;
  segment->seal (segment, &(PstEncoded){ .pieces = pieces });
  for (guint i = 0; i < pieces->len; i++)
    append_bytes (text, pieces->pdata[i]);
  return TRUE;
}

static void
append_naively (GString *line, const PstCsvDialect *dialect, PstView view, gboolean may_start_file)
{
  g_autofree char *text = g_strndup ((const char *) view.data, view.length);
  const char delimiters[] = { '\r', '\n', dialect->separator, dialect->escape, dialect->quote, 0 };
  const char escapables[] = { dialect->escape, dialect->quote, 0 };
  gboolean hides_bom = may_start_file && g_str_has_prefix (text, BOM);
  gboolean is_quoted =
      dialect->quote != 0 && (strpbrk (text, delimiters) != NULL || *text == '\0' || hides_bom ||
                              g_str_equal (text, dialect->null_text) || g_str_equal (text, "\\."));

  g_string_append_len (line, &dialect->quote, is_quoted);
  g_string_append_len (line, &dialect->escape, hides_bom && !is_quoted);
  for (const char *at = text; *at != '\0'; at++)
    {
      g_string_append_len (line, &dialect->escape, strchr (is_quoted ? escapables : delimiters, *at) != NULL);
      g_string_append_c (line, *at);
    }
  g_string_append_len (line, &dialect->quote, is_quoted);
}

static PstView
make_text (GRand *rand, PstBatch *batch, guint max_pieces)
{
  static const char *const pieces[] = { ",", "\"", "\n", "\r", "\\", "\\.",    "NULL",
                                        BOM, "'",  "\t", " ",  "é",  "\"\"\"", "7" };
  g_autoptr (GString) text = g_string_new (NULL);
  guint rarity = 1 + g_rand_int (rand) % 8;

  for (guint n = g_rand_int (rand) % max_pieces; n > 0; n--)
    g_string_append (text, g_rand_int (rand) % rarity == 0 ? pieces[g_rand_int (rand) % G_N_ELEMENTS (pieces)]
                                                           : "ab");
  return (PstView){ memcpy (pst_batch_alloc (batch, text->len), text->str, text->len), text->len };
}

static void
fill_values (GRand *rand, PstBatch *batch, PstType type, gpointer values, gsize n_values, guint max_pieces)
{
  PstStorage storage = pst_type_get_storage (type);

  for (gsize i = 0; i < n_values; i++)
    if (storage == PST_STORAGE_VIEW)
      ((PstView *) values)[i] = make_text (rand, batch, max_pieces);
    else if (storage == PST_STORAGE_32)
      ((gint32 *) values)[i] = (gint32) g_rand_int (rand) >> (3 + g_rand_int (rand) % 29);
    else
      ((guint64 *) values)[i] = (guint64) g_rand_int (rand) << 32 >> g_rand_int (rand) % 64;
}

static PstBatch *
make_batch (GRand *rand, const PstSchema *schema, gsize n_rows)
{
  PstBatch *batch = pst_batch_new (schema->n_fields);

  batch->n_rows = n_rows;
  for (guint i = 0; i < schema->n_fields; i++)
    {
      PstType type = schema->fields[i].type;
      PstColumn *column = &batch->columns[i];
      guint max_pieces = 2U << g_rand_int (rand) % 8;
      g_autoptr (PstDictionary) dictionary = pst_dictionary_new (N_ENTRIES, sizeof (PstView), NULL);
      guint32 *indices = pst_batch_alloc (batch, n_rows * sizeof (guint32));

      fill_values (rand, batch, type, dictionary->values, N_ENTRIES, max_pieces);
      pst_batch_hold_dictionary (batch, dictionary);
      *column = (PstColumn){ indices, g_rand_boolean (rand) ? pst_batch_alloc_validity (batch, n_rows) : NULL,
                             dictionary };
      for (gsize row = 0; row < n_rows; row++)
        {
          indices[row] = g_rand_int (rand) % N_ENTRIES;
          if (column->validity != NULL && indices[row] == 0)
            pst_validity_clear (column->validity, row);
        }
      if (g_rand_boolean (rand))
        *column = pst_column_flatten (column, pst_type_get_storage (type), n_rows, batch);
    }
  return batch;
}

static void
append_batch_naively (GString *text, const PstCsvDialect *dialect, const PstSchema *schema, PstBatch *batch)
{
  g_autofree PstColumn *printed = g_new (PstColumn, batch->n_columns);

  for (guint i = 0; i < batch->n_columns; i++)
    printed[i] = pst_print_column (schema->fields[i].type, &batch->columns[i], batch->n_rows, batch);
  for (gsize row = 0; row < batch->n_rows; row++)
    for (guint i = 0; i < batch->n_columns; i++)
      {
        if (pst_column_is_valid (&printed[i], row))
          append_naively (text, dialect, ((const PstView *) printed[i].values)[row], i == 0);
        else
          g_string_append (text, dialect->null_text);
        g_string_append_c (text, i + 1 < batch->n_columns ? dialect->separator : '\n');
      }
}

static PstSchema *
make_schema (guint n_columns)
{
  static const PstType types[] = {
    { PST_TYPE_TEXT },    { PST_TYPE_INT32 },         { PST_TYPE_TEXT },
    { PST_TYPE_FLOAT64 }, { PST_TYPE_DATE },          { PST_TYPE_JSON },
    { PST_TYPE_BINARY },  { PST_TYPE_DECIMAL, 9, 2 }, { PST_TYPE_TIMESTAMP_TZ, 0, PST_UNIT_MICRO },
  };
  PstSchema *schema = pst_schema_new ();

  for (guint i = 0; i < n_columns; i++)
    pst_schema_add (schema, "name", types[i % G_N_ELEMENTS (types)]);
  return schema;
}

static void
test_against_naive_writer (void)
{
  static const PstCsvDialect dialects[] = {
    { ',', '"', '"', .null_text = "" },
    { ',', '"', '\\', .null_text = "NULL" },
    { '\t', '\'', '\'', .null_text = "\\N" },
    { '.', '"', '"', .null_text = "" },
    { '-', '"', '"', .null_text = "0" },
    { ' ', '"', '"', .null_text = "" },
    { ':', '"', '"', .null_text = "-1" },
    { '\t', 0, '\\', .null_text = "\\N" },
    { '-', 0, '\\', .null_text = "\\N" },
    { '|', '1', '1', .null_text = "a null text that is much longer than any number, date or vector is" },
  };

  for (pst_isa = PST_ISA_BASELINE; pst_isa <= best_isa; pst_isa++)
    for (guint round = 0; round < 150; round++)
      {
        const PstFormatOptions options = { .csv = dialects[round % G_N_ELEMENTS (dialects)] };
        g_autoptr (GRand) rand = g_rand_new_with_seed (round);
        g_autoptr (PstSchema) schema = make_schema (1 + round % 19);
        g_autoptr (PstEncoder) encoder = pst_csv_encoder_new (schema, &options, NULL);
        g_autoptr (PstBatch) batch = make_batch (rand, schema, 1 + round * 32 % 200);
        g_autoptr (GString) expected = g_string_new (NULL);
        g_autoptr (GString) found = g_string_new (NULL);

        /* The second time finds the dictionaries' entries ready. */
        for (guint i = 0; i < 2; i++)
          {
            append_batch_naively (expected, &options.csv, schema, batch);
            g_assert_true (append_segment (found, encoder, batch, NULL));
          }
        g_assert_cmpstr (found->str, ==, expected->str);
      }
  pst_isa = best_isa;
}

typedef struct
{
  PstEncoder *encoder;
  GPtrArray *batches;
  GPtrArray *texts;
} Shared;

static gpointer
encode_all (gpointer data)
{
  const Shared *shared = data;

  for (guint i = 0; i < 3 * shared->batches->len; i++)
    {
      g_autoptr (GString) found = g_string_new (NULL);

      g_assert_true (append_segment (found, shared->encoder, shared->batches->pdata[i / 3], NULL));
      g_assert_cmpstr (found->str, ==, shared->texts->pdata[i / 3]);
    }
  return NULL;
}

static void
test_threads_share_dictionaries (void)
{
  const PstFormatOptions options = { .csv = { ',', '"', '"', .null_text = "" } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (5);
  g_autoptr (PstSchema) schema = make_schema (9);
  g_autoptr (PstEncoder) encoder = pst_csv_encoder_new (schema, &options, NULL);
  g_autoptr (GPtrArray) batches = g_ptr_array_new_with_free_func ((GDestroyNotify) pst_batch_free);
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);
  Shared shared = { encoder, batches, texts };
  GThread *threads[4];

  for (guint i = 0; i < 60; i++)
    {
      GString *text = g_string_new (NULL);

      g_ptr_array_add (batches, make_batch (rand, schema, 100));
      append_batch_naively (text, &options.csv, schema, batches->pdata[i]);
      g_ptr_array_add (texts, g_string_free (text, FALSE));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new (NULL, encode_all, &shared);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
}

/* Writes a header and two segments of one text column, in which only row 70 is not "x". */
static GString *
write_text (PstCsvDialect dialect, const char *name, const char *text, GError **error)
{
  const PstFormatOptions options = { .csv = dialect };
  g_autoptr (PstSchema) schema = pst_schema_new ();
  g_autoptr (PstBatch) batch = pst_batch_new (1);
  g_autoptr (GString) file = g_string_new (NULL);
  g_autoptr (PstEncoder) encoder = NULL;
  PstView views[72];

  pst_schema_add (schema, name, pst_type (PST_TYPE_TEXT));
  encoder = pst_csv_encoder_new (schema, &options, error);
  if (encoder == NULL)
    return NULL;
  for (; batch->n_rows < G_N_ELEMENTS (views); batch->n_rows++)
    {
      const char *value = batch->n_rows == 70 ? text : "x";

      views[batch->n_rows] =
          (PstView){ memcpy (pst_batch_alloc (batch, strlen (value)), value, strlen (value)),
                     strlen (value) };
    }
  batch->columns[0].values = views;
  append_bytes (file, encoder->header);
  for (guint i = 0; i < 2; i++)
    if (!append_segment (file, encoder, batch, error))
      return NULL;
  return g_steal_pointer (&file);
}

static void
test_refusals (void)
{
  static const struct
  {
    PstCsvDialect dialect;
    const char *name;
    const char *text;
    PstErrorCode code;
    guint row;
    const char *message;
  } cases[] = {
    { { ',', 0, 0, TRUE, "" }, "a", "1,5", PST_ERROR_VALUE, 70, "\"1,5\" holds the separator" },
    { { ',', 0, 0, TRUE, "" }, "a", "a\rb", PST_ERROR_VALUE, 70, "a line break" },
    { { ',', 0, 0, TRUE, "" }, "a,b", "", PST_ERROR_VALUE, PST_NOWHERE, "column names" },
    { { ',', '"', 0, TRUE, "" }, "a", "5\" disk", PST_ERROR_VALUE, 70, "needs an escape" },
    { { ',', '"', '"', TRUE, "", "ISO-8859-1" }, "a", "é5 €", PST_ERROR_VALUE, 70, "U+20AC" },
    { { ',', '"', '"', TRUE, "", "ISO-8859-1" }, "€", "", PST_ERROR_VALUE, PST_NOWHERE, "U+20AC" },
    { { ',', '"', '"', TRUE, "", "ASCII//TRANSLIT" }, "a", "€", PST_ERROR_VALUE, 70, "U+20AC" },
    /* iconv writes a backslash for it, and reports nothing. */
    { { ',', '"', '"', TRUE, "", "EUC-JP" }, "a", "¥5", PST_ERROR_VALUE, 70, "U+00A5" },
    { { ',', '"', '"', TRUE, "", "no-such" }, "a", "", PST_ERROR_USAGE, PST_NOWHERE, "Unknown encoding" },
    { { ',', '"', '"', TRUE, "n,a" }, "a", "", PST_ERROR_USAGE, PST_NOWHERE, "null text" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (write_text (cases[i].dialect, cases[i].name, cases[i].text, &error));
      g_assert_error (error, PST_ERROR, (gint) cases[i].code);
      g_assert_cmpuint (pst_error_get_place (error)->row, ==, cases[i].row);
      g_assert_nonnull (strstr (error->message, cases[i].message));
    }
}

static void
test_encodings (void)
{
  static const char *const encodings[] = { "UTF-16", "UTF-16BE", "UTF-32", "GB18030" };
  PstCsvDialect dialect = PST_CSV_DIALECT_RFC_4180;
  g_autoptr (GString) utf8 = write_text (dialect, BOM "id", "größe 🚰", NULL);

  g_assert_true (g_str_has_prefix (utf8->str, "\"" BOM "id\"\nx\n"));
  for (gsize i = 0; i < G_N_ELEMENTS (encodings); i++)
    {
      g_autoptr (GString) found = NULL;
      gsize length;
      g_autofree char *expected = g_convert (utf8->str, -1, encodings[i], "UTF-8", NULL, &length, NULL);

      dialect.encoding = encodings[i];
      found = write_text (dialect, BOM "id", "größe 🚰", NULL);
      g_assert_cmpmem (found->str, found->len, expected, length);
    }
}

static void
test_warns_of_value_like_null (void)
{
  g_autoptr (GString) file = NULL;

  g_test_expect_message (G_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, "*column \"a\" is written just like NULL*");
  file = write_text ((PstCsvDialect){ '\t', 0, '\\', TRUE, "" }, "a", "", NULL);
  g_test_assert_expected_messages ();
  g_assert_nonnull (strstr (file->str, "x\n\nx\n"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  best_isa = pst_isa;
  g_test_add_func ("/csv-writer/against-naive-writer", test_against_naive_writer);
  g_test_add_func ("/csv-writer/threads-share-dictionaries", test_threads_share_dictionaries);
  g_test_add_func ("/csv-writer/refusals", test_refusals);
  g_test_add_func ("/csv-writer/encodings", test_encodings);
  g_test_add_func ("/csv-writer/warns-of-value-like-null", test_warns_of_value_like_null);
  return g_test_run ();
}
