/* Splits tables in SQLite, which counts the work that each question takes. */

#include "config.h"

#include "connect/pst-key-ranges.h"
#include "core/pst-reader.h"

#include <sqlite3.h>

#define N_ROWS 12000
#define N_WANTED 8

#define TEST_TYPE_DATABASE (test_database_get_type ())
G_DECLARE_FINAL_TYPE (TestDatabase, test_database, TEST, DATABASE, PstDatabase)

struct _TestDatabase
{
  PstDatabase parent_instance;

  sqlite3 *handle;
  const char *dialect;
  PstErrorCode failure; /* of every statement, unless it is PST_ERROR_FAILED */
  guint n_statements;
  guint64 n_steps;
};

G_DEFINE_FINAL_TYPE (TestDatabase, test_database, PST_TYPE_DATABASE)

static char *
get_cell (sqlite3_stmt *statement, int column)
{
  const guint8 *bytes;
  GString *digits;

  if (sqlite3_column_type (statement, column) != SQLITE_BLOB)
    return g_strdup ((const char *) sqlite3_column_text (statement, column));
  bytes = sqlite3_column_blob (statement, column);
  digits = g_string_new (NULL);
  for (int i = 0; i < sqlite3_column_bytes (statement, column); i++)
    g_string_append_printf (digits, "%02X", bytes[i]);
  return g_string_free (digits, FALSE);
}

static PstResult *
execute (PstDatabase *database, const char *sql, const char *const *parameters, guint n_parameters,
         GCancellable *cancellable, GError **error)
{
  TestDatabase *self = TEST_DATABASE (database);
  sqlite3_stmt *statement;
  PstResult *result;

  if (self->failure != PST_ERROR_FAILED)
    {
      g_set_error_literal (error, PST_ERROR, self->failure, "no");
      return NULL;
    }
  if (sqlite3_prepare_v2 (self->handle, sql, -1, &statement, NULL) != SQLITE_OK)
    g_error ("%s: %s", sqlite3_errmsg (self->handle), sql);
  result = pst_result_new ();
  for (int i = 0; i < sqlite3_column_count (statement); i++)
    g_ptr_array_add (result->names, g_strdup (sqlite3_column_name (statement, i)));
  while (sqlite3_step (statement) == SQLITE_ROW)
    for (guint i = 0; i < result->names->len; i++)
      g_ptr_array_add (result->cells, get_cell (statement, (int) i));
  self->n_statements++;
  self->n_steps += sqlite3_stmt_status (statement, SQLITE_STMTSTATUS_VM_STEP, FALSE);
  g_assert_cmpint (sqlite3_finalize (statement), ==, SQLITE_OK);
  return result;
}

static const PstDialect *
get_dialect (PstDatabase *database)
{
  return pst_dialect_find (TEST_DATABASE (database)->dialect);
}

static void
test_database_finalize (GObject *object)
{
  sqlite3_close (TEST_DATABASE (object)->handle);
  G_OBJECT_CLASS (test_database_parent_class)->finalize (object);
}

static void
test_database_class_init (TestDatabaseClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = test_database_finalize;
  PST_DATABASE_CLASS (klass)->execute = execute;
  PST_DATABASE_CLASS (klass)->get_dialect = get_dialect;
}

/* The same for the same argument and seed, from 0 to 2^63. */
static void
scatter (sqlite3_context *context, int n_arguments, sqlite3_value **arguments)
{
  guint64 bits =
      sqlite3_value_int64 (arguments[0]) + ((guint64) GPOINTER_TO_UINT (sqlite3_user_data (context)) << 32);

  for (int round = 0; round < 3; round++)
    bits = (bits ^ bits >> 29) * G_GUINT64_CONSTANT (0x9E3779B97F4A7C15);
  sqlite3_result_int64 (context, (gint64) (bits >> 1));
}

static void
test_database_init (TestDatabase *self)
{
  self->dialect = "sqlite";
  sqlite3_open (":memory:", &self->handle);
}

static guint64 G_GNUC_PRINTF (2, 3) ask (TestDatabase *database, const char *format, ...)
{
  g_autofree char *sql = NULL;
  g_autoptr (PstResult) result = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  result = execute (PST_DATABASE (database), sql, NULL, 0, NULL, NULL);
  return result->cells->len > 0 ? g_ascii_strtoull (result->cells->pdata[0], NULL, 10) : 0;
}

typedef struct
{
  const char *name;
  const char *type;
  const char *first; /* of the row numbered i */
  const char *second;
  const char *collation;
  gboolean is_counted_off; /* its keys tell nothing about their distance */
  gboolean is_uneven;      /* many rows have the same key */
} Shape;

static const Shape shapes[] = {
  { "dense", "int64", "i" },
  { "random", "int64", "scatter(i) - scatter(-i)" },
  { "extremes", "int64",
    "CASE i WHEN 1 THEN -9223372036854775808 WHEN 2 THEN 9223372036854775807 ELSE i END" },
  { "clusters", "int64", "i + (i / 1700) * (i / 1700) * 1000000000000" },
  { "cubes", "int64", "i * i * i" },
  { "needle", "int64", "CASE WHEN i % 20 = 0 THEN scatter(i) ELSE 4000000000000000000 + i END",
    .is_counted_off = TRUE },
  { "repeats", "int32", "i / 100" },
  { "nulls", "int32", "nullif(i * (i % 50 > 0), 0)" },
  { "few-values", "int32", "i % 3", .is_counted_off = TRUE, .is_uneven = TRUE },
  { "dates", "date", "date('1900-01-01', '+' || i || ' days')" },
  { "timestamps", "timestamp", "datetime(1600000000 + scatter(i) % 100000000, 'unixepoch')" },
  { "zero-date", "date", "iif(i = 1, '0000-00-00', date('1900-01-01', '+' || i || ' days'))",
    .is_counted_off = TRUE },
  { "padded", "text", "printf('customer-%07d@example.org', i)" },
  { "unpadded", "text", "'user' || i" },
  { "hexadecimal", "text", "printf('%016x', scatter(i))" },
  { "any-case", "text", "char(65 + i % 2 * 32 + scatter(i) % 26, 97 + scatter(-i) % 26, 97 + i % 26) || i",
    .collation = "NOCASE", .is_counted_off = TRUE },
  { "cyrillic", "text", "char(1072 + scatter(i) % 32, 1072 + scatter(-i) % 32, 1072 + i % 32)" },
  { "awkward", "text", "char(39, 92, 32 + scatter(i) % 95, 32 + scatter(-i) % 95, 0, 39)",
    .is_counted_off = TRUE },
  { "uuids", "uuid", "printf('%08x-%04x-4000-8000-%012x', scatter(i) % 4294967296, i, i)" },
  { "binary", "binary", "CAST(char(scatter(i) % 128, 0, scatter(-i) % 128) AS BLOB)" },
  { "order-lines", "int32", "i / 4", "i % 4" },
  { "tenants", "int32", "i % 3", "i" },
  { "one-tenant", "text", "'only'", "i" },
};

static TestDatabase *
new_table (const Shape *shape, guint n_rows, guint seed, PstSchema *key)
{
  TestDatabase *database = g_object_new (TEST_TYPE_DATABASE, NULL);
  PstType type;

  sqlite3_create_function (database->handle, "scatter", 1, SQLITE_UTF8, GUINT_TO_POINTER (seed), scatter,
                           NULL, NULL);
  g_assert_true (pst_type_parse (shape->type, &type, NULL));
  pst_schema_add (key, "a b", type);
  if (shape->second != NULL)
    pst_schema_add (key, "c", pst_type (PST_TYPE_INT32))->is_nullable = FALSE;
  ask (database, "CREATE TABLE t (`a b` COLLATE %s, c, i INTEGER)", shape->collation ?: "BINARY");
  ask (
      database,
      "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT %u) INSERT INTO t SELECT %s, %s, i FROM n",
      n_rows, shape->first, shape->second ?: "0");
  ask (database, "CREATE INDEX k ON t (`a b`, c)");
  database->n_statements = database->n_steps = 0;
  return database;
}

/* Returns the rows of the largest range. */
static guint64
check_ranges (TestDatabase *database, GStrv ranges)
{
  g_autofree char *n_holders = g_strjoinv (" IS TRUE) + (", ranges);
  guint64 most = 0;

  for (gsize i = 0; ranges[i] != NULL; i++)
    {
      guint64 n_rows = ask (database, "SELECT count(*) FROM t WHERE %s", ranges[i]);

      g_assert_cmpuint (n_rows, >, 0);
      most = MAX (most, n_rows);
    }
  ask (database, "INSERT INTO t VALUES (NULL, 0, 0), (-9e99, 0, 0), (X'FFFFFFFF', 0, 0)");
  if (ranges[0] != NULL)
    g_assert_cmpuint (ask (database, "SELECT count(*) FROM t WHERE (%s IS TRUE) <> 1", n_holders), ==, 0);
  return most;
}

static void
test_shape (gconstpointer data)
{
  const Shape *shape = data;
  g_autoptr (PstSchema) key = pst_schema_new ();
  g_autoptr (TestDatabase) database = new_table (shape, N_ROWS, 1, key);
  g_auto (GStrv) ranges =
      pst_key_ranges_split (PST_DATABASE (database), "t", key, N_ROWS, N_WANTED, NULL, NULL);
  guint n_statements = database->n_statements;
  guint64 n_steps = database->n_steps;
  guint64 most = check_ranges (database, ranges);

  database->n_steps = 0;
  ask (database, "SELECT * FROM t");
  g_test_message ("%u ranges, the largest of %zu rows, for %u statements and %zu%% of a read",
                  g_strv_length (ranges), (gsize) most, n_statements,
                  (gsize) (100 * n_steps / database->n_steps));
  g_assert_cmpuint (g_strv_length (ranges), >=, shape->is_uneven ? 2 : N_WANTED / 2);
  g_assert_cmpuint (g_strv_length (ranges), <=, N_WANTED * 2);
  g_assert_cmpuint (most, <=, N_ROWS / (shape->is_uneven ? 1 : 2));
  g_assert_cmpuint (n_statements, <=, 40);
  if (!shape->is_counted_off)
    g_assert_cmpuint (n_steps, <, database->n_steps / 4);
}

/* Whatever the sizes, and however wrong the estimate. */
static void
test_every_row_once (void)
{
  for (guint round = 0; round < 100; round++)
    {
      const Shape *shape = &shapes[g_test_rand_int_range (0, G_N_ELEMENTS (shapes))];
      guint n_rows = g_test_rand_int_range (0, 1 << g_test_rand_int_range (1, 11));
      guint64 estimate = g_test_rand_bit ()   ? n_rows
                         : g_test_rand_bit () ? PST_UNKNOWN_SIZE
                                              : (guint64) g_test_rand_int_range (0, 50000);
      g_autoptr (PstSchema) key = pst_schema_new ();
      g_autoptr (TestDatabase) database = new_table (shape, n_rows, g_test_rand_int (), key);
      g_auto (GStrv) ranges = NULL;

      /* SQLite also reads MySQL's way of comparing composite keys. */
      if (key->fields[0].type.id == PST_TYPE_INT32 && g_test_rand_bit ())
        database->dialect = "mysql";
      ranges = pst_key_ranges_split (PST_DATABASE (database), "t", key, estimate,
                                     g_test_rand_int_range (0, 100), NULL, NULL);
      g_assert_cmpuint (g_strv_length (ranges), !=, 1);
      check_ranges (database, ranges);
    }
}

static void
test_failures (void)
{
  g_autoptr (PstSchema) key = pst_schema_new ();
  g_autoptr (TestDatabase) database = new_table (&shapes[0], 1000, 1, key);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) ranges = NULL;

  database->failure = PST_ERROR_DENIED;
  ranges = pst_key_ranges_split (PST_DATABASE (database), "t", key, 1000, 4, NULL, &error);
  g_assert_no_error (error);
  g_assert_null (ranges[0]);

  database->failure = PST_ERROR_TRANSIENT;
  g_assert_null (pst_key_ranges_split (PST_DATABASE (database), "t", key, 1000, 4, NULL, &error));
  g_assert_error (error, PST_ERROR, PST_ERROR_TRANSIENT);
}

static void
test_usable_fields (void)
{
  static const struct
  {
    const char *names[4];
    guint n_usable;
  } cases[] = {
    { { "float", "id" }, 0 },    { { "enum" }, 0 },           { { "missing" }, 0 },
    { { "nullable", "id" }, 2 }, { { "id", "nullable" }, 1 }, { { "id", "float", "nullable" }, 1 },
  };
  g_autoptr (PstSchema) columns = pst_schema_new ();

  pst_schema_add (columns, "id", pst_type (PST_TYPE_UINT64))->is_nullable = FALSE;
  pst_schema_add (columns, "float", pst_type (PST_TYPE_FLOAT64))->is_nullable = FALSE;
  pst_schema_add (columns, "enum", pst_type (PST_TYPE_TEXT))->is_opaque = TRUE;
  pst_schema_add (columns, "nullable", pst_type (PST_TYPE_TEXT));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (PstSchema) key = pst_key_ranges_get_key (columns, cases[i].names);

      g_assert_cmpuint (key != NULL ? key->n_fields : 0, ==, cases[i].n_usable);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (shapes); i++)
    {
      g_autofree char *path = g_strconcat ("/key-ranges/shapes/", shapes[i].name, NULL);

      g_test_add_data_func (path, &shapes[i], test_shape);
    }
  g_test_add_func ("/key-ranges/every-row-once", test_every_row_once);
  g_test_add_func ("/key-ranges/failures", test_failures);
  g_test_add_func ("/key-ranges/usable-fields", test_usable_fields);
  return g_test_run ();
}
