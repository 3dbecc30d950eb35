#include "config.h"

#include "connectors/mysql/pst-my-decode.h"
#include "core/pst-error.h"
#include "core/pst-print.h"

#define N_ROWS 70

static const struct
{
  enum enum_field_types sent;
  const char *type;
  const char *bytes;
  gsize length;
} samples[] = {
#define SAMPLE(sent, type, bytes) \
  { \
    MYSQL_TYPE_##sent, type, bytes, sizeof (bytes) - 1 \
  }
  SAMPLE (TINY, "int64", "\xFD"),
  SAMPLE (SHORT, "int16", "\1\2"),
  SAMPLE (DOUBLE, "float64", "\0\0\0\0\0\0\xF0\x3F"),
  SAMPLE (VAR_STRING, "text", "\xFC\2\0hi"),
  SAMPLE (NEWDECIMAL, "decimal(5,2)", "\4-1.5"),
  SAMPLE (BIT, "uint64", "\2\1\2"),
  SAMPLE (DATE, "date", "\4\xB2\7\1\2"),
  SAMPLE (DATETIME, "text", "\7\xB2\7\1\0\1\2\3"),
  SAMPLE (TIMESTAMP, "timestamptz", "\4\xB2\7\1\2"),
  SAMPLE (TIME, "text", "\14\1\42\0\0\0\26\73\73\x20\xA1\7\0"),
  SAMPLE (TIME, "time", "\0"),
};

#define N_COLUMNS G_N_ELEMENTS (samples)

typedef struct
{
  PstSchema *schema;
  MYSQL_FIELD columns[N_COLUMNS];
  gint places[N_COLUMNS];
  guint32 bounds[N_ROWS + 1];
  guint16 nulls[N_ROWS]; /* a bit for each column */
  guint8 *data;
} Fixture;

static void
set_up (Fixture *fixture, gconstpointer unused)
{
  GByteArray *rows = g_byte_array_new ();

  fixture->schema = pst_schema_new ();
  for (guint i = 0; i < N_COLUMNS; i++)
    {
      PstType type;

      g_assert_true (pst_type_parse (samples[i].type, &type, NULL));
      pst_schema_add (fixture->schema, samples[i].type, type);
      fixture->columns[i].type = samples[i].sent;
      fixture->places[i] = (gint) i;
    }
  for (guint row = 0; row < N_ROWS; row++)
    {
      guint nulls = fixture->nulls[row] = row == 0 ? 0 : g_test_rand_int_range (0, 1 << N_COLUMNS);

      g_byte_array_append (rows, (const guint8[]){ 0, nulls << 2, nulls >> 6 }, 3);
      for (guint i = 0; i < N_COLUMNS; i++)
        if ((nulls >> i & 1) == 0)
          g_byte_array_append (rows, (const guint8 *) samples[i].bytes, samples[i].length);
      fixture->bounds[row + 1] = rows->len;
    }
  fixture->data = memcpy (g_malloc0 (rows->len + PST_PADDING), rows->data, rows->len);
  g_byte_array_unref (rows);
}

static void
tear_down (Fixture *fixture, gconstpointer unused)
{
  pst_schema_unref (fixture->schema);
  g_free (fixture->data);
}

static gboolean
decode (const Fixture *fixture, PstBatch *batch, GError **error)
{
  const PstMyRows rows = { fixture->data, fixture->bounds, N_ROWS };

  pst_batch_reset (batch);
  return pst_my_decode (&rows, fixture->columns, fixture->places, N_COLUMNS, fixture->schema, batch, error);
}

static void
test_values (Fixture *fixture, gconstpointer unused)
{
  static const char *const expected[N_COLUMNS] = {
    "-3",
    "513",
    "1.0",
    "hi",
    "-1.50",
    "258",
    "1970-01-02",
    "1970-01-00 01:02:03",
    "1970-01-02 00:00:00+00",
    "-838:59:59.5",
    "00:00:00",
  };
  g_autoptr (PstBatch) batch = pst_batch_new (N_COLUMNS);

  g_assert_true (decode (fixture, batch, NULL));
  g_assert_null (batch->flaws);
  for (guint i = 0; i < N_COLUMNS; i++)
    {
      PstColumn text = pst_print_column (fixture->schema->fields[i].type, &batch->columns[i], N_ROWS, batch);
      const PstView *views = text.values;

      for (guint row = 0; row < N_ROWS; row++)
        {
          g_assert_cmpint (pst_column_is_valid (&text, row), ==, (fixture->nulls[row] >> i & 1) == 0);
          if (pst_column_is_valid (&text, row))
            g_assert_cmpmem (views[row].data, views[row].length, expected[i], strlen (expected[i]));
        }
    }
}

/* A row of the wrong length is refused. With any byte changed, the sanitizers have to stay quiet. */
static void
test_damage (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (PstBatch) batch = pst_batch_new (N_COLUMNS);
  g_autoptr (GError) error = NULL;

  for (guint round = 0; round < 3000; round++)
    {
      guint8 *byte = fixture->data + g_test_rand_int_range (0, (gint32) fixture->bounds[N_ROWS]);
      guint8 original = *byte;

      *byte = g_test_rand_bit () ? g_test_rand_int_range (0, 256) : g_test_rand_int_range (0xFB, 256);
      if (!decode (fixture, batch, &error))
        g_assert_cmpuint (error->domain, ==, PST_ERROR);
      g_clear_error (&error);
      *byte = original;
    }

  fixture->bounds[N_ROWS]--;
  g_assert_false (decode (fixture, batch, &error));
  g_assert_error (error, PST_ERROR, PST_ERROR_MALFORMED);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/mysql/wire/values", Fixture, NULL, set_up, test_values, tear_down);
  g_test_add ("/mysql/wire/damage", Fixture, NULL, set_up, test_damage, tear_down);
  return g_test_run ();
}
