#include "config.h"

#include "connect/pst-dialect.h"

#include <sqlite3.h>

static char *
spell (const char *dialect, PstTypeId type, const char *text, gsize length)
{
  GString *sql = g_string_new (NULL);

  pst_dialect_append_literal (pst_dialect_find (dialect), sql, pst_type (type),
                              (PstView){ (const guint8 *) text, length });
  return g_string_free (sql, FALSE);
}

static void
test_constants (void)
{
  static const struct
  {
    const char *dialect;
    PstTypeId type;
    const char *text;
    const char *expected;
  } cases[] = {
    { "postgresql", PST_TYPE_TEXT, "plain", "'plain'" },
    { "postgresql", PST_TYPE_TEXT, "a\\' OR 1", "E'a\\\\'' OR 1'" },
    { "postgresql", PST_TYPE_BINARY, "\\x00ff", "E'\\\\x00ff'" },
    { "postgresql", PST_TYPE_FLOAT32, "0.1", "'0.1'" },
    { "postgresql", PST_TYPE_INT64, "-12", "-12" },
    { "postgresql", PST_TYPE_INT64, "1 OR 1", "'1 OR 1'" },
    { "postgresql", PST_TYPE_INT64, "1\n", "E'1\n'" },
    { "mysql", PST_TYPE_TEXT, "\\'é", "_utf8mb4 X'5c27c3a9'" },
    { "mysql", PST_TYPE_TEXT, "", "_utf8mb4 X''" },
    { "mysql", PST_TYPE_TEXT, "12", "'12'" },
    { "mysql", PST_TYPE_BINARY, "\\x00ff", "X'00ff'" },
    { "mysql", PST_TYPE_BOOLEAN, "true", "1" },
    { "mysql", PST_TYPE_FLOAT32, "0.1", "0.10000000149011612" },
    { "mysql", PST_TYPE_TIMESTAMP_TZ, "2025-03-30 02:30:00.25+00", "'2025-03-30 02:30:00.25'" },
    { "sqlite", PST_TYPE_FLOAT64, "-Infinity", "-9e999" },
    { "unheard of", PST_TYPE_TEXT, "C:\\it's", "'C:\\it''s'" },
    { "unheard of", PST_TYPE_TEXT, "a\\", "U&'a\\005C'" },
    { "unheard of", PST_TYPE_DATE, "2025-03-30", "{d '2025-03-30'}" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *sql = spell (cases[i].dialect, cases[i].type, cases[i].text, strlen (cases[i].text));

      g_assert_cmpstr (sql, ==, cases[i].expected);
    }
}

static void
test_names (void)
{
  g_autofree char *mysql = pst_dialect_quote_name (pst_dialect_find ("mysql"), "a`b\"c");
  g_autofree char *standard = pst_dialect_quote_name (pst_dialect_find ("standard"), "a`b\"c");
  g_autoptr (GString) wide = g_string_new (NULL);

  g_assert_cmpstr (mysql, ==, "`a``b\"c`");
  g_assert_cmpstr (standard, ==, "\"a`b\"\"c\"");
  for (guint i = 0; i < 32; i++)
    g_string_append (wide, "é");
  g_assert_false (pst_dialect_name_fits (pst_dialect_find ("postgresql"), wide->str));
  g_assert_true (pst_dialect_name_fits (pst_dialect_find ("mysql"), g_string_append (wide, "é")->str));
}

static void
test_sqlite_reads_text_back (void)
{
  static const char alphabet[] = "'\\\"\0\n;-a ";
  sqlite3 *database;

  g_assert_cmpint (sqlite3_open (":memory:", &database), ==, SQLITE_OK);
  for (guint round = 0; round < 300; round++)
    {
      char text[8];
      gsize length = round % sizeof text;
      g_autofree char *constant = NULL;
      g_autofree char *sql = NULL;
      sqlite3_stmt *statement;

      for (gsize i = 0; i < sizeof text; i++)
        text[i] = alphabet[g_test_rand_int_range (0, sizeof alphabet - 1)];
      constant = spell ("sqlite", PST_TYPE_TEXT, text, length);
      sql = g_strconcat ("SELECT ", constant, NULL);
      g_assert_cmpint (sqlite3_prepare_v2 (database, sql, -1, &statement, NULL), ==, SQLITE_OK);
      g_assert_cmpint (sqlite3_step (statement), ==, SQLITE_ROW);
      g_assert_cmpmem (sqlite3_column_text (statement, 0), sqlite3_column_bytes (statement, 0), text, length);
      sqlite3_finalize (statement);
    }
  sqlite3_close (database);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/dialect/constants", test_constants);
  g_test_add_func ("/dialect/names", test_names);
  g_test_add_func ("/dialect/sqlite-reads-text-back", test_sqlite_reads_text_back);
  return g_test_run ();
}
