/* What a target needs to know about a table: its columns, its keys, and who refers to it. */

#include "config.h"

#include "connectors/sqlite/pst-sqlite-table.h"

#include "connectors/sqlite/pst-sqlite-catalog.h"
#include "connectors/sqlite/pst-sqlite-declare.h"

#include <glib/gi18n-lib.h>

/* A primary key without an index is the rowid, where NULL would turn into a number. */
#define FIND_COLUMNS \
  "SELECT name, type, \"notnull\", dflt_value IS NOT NULL," \
  " pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'), hidden > 1" \
  " FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid"

#define FIND_KEYS \
  "SELECT -1, name, pk FROM pragma_table_xinfo(?1) WHERE pk" \
  " UNION ALL SELECT i.seq, c.name, c.seqno FROM pragma_index_list(?1) i, pragma_index_info(i.name) c" \
  " WHERE i.\"unique\" AND NOT i.partial AND i.origin <> 'pk'" \
  " AND NOT EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE cid < 0) ORDER BY 1, 3"

/* A foreign key that names no columns refers to the primary key. */
#define FIND_REFERENCES \
  "SELECT k.id || ' ' || t.name, k.\"from\", c.name, t.name" \
  " FROM sqlite_schema t, pragma_foreign_key_list(t.name) k, pragma_table_xinfo(?1) c" \
  " WHERE t.type = 'table' AND k.\"table\" = ?1 COLLATE NOCASE" \
  " AND iif(k.\"to\" IS NULL, c.pk = k.seq + 1, c.name = k.\"to\" COLLATE NOCASE) ORDER BY 1, k.seq"

static PstTable *
table_new (const char *name)
{
  const PstDialect *dialect = pst_dialect_find ("sqlite");
  g_autofree char *quoted = pst_dialect_quote_name (dialect, name);
  PstTable *table = pst_table_new (name, "", quoted);

  table->schema->engine = dialect->name;
  return table;
}

/* Takes off what pst_sqlite_catalog_find_table() allows around a name. */
static PstTable *
describe_missing (const char *typed)
{
  const char *bare =
      typed + (g_ascii_strncasecmp (typed, "main.", strlen ("main.")) == 0 ? strlen ("main.") : 0);
  g_autoptr (GString) name = g_string_new (bare);

  if (g_regex_match_simple ("^(\"([^\"]|\"\")+\"|`[^`]+`|\\[[^]]+\\])\\z", bare, G_REGEX_RAW, 0))
    {
      g_string_erase (g_string_truncate (name, name->len - 1), 0, 1);
      if (*bare == '"')
        g_string_replace (name, "\"\"", "\"", 0);
    }
  return table_new (name->str);
}

static gboolean
is_set (const PstResult *result, guint row, guint column)
{
  return *pst_result_get (result, row, column) != '0';
}

static gboolean
add_columns (PstSqliteConnection *connection, gboolean is_strict, PstTable *table, GError **error)
{
  g_autoptr (PstResult) found =
      pst_sqlite_connection_execute (connection, FIND_COLUMNS, (const char *[]){ table->name }, 1, error);

  for (guint row = 0; found != NULL && row < pst_result_get_n_rows (found); row++)
    {
      const char *declared = pst_result_get (found, row, 1);
      PstColumnFlags flags = (is_set (found, row, 3) ? PST_COLUMN_HAS_DEFAULT : 0) |
                             (is_set (found, row, 4) ? PST_COLUMN_IS_IDENTITY : 0) |
                             (is_set (found, row, 5) ? PST_COLUMN_IS_COMPUTED : 0);
      PstField *field;

      if (!g_utf8_validate (pst_result_get (found, row, 0), -1, NULL))
        return pst_fail (error, PST_ERROR_UNSUPPORTED, _("The name of the table's column %u is not UTF-8"),
                         row + 1);
      field = pst_sqlite_add_column (table->schema, pst_result_get (found, row, 0),
                                     is_strict && g_ascii_strcasecmp (declared, "ANY") == 0 ? "" : declared);
      field->is_nullable = !is_set (found, row, 2) && !is_set (found, row, 4);
      g_array_append_val (table->column_flags, flags);
    }
  return found != NULL;
}

static gboolean
add_keys (PstSqliteConnection *connection, PstTable *table, GError **error)
{
  g_autoptr (PstResult) found =
      pst_sqlite_connection_execute (connection, FIND_KEYS, (const char *[]){ table->name }, 1, error);

  if (found == NULL)
    return FALSE;
  table->has_primary_key = found->cells->len > 0 && *pst_result_get (found, 0, 0) == '-';
  pst_table_add_keys (table, found);
  return TRUE;
}

static gboolean
add_references (PstSqliteConnection *connection, PstTable *table, GError **error)
{
  g_autoptr (PstResult) found =
      pst_sqlite_connection_execute (connection, FIND_REFERENCES, (const char *[]){ table->name }, 1, error);

  for (guint row = 0; found != NULL && row < pst_result_get_n_rows (found);)
    {
      g_autoptr (PstTable) child = table_new (pst_result_get (found, row, 3));
      GStrv columns = pst_result_get_group (found, row, 1);

      pst_table_add_reference (table, child->sql_name, columns, pst_result_get_group (found, row, 2));
      row += g_strv_length (columns);
    }
  return found != NULL;
}

PstTable *
pst_sqlite_describe_table (PstSqliteConnection *connection, const char *typed, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (PstSqliteTable) found = pst_sqlite_catalog_find_table (connection, typed, &failure);
  g_autoptr (PstTable) table = NULL;

  if (g_error_matches (failure, PST_ERROR, PST_ERROR_NOT_FOUND))
    return describe_missing (typed);
  if (found == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }
  table = table_new (found->name);
  table->exists = TRUE;
  table->is_view = found->is_view;
  if (!add_columns (connection, found->is_strict, table, error) || !add_keys (connection, table, error) ||
      !add_references (connection, table, error))
    return NULL;
  return g_steal_pointer (&table);
}
