/* Random values are encoded the slow and obvious way, and have to decode to themselves.
 * The quick way of encoding has to agree. */

#include "config.h"

#include "connectors/postgresql/pst-pg-decode.h"
#include "connectors/postgresql/pst-pg-encode.h"
#include "connectors/postgresql/pst-pg-numeric.h"

#define OID_NUMERIC 1700

typedef struct
{
  PstSchema *schema;
  GArray *columns;
  GByteArray *data;
  GArray *bounds;
} Stream;

static void
stream_clear (Stream *stream)
{
  pst_schema_unref (stream->schema);
  g_array_unref (stream->columns);
  g_byte_array_unref (stream->data);
  g_array_unref (stream->bounds);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stream, stream_clear)

static Stream
stream_make (void)
{
  return (Stream){ pst_schema_new (), g_array_new (FALSE, FALSE, sizeof (PstPgColumn)), g_byte_array_new (),
                   g_array_new (FALSE, FALSE, sizeof (guint32)) };
}

static void
add_column (Stream *stream, guint32 oid, gint32 modifier)
{
  PstPgColumn column =
      pst_pg_type_map (&(PstPgBaseType){ oid, modifier }, &(PstPgTypeOptions){ .money_scale = 2 },
                       pst_schema_add (stream->schema, "c", pst_type (PST_TYPE_TEXT)));

  stream->schema->fields[stream->schema->n_fields - 1].source_type = g_strdup ("its type");

  g_array_append_val (stream->columns, column);
}

static void
put (GByteArray *data, gint64 value, guint n_bytes)
{
  guint64 swapped = GUINT64_TO_BE ((guint64) value);

  g_byte_array_append (data, (guint8 *) &swapped + 8 - n_bytes, n_bytes);
}

static void
start_row (Stream *stream)
{
  g_array_append_val (stream->bounds, stream->data->len);
  put (stream->data, stream->schema->n_fields, 2);
}

static void
put_integer (Stream *stream, gint64 value, guint n_bytes)
{
  put (stream->data, n_bytes, 4);
  put (stream->data, value, n_bytes);
}

/* @text is like -12.50. */
static void
put_numeric (Stream *stream, const char *text)
{
  g_auto (GStrv) halves = g_strsplit (text + (*text == '-'), ".", 2);
  gsize scale = halves[1] != NULL ? strlen (halves[1]) : 0;
  g_autofree char *padded =
      g_strconcat (&"000"[(strlen (halves[0]) + 3) % 4], halves[0], scale > 0 ? halves[1] : "", "000", NULL);
  gint weight = ((gint) strlen (halves[0]) + 3) / 4 - 1;
  gsize first = 0;
  gsize end = strlen (padded) / 4;

  for (; first < end && strncmp (padded + 4 * first, "0000", 4) == 0; first++)
    weight--;
  while (first < end && strncmp (padded + 4 * end - 4, "0000", 4) == 0)
    end--;
  put (stream->data, 8 + 2 * (gint64) (end - first), 4);
  put (stream->data, (gint64) (end - first), 2);
  put (stream->data, first < end ? weight : 0, 2);
  put (stream->data, *text == '-' ? PST_PG_NUMERIC_NEGATIVE : 0, 2);
  put (stream->data, (gint64) scale, 2);
  for (const char *at = padded + 4 * first; at < padded + 4 * end; at += 4)
    put (stream->data, (at[0] - '0') * 1000 + (at[1] - '0') * 100 + (at[2] - '0') * 10 + at[3] - '0', 2);
}

/* Works on a copy with nothing but the promised padding, so that a sanitizer sees any stray read. */
static PstBatch *
decode (const Stream *stream, gsize max_printed_bytes, GError **error)
{
  g_autoptr (PstBatch) batch = pst_batch_new (stream->schema->n_fields);
  g_autoptr (PstBuffer) buffer = pst_buffer_new (stream->data->len);
  g_autoptr (GArray) bounds = g_array_copy (stream->bounds);
  PstPgRows rows = { .data = buffer->data + buffer->capacity - stream->data->len, .n_rows = bounds->len };

  memcpy ((guint8 *) rows.data, stream->data->data, stream->data->len);
  g_array_append_val (bounds, stream->data->len);
  rows.bounds = (guint32 *) bounds->data;
  pst_batch_hold (batch, buffer);
  if (!pst_pg_decode (stream->schema, (PstPgColumn *) stream->columns->data, &rows, max_printed_bytes, batch,
                      error) ||
      !pst_batch_check_flaws (batch, batch->n_rows, error))
    return NULL;
  return g_steal_pointer (&batch);
}

/* Runs of zeros and nines are where the format and its carries have their edges. */
static char *
make_number (GRand *random, guint n_whole, guint n_decimals)
{
  GString *text = g_string_new (n_whole == 0 ? "0" : "");
  const char *const alphabets[] = { "0123456789", "0000000001", "9999999999", "0000099999" };
  const char *alphabet = alphabets[g_rand_int_range (random, 0, G_N_ELEMENTS (alphabets))];

  for (guint i = 0; i < n_whole + n_decimals; i++)
    {
      char digit = alphabet[g_rand_int_range (random, 0, 10)];

      g_string_append (text, i == n_whole ? "." : "");
      g_string_append_c (text, i == 0 && n_whole > 0 && digit == '0' ? '1' : digit);
    }
  if (g_rand_boolean (random) && strpbrk (text->str, "123456789") != NULL)
    g_string_prepend_c (text, '-');
  return g_string_free (text, FALSE);
}

/* The reference: FALSE unless decimal(@precision,@scale) holds @text exactly. */
static gboolean
scale_text (const char *text, guint precision, guint scale, PstInt128 *value)
{
  g_auto (GStrv) halves = g_strsplit (text + (*text == '-'), ".", 2);
  const char *fraction = halves[1] != NULL ? halves[1] : "";

  if (!g_str_equal (halves[0], "0") && strlen (halves[0]) > precision - scale)
    return FALSE;
  *value = 0;
  for (const char *at = halves[0]; *at != '\0'; at++)
    *value = *value * 10 + (*at - '0');
  for (guint i = 0; i < scale; i++)
    *value = *value * 10 + (*fraction != '\0' ? *fraction++ - '0' : 0);
  *value *= *text == '-' ? -1 : 1;
  return strpbrk (fraction, "123456789") == NULL;
}

static void
test_numerics (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint n_refused = 0;

  for (guint round = 0; round < 40000; round++)
    {
      gint32 precision = g_rand_int_range (random, 1, round % 2 == 0 ? 39 : 19);
      gint32 scale = g_rand_int_range (random, 0, precision + 1);
      g_autofree char *text = make_number (random, g_rand_int_range (random, 0, precision - scale + 2),
                                           g_rand_int_range (random, 0, scale + (round % 8 == 0 ? 7 : 1)));
      g_auto (Stream) stream = stream_make ();
      g_autoptr (PstBatch) batch = NULL;
      g_autoptr (GError) error = NULL;
      PstInt128 expected;
      PstView printed;

      add_column (&stream, OID_NUMERIC, -1);
      add_column (&stream, OID_NUMERIC, (precision << 16 | scale) + 4);
      start_row (&stream);
      put_numeric (&stream, text);
      put_numeric (&stream, text);
      batch = decode (&stream, G_MAXSIZE, &error);
      if (!scale_text (text, precision, scale, &expected))
        {
          g_assert_error (error, PST_ERROR, PST_ERROR_VALUE);
          g_assert_cmpuint (pst_error_get_place (error)->column, ==, 1);
          n_refused++;
          continue;
        }
      g_assert_no_error (error);
      printed = *(PstView *) batch->columns[0].values;
      g_assert_cmpmem (printed.data, printed.length, text, strlen (text));
      g_assert_true (memcmp (batch->columns[1].values, &expected,
                             precision <= 9    ? 4
                             : precision <= 18 ? 8
                                               : 16) == 0);
    }
  g_assert_cmpuint (n_refused, >, 1000);
}

static void
test_huge_numerics_end_a_batch_early (void)
{
  g_autofree char *zeros = g_strnfill (100000, '0');
  g_autofree char *text = g_strconcat ("1", zeros, NULL);
  g_auto (Stream) stream = stream_make ();
  g_autoptr (PstBatch) batch = NULL;

  add_column (&stream, OID_NUMERIC, -1);
  for (guint row = 0; row < 200; row++)
    {
      start_row (&stream);
      put_numeric (&stream, text);
    }
  batch = decode (&stream, PST_MIB, NULL);
  g_assert_cmpuint (batch->n_rows, ==, 64);
  g_assert_cmpuint (batch->size_bytes, ==, 64 * (sizeof (PstView) + strlen (text)));
}

/* Rows of smallint, text, bigint and numeric(12,2), all made from one number and some NULL. */
static Stream
make_mixed_rows (const gint64 *numbers, guint n_rows)
{
  Stream stream = stream_make ();

  add_column (&stream, 21, -1);
  add_column (&stream, 25, -1);
  add_column (&stream, 20, -1);
  add_column (&stream, OID_NUMERIC, (12 << 16 | 2) + 4);
  for (guint row = 0; row < n_rows; row++)
    {
      g_autofree char *text = g_strdup_printf ("%u", (guint32) numbers[row]);

      start_row (&stream);
      for (guint column = 0; column < 4; column++)
        if (numbers[row] % (column + 2) == 0)
          put (stream.data, -1, 4);
        else if (column == 1)
          {
            put (stream.data, (gint64) strlen (text), 4);
            g_byte_array_append (stream.data, (guint8 *) text, strlen (text));
          }
        else if (column == 3)
          put_numeric (&stream, text);
        else
          put_integer (&stream, numbers[row], column == 0 ? 2 : 8);
    }
  return stream;
}

static void
test_rows (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  gint64 numbers[200];

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    numbers[i] = (gint64) (g_rand_int (random) * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15));
  for (guint n_rows = 1; n_rows <= G_N_ELEMENTS (numbers); n_rows++)
    {
      g_auto (Stream) stream = make_mixed_rows (numbers, n_rows);
      g_autoptr (PstBatch) batch = decode (&stream, G_MAXSIZE, NULL);

      g_assert_cmpuint (batch->n_rows, ==, n_rows);
      for (guint row = 0; row < n_rows; row++)
        {
          gint64 number = numbers[row];
          g_autofree char *text = g_strdup_printf ("%u", (guint32) number);
          PstView view = ((PstView *) batch->columns[1].values)[row];

          for (guint column = 0; column < 4; column++)
            g_assert_cmpint (pst_column_is_valid (&batch->columns[column], row), ==,
                             number % (column + 2) != 0);
          g_assert_cmpint (((gint32 *) batch->columns[0].values)[row], ==,
                           number % 2 != 0 ? (gint16) number : 0);
          g_assert_cmpmem (view.data, view.length, text, (number % 3 != 0 ? strlen (text) : 0));
          g_assert_cmpint (((gint64 *) batch->columns[2].values)[row], ==, number % 4 != 0 ? number : 0);
          g_assert_cmpint (((gint64 *) batch->columns[3].values)[row], ==,
                           number % 5 != 0 ? (gint64) (guint32) number * 100 : 0);
        }
    }
}

static void
test_damaged_rows (void)
{
  static const gint64 numbers[] = { 7, 60, 1234567891, 9, 77 };
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_auto (Stream) stream = make_mixed_rows (numbers, G_N_ELEMENTS (numbers));
  gsize row_bytes = g_array_index (stream.bounds, guint32, 1);
  guint n_refused = 0;

  for (guint round = 0; round < 20000; round++)
    {
      guint8 *byte = &stream.data->data[g_rand_int_range (random, 0, (gint32) stream.data->len)];
      guint8 flip = g_rand_int_range (random, 1, 256);
      g_autoptr (GError) error = NULL;
      g_autoptr (PstBatch) batch = NULL;

      *byte ^= flip;
      batch = decode (&stream, G_MAXSIZE, &error);
      g_assert_true ((batch == NULL) == (error != NULL));
      n_refused += batch == NULL;
      *byte ^= flip;
    }
  g_assert_cmpuint (n_refused, >, 10000);

  for (gsize length = 0; length < row_bytes; length++)
    g_assert_cmpuint (pst_pg_measure_row (stream.data->data, length), >, length);
  g_assert_cmpuint (pst_pg_measure_row (stream.data->data, row_bytes), ==, row_bytes);
}

static void
test_timestamp_limits (void)
{
  const gint64 epoch = G_GINT64_CONSTANT (946684800000000);
  const gint64 sent[] = { G_MININT64, G_MAXINT64, 0, G_MAXINT64 - epoch - 1 };
  const gint64 expected[] = { -PST_TIMESTAMP_INFINITY, PST_TIMESTAMP_INFINITY, epoch, G_MAXINT64 - 1 };
  g_auto (Stream) stream = stream_make ();
  g_autoptr (PstBatch) batch = NULL;
  g_autoptr (GError) error = NULL;

  add_column (&stream, 1114, -1);
  for (gsize i = 0; i < G_N_ELEMENTS (sent); i++)
    {
      start_row (&stream);
      put_integer (&stream, sent[i], 8);
    }
  batch = decode (&stream, 0, NULL);
  g_assert_true (memcmp (batch->columns[0].values, expected, sizeof expected) == 0);

  /* This finite one would turn into infinity. */
  start_row (&stream);
  put_integer (&stream, G_MAXINT64 - epoch, 8);
  g_assert_null (decode (&stream, 0, &error));
  g_assert_cmpuint (pst_error_get_place (error)->row, ==, 4);
}

/* Replaces the stream's bytes with the encoder's for @batch. */
static void
encode (Stream *stream, const PstBatch *batch)
{
  g_autoptr (PstPgEncoder) encoder =
      pst_pg_encoder_new (stream->schema, (PstPgColumn *) stream->columns->data);
  g_autoptr (PstBuffer) buffer = NULL;
  gsize length = 0;

  g_assert_true (pst_pg_encoder_start (encoder, batch, NULL));
  while (pst_pg_encoder_take (encoder, &buffer, &length))
    continue;
  g_byte_array_append (g_byte_array_set_size (stream->data, 0), buffer->data, length);
  g_array_set_size (stream->bounds, 0);
  for (guint32 at = 0; at < length && !pst_pg_encoder_is_text (encoder);
       at += pst_pg_measure_row (buffer->data + at, length - at))
    g_array_append_val (stream->bounds, at);
}

static const struct
{
  guint32 oid;
  guint width; /* 0 if it varies */
} plain_types[] = { { 16, 1 },   { 21, 2 },    { 23, 4 },    { 701, 8 }, { 790, 8 }, { 1082, 4 },
                    { 1114, 8 }, { 1186, 16 }, { 2950, 16 }, { 17, 0 },  { 25, 0 },  { 3802, 0 } };

static void
put_random_value (Stream *stream, GRand *random, guint32 oid, guint width)
{
  gboolean is_moment = oid == 1082 || oid == 1114;
  guint length =
      width != 0 ? width : (guint) g_rand_int_range (random, oid == 3802, g_rand_boolean (random) ? 9 : 300);

  if (is_moment && g_rand_int_range (random, 0, 9) == 0)
    {
      put_integer (stream, (width == 4 ? G_MAXINT32 : G_MAXINT64) ^ -(gint64) g_rand_boolean (random), width);
      return;
    }
  put (stream->data, length, 4);
  for (guint i = 0; i < length; i++)
    if (i == 0 && (oid == 16 || oid == 3802 || is_moment))
      put (stream->data, oid == 3802 ? 1 : g_rand_boolean (random) * (is_moment ? 0xFF : 1), 1);
    else
      put (stream->data, g_rand_int_range (random, 0, oid == 25 || oid == 3802 ? 128 : 256), 1);
}

static void
test_encoding_restores_the_bytes (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);

  for (guint round = 0; round < 150; round++)
    {
      g_auto (Stream) stream = stream_make ();
      guint n_columns = g_rand_int_range (random, 1, 9);
      g_autoptr (GBytes) expected = NULL;
      g_autoptr (PstBatch) batch = NULL;
      guint kinds[8];

      for (guint i = 0; i < n_columns; i++)
        {
          kinds[i] = g_rand_int_range (random, 0, G_N_ELEMENTS (plain_types));
          add_column (&stream, plain_types[kinds[i]].oid, -1);
        }
      for (gint n_left = g_rand_int_range (random, 1, 300); n_left > 0; n_left--)
        {
          start_row (&stream);
          for (guint i = 0; i < n_columns; i++)
            if (i % 2 == round % 2 && g_rand_boolean (random))
              put (stream.data, -1, 4);
            else
              put_random_value (&stream, random, plain_types[kinds[i]].oid, plain_types[kinds[i]].width);
        }
      batch = decode (&stream, G_MAXSIZE, NULL);
      expected = g_bytes_new (stream.data->data, stream.data->len);
      encode (&stream, batch);
      g_assert_cmpmem (stream.data->data, stream.data->len, g_bytes_get_data (expected, NULL),
                       g_bytes_get_size (expected));
    }
}

/* Their bytes may differ in zeros at either end. */
static void
test_encoding_keeps_decimals (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);

  for (guint round = 0; round < 3000; round++)
    {
      gint32 precision = g_rand_int_range (random, 1, round % 2 == 0 ? 39 : 19);
      gint32 scale = g_rand_int_range (random, 0, precision + 1);
      gint32 max_whole = g_rand_int_range (random, 0, precision - scale + 1);
      g_auto (Stream) stream = stream_make ();
      g_autoptr (PstBatch) before = NULL;
      g_autoptr (PstBatch) after = NULL;
      gsize size_bytes;

      add_column (&stream, OID_NUMERIC, (precision << 16 | scale) + 4);
      for (guint row = 0; row < 6; row++)
        {
          g_autofree char *text = make_number (random, g_rand_int_range (random, 0, max_whole + 1), scale);

          start_row (&stream);
          put_numeric (&stream, text);
        }
      before = decode (&stream, G_MAXSIZE, NULL);
      encode (&stream, before);
      after = decode (&stream, G_MAXSIZE, NULL);
      size_bytes = 6 * pst_storage_get_width (pst_type_get_storage (stream.schema->fields[0].type));
      g_assert_nonnull (after);
      g_assert_true (memcmp (before->columns[0].values, after->columns[0].values, size_bytes) == 0);
    }
}

/* Checks that @spelling parses to the bytes of @plain, or is refused if that is NULL. */
static void
assert_parses (const char *spelling, gint32 kept_scale, const char *plain)
{
  g_autofree guint8 *parsed = g_malloc (pst_pg_numeric_get_max_size (strlen (spelling)));
  gsize size =
      pst_pg_numeric_parse ((PstView){ (const guint8 *) spelling, strlen (spelling) }, kept_scale, parsed);
  g_auto (Stream) stream = stream_make ();

  if (plain == NULL)
    {
      g_assert_cmpuint (size, ==, 0);
      return;
    }
  put_numeric (&stream, plain);
  g_assert_cmpmem (parsed, size, stream.data->data + 4, stream.data->len - 4);
}

static void
test_parsing_numerics (void)
{
  static const char *const cases[][2] = {
    { " +007.50 ", "7.50" },
    { ".5", "0.5" },
    { "5.", "5" },
    { "-0.00", "0.00" },
    { "1.5E3", "1500" },
    { "15e-5", "0.00015" },
    { "" },
    { "." },
    { "-" },
    { "1e" },
    { "1e+" },
    { "1,5" },
    { "1.2.3" },
    { "-NaN" },
    { "1e131072" },
    { "1e-16384" },
    { "1e99999999999999999999" },
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (6);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_parses (cases[i][0], G_MAXINT32, cases[i][1]);
  assert_parses ("1.2300", 2, "1.23");
  assert_parses ("1.231", 2, NULL);
  assert_parses ("1200.0", -2, "1200");
  assert_parses ("1210", -2, NULL);

  for (guint round = 0; round < 20000; round++)
    {
      guint n_decimals = g_rand_int_range (random, 0, 45);
      g_autofree char *text = make_number (random, g_rand_int_range (random, 0, 45), n_decimals);
      g_autoptr (GString) shifted = g_string_new (text);

      assert_parses (text, G_MAXINT32, text);
      g_string_replace (shifted, ".", "", 1);
      g_string_append_printf (shifted, "e-%u", n_decimals);
      assert_parses (shifted->str, G_MAXINT32, text);
    }
}

static void
test_encoding_text (void)
{
  static const char *const spellings[][2] = {
    { "\\", "\\\\" }, { "\t", "\\t" }, { "\n", "\\n" },
    { "\r", "\\r" },  { ".", "." },    { "N", "N" },
    { "\v", "\v" },   { "é", "é" },    { "0123456789abcde", "0123456789abcde" }
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autoptr (GString) expected = g_string_new (NULL);
  g_auto (Stream) stream = stream_make ();
  g_autoptr (PstBatch) batch = NULL;

  add_column (&stream, 1009 /* text[] */, -1);
  add_column (&stream, 25, -1);
  for (guint cell = 0; cell < 6000; cell++)
    {
      gint n_pieces = g_rand_int_range (random, -1, 9);
      g_autoptr (GString) value = g_string_new (NULL);

      if (cell % 2 == 0)
        start_row (&stream);
      for (gint i = 0; i < n_pieces; i++)
        {
          const char *const *piece = spellings[g_rand_int_range (random, 0, G_N_ELEMENTS (spellings))];

          g_string_append (value, piece[0]);
          g_string_append (expected, piece[1]);
        }
      put (stream.data, n_pieces < 0 ? -1 : (gint64) value->len, 4);
      g_byte_array_append (stream.data, (guint8 *) value->str, value->len);
      g_string_append_printf (expected, "%s%c", n_pieces < 0 ? "\\N" : "", cell % 2 == 0 ? '\t' : '\n');
    }
  batch = decode (&stream, G_MAXSIZE, NULL);
  encode (&stream, batch);
  g_assert_cmpmem (stream.data->data, stream.data->len, expected->str, expected->len);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/postgresql/wire/numerics", test_numerics);
  g_test_add_func ("/postgresql/wire/huge-numerics", test_huge_numerics_end_a_batch_early);
  g_test_add_func ("/postgresql/wire/rows", test_rows);
  g_test_add_func ("/postgresql/wire/damaged-rows", test_damaged_rows);
  g_test_add_func ("/postgresql/wire/timestamp-limits", test_timestamp_limits);
  g_test_add_func ("/postgresql/wire/encoding-restores-the-bytes", test_encoding_restores_the_bytes);
  g_test_add_func ("/postgresql/wire/encoding-keeps-decimals", test_encoding_keeps_decimals);
  g_test_add_func ("/postgresql/wire/parsing-numerics", test_parsing_numerics);
  g_test_add_func ("/postgresql/wire/encoding-text", test_encoding_text);
  return g_test_run ();
}
