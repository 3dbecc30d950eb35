#include "config.h"

#include "connectors/sqlite/pst-sqlite-catalog.h"

#include "connect/pst-sql.h"

#include <glib/gi18n-lib.h>

void
pst_sqlite_table_free (PstSqliteTable *table)
{
  g_free (table->name);
  g_free (table->quoted);
  g_free (table);
}

GPtrArray *
pst_sqlite_catalog_ask (PstSqliteConnection *connection, const char *sql, const char *parameter,
                        GError **error)
{
  g_autoptr (PstResult) result =
      pst_sqlite_connection_execute (connection, sql, &parameter, parameter != NULL, error);

  return result != NULL ? g_ptr_array_ref (result->cells) : NULL;
}

GPtrArray *
pst_sqlite_catalog_list_tables (PstSqliteConnection *connection, GError **error)
{
  g_autoptr (GPtrArray) cells =
      pst_sqlite_catalog_ask (connection,
                              "SELECT name, type FROM pragma_table_list WHERE schema = 'main'"
                              " AND type <> 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name",
                              NULL, error);
  GPtrArray *tables;

  if (cells == NULL)
    return NULL;
  tables = g_ptr_array_new_with_free_func ((GDestroyNotify) pst_table_entry_free);
  for (guint i = 0; i < cells->len; i += 2)
    g_ptr_array_add (
        tables, pst_table_entry_new (cells->pdata[i],
                                     g_str_equal (cells->pdata[i + 1], "view") ? _("view") : _("table"),
                                     PST_UNKNOWN_SIZE));
  return tables;
}

static gboolean
find_rowid (PstSqliteConnection *connection, PstSqliteTable *table, GError **error)
{
  static const char *const aliases[] = { "rowid", "_rowid_", "oid" };
  g_autoptr (GPtrArray) columns = pst_sqlite_catalog_ask (
      connection, "SELECT lower(name) FROM pragma_table_xinfo(?)", table->name, error);

  for (gsize i = 0; columns != NULL && i < G_N_ELEMENTS (aliases) && table->rowid == NULL; i++)
    if (!g_ptr_array_find_with_equal_func (columns, aliases[i], g_str_equal, NULL))
      table->rowid = aliases[i];
  return columns != NULL;
}

/* The name may be typed as it is, or in any of SQLite's quotes and after "main.". */
PstSqliteTable *
pst_sqlite_catalog_find_table (PstSqliteConnection *connection, const char *typed, GError **error)
{
  g_autoptr (GPtrArray) found = pst_sqlite_catalog_ask (
      connection,
      "SELECT name, type IN ('table', 'shadow'), wr, type = 'view', strict"
      " FROM pragma_table_list, (SELECT '' AS prefix UNION SELECT 'main.')"
      " WHERE schema = 'main' AND ?1 COLLATE NOCASE IN (prefix || name, prefix || '[' || name || ']',"
      " prefix || '`' || name || '`', prefix || '\"' || replace(name, '\"', '\"\"') || '\"') ORDER BY length(name) DESC",
      typed, error);
  g_autoptr (PstSqliteTable) table = NULL;
  GString *quoted;

  if (found == NULL)
    return NULL;
  if (found->len == 0)
    {
      g_set_error_literal (error, PST_ERROR, PST_ERROR_NOT_FOUND, _("There is no such table"));
      return NULL;
    }
  table = g_new0 (PstSqliteTable, 1);
  table->name = g_strdup (found->pdata[0]);
  table->is_stored = g_str_equal (found->pdata[1], "1");
  table->is_view = g_str_equal (found->pdata[3], "1");
  table->is_strict = g_str_equal (found->pdata[4], "1");
  quoted = g_string_new (NULL);
  pst_sql_append_identifier (quoted, table->name);
  table->quoted = g_string_free (quoted, FALSE);
  if (table->is_stored && g_str_equal (found->pdata[2], "0") && !find_rowid (connection, table, error))
    return NULL;
  return g_steal_pointer (&table);
}

/* A primary key may hold NULL, unless it is the rowid, and only then has it no index. */
gboolean
pst_sqlite_catalog_mark_not_null (PstSqliteConnection *connection, const PstSqliteTable *table,
                                  PstSchema *schema, GError **error)
{
  g_autoptr (GPtrArray) names = NULL;

  if (!table->is_stored)
    return TRUE;
  names = pst_sqlite_catalog_ask (
      connection,
      "SELECT name FROM pragma_table_xinfo(?1) WHERE \"notnull\""
      " OR pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')",
      table->name, error);
  for (guint i = 0; names != NULL && i < schema->n_fields; i++)
    schema->fields[i].is_nullable =
        !g_ptr_array_find_with_equal_func (names, schema->fields[i].name, g_str_equal, NULL);
  return names != NULL;
}
