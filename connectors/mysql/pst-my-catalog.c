#include "config.h"

#include "connectors/mysql/pst-my-catalog.h"

#include "connectors/mysql/pst-my-statement.h"
#include "connectors/mysql/pst-my-types.h"
#include "core/pst-reader.h"

#include <glib/gi18n-lib.h>

#define NAME_PART "(`(?:[^`]|``)+`|\"(?:[^\"]|\"\")+\"|[^.`\"]+)"

#define FIND_TABLE \
  "SELECT t.TABLE_SCHEMA, t.TABLE_NAME, t.TABLE_TYPE, t.ENGINE, t.DATA_LENGTH, t.AVG_ROW_LENGTH," \
  " (SELECT e.TRANSACTIONS FROM information_schema.ENGINES e WHERE e.ENGINE = t.ENGINE)" \
  " FROM information_schema.TABLES t WHERE t.TABLE_SCHEMA = "

#define FIND_REFERENCES \
  "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_COLUMN_NAME," \
  " REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME" \
  " FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME = "

#define LIST_TABLES \
  "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA "

static const char *
get_text (const PstResult *result, guint row, guint column)
{
  return (column < result->names->len ? pst_result_get (result, row, column) : NULL) ?: "";
}

static const char *
find_text (const PstResult *result, guint row, const char *name)
{
  return pst_my_result_find (result, row, name) ?: "";
}

static char *
format_prefix (const char *database)
{
  GString *prefix = g_string_new (NULL);

  pst_my_append_name (prefix, database);
  return g_string_free (g_string_append_c (prefix, '.'), FALSE);
}

static PstTable *
new_table (const char *database, const char *name)
{
  g_autofree char *prefix = format_prefix (database);
  g_autofree char *quoted = pst_dialect_quote_name (pst_dialect_find ("mysql"), name);
  PstTable *table = pst_table_new (name, prefix, quoted);

  table->schema->engine = "mysql";
  return table;
}

/* Takes @part. */
static char *
unquote (char *part)
{
  g_autofree char *quoted = part;
  const char doubled[] = { *part, *part, '\0' };
  GString *name;

  if (*part != '`' && *part != '"')
    return g_steal_pointer (&quoted);
  name = g_string_new_len (part + 1, (gssize) strlen (part) - 2);
  g_string_replace (name, doubled, doubled + 1, 0);
  return g_string_free (name, FALSE);
}

/* As SQL would read @typed, but with any characters outside quotes too. *@database may be NULL. */
static void
split_name (const char *typed, char **database, char **name)
{
  g_autoptr (GRegex) pattern = g_regex_new ("^(?:" NAME_PART "\\.)?" NAME_PART "\\z", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *first = NULL;

  if (!g_regex_match (pattern, typed, 0, &match))
    {
      *name = g_strdup (typed);
      return;
    }
  first = g_match_info_fetch (match, 1);
  *database = *first != '\0' ? unquote (g_steal_pointer (&first)) : NULL;
  *name = unquote (g_match_info_fetch (match, 2));
}

static gboolean
is_storable_name (const char *name)
{
  for (; *name != '\0'; name++)
    if ((guint8) *name >= 0xF0)
      return FALSE;
  return TRUE;
}

static PstResult *
find_table (PstMyConnection *connection, const char *database, const char *name, GCancellable *cancellable,
            GError **error)
{
  g_autoptr (GString) sql = g_string_new (FIND_TABLE);

  if (database == NULL || !is_storable_name (database) || !is_storable_name (name))
    return pst_result_new ();
  pst_my_append_text (sql, database);
  pst_my_append_text (g_string_append (sql, " AND t.TABLE_NAME = "), name);
  return pst_my_query (connection, sql->str, cancellable, error);
}

static gboolean
add_columns (PstMyConnection *connection, PstTable *table, GCancellable *cancellable, GError **error)
{
  g_autofree char *sql = g_strconcat ("SHOW FULL COLUMNS FROM ", table->sql_name, NULL);
  g_autoptr (PstResult) columns = pst_my_query (connection, sql, cancellable, error);

  for (guint row = 0; columns != NULL && row < pst_result_get_n_rows (columns); row++)
    {
      PstField *field =
          pst_my_add_field (table->schema, find_text (columns, row, "Field"),
                            find_text (columns, row, "Type"), pst_my_result_find (columns, row, "Collation"));
      const char *extra = find_text (columns, row, "Extra");
      PstColumnFlags flags = 0;

      field->is_nullable = !g_str_equal (find_text (columns, row, "Null"), "NO");
      if (strstr (extra, "auto_increment") != NULL)
        flags |= PST_COLUMN_IS_IDENTITY;
      if (strstr (extra, "VIRTUAL GENERATED") != NULL || strstr (extra, "STORED GENERATED") != NULL)
        flags |= PST_COLUMN_IS_COMPUTED;
      if (flags != 0 || pst_my_result_find (columns, row, "Default") != NULL)
        flags |= PST_COLUMN_HAS_DEFAULT;
      g_array_append_val (table->column_flags, flags);
    }
  return columns != NULL;
}

static void
index_free (gpointer data)
{
  PstMyIndex *index = data;

  g_free (index->name);
  g_strfreev (index->columns);
  g_free (index);
}

/* From the rows of SHOW INDEX between @start and @end. */
static void
add_index (PstMyRelation *relation, const PstResult *rows, guint start, guint end)
{
  const char *name = find_text (rows, start, "Key_name");
  gboolean is_unique = g_str_equal (find_text (rows, start, "Non_unique"), "0");
  gboolean has_nulls = FALSE;
  gboolean is_ordered = g_str_equal (find_text (rows, start, "Index_type"), "BTREE") &&
                        !g_str_equal (find_text (rows, start, "Ignored"), "YES") &&
                        !g_str_equal (find_text (rows, start, "Visible"), "NO") &&
                        *find_text (rows, start, "Comment") == '\0';
  g_auto (GStrv) columns = g_new0 (char *, end - start + 1);

  for (guint row = start; row < end; row++)
    {
      /* It is on an expression. */
      if (pst_my_result_find (rows, row, "Column_name") == NULL)
        return;
      columns[row - start] = g_strdup (find_text (rows, row, "Column_name"));
      has_nulls |= g_str_equal (find_text (rows, row, "Null"), "YES");
      is_ordered &= pst_my_result_find (rows, row, "Sub_part") == NULL &&
                    g_str_equal (find_text (rows, row, "Collation"), find_text (rows, start, "Collation"));
    }
  if (is_ordered)
    {
      PstMyIndex *index = g_new (PstMyIndex, 1);

      *index = (PstMyIndex){ g_strdup (name), g_strdupv (columns), is_unique && !has_nulls };
      g_ptr_array_add (relation->indexes, index);
      relation->is_clustered |= relation->is_innodb && start == 0 && index->is_identifying;
    }
  relation->table->has_primary_key |= g_str_equal (name, "PRIMARY");
  if (is_unique)
    g_ptr_array_insert (relation->table->keys, g_str_equal (name, "PRIMARY") ? 0 : -1,
                        g_steal_pointer (&columns));
}

static gboolean
add_indexes (PstMyConnection *connection, PstMyRelation *relation, GCancellable *cancellable, GError **error)
{
  g_autofree char *sql = g_strconcat ("SHOW INDEX FROM ", relation->table->sql_name, NULL);
  g_autoptr (GError) failure = NULL;
  g_autoptr (PstResult) rows = pst_my_query (connection, sql, cancellable, &failure);

  /* Rights on some columns are enough to read those, but not to see the indexes. */
  if (rows == NULL && !g_error_matches (failure, PST_ERROR, PST_ERROR_DENIED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  for (guint start = 0, end = 1; rows != NULL && start < pst_result_get_n_rows (rows); end++)
    if (!g_str_equal (find_text (rows, start, "Key_name"), find_text (rows, end, "Key_name")) ||
        end == pst_result_get_n_rows (rows))
      {
        add_index (relation, rows, start, end);
        start = end;
      }
  return TRUE;
}

static gboolean
describe_existing (PstMyConnection *connection, PstMyRelation *relation, const PstResult *found,
                   GCancellable *cancellable, GError **error)
{
  PstTable *table = relation->table = new_table (get_text (found, 0, 0), get_text (found, 0, 1));

  table->exists = TRUE;
  table->is_view = strstr (get_text (found, 0, 2), "VIEW") != NULL;
  table->is_transactional = g_str_equal (get_text (found, 0, 6), "YES");
  relation->is_innodb = g_str_equal (get_text (found, 0, 3), "InnoDB");
  relation->data_bytes = g_ascii_strtoull (get_text (found, 0, 4), NULL, 10);
  relation->row_bytes = g_ascii_strtoull (get_text (found, 0, 5), NULL, 10);
  return add_columns (connection, table, cancellable, error) &&
         (table->is_view || add_indexes (connection, relation, cancellable, error));
}

PstMyRelation *
pst_my_catalog_describe (PstMyConnection *connection, const char *typed, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (PstMyRelation) relation = g_new0 (PstMyRelation, 1);
  const char *database = connection->address->database;
  g_autofree char *named_database = NULL, *name = NULL;
  g_autoptr (PstResult) found = NULL;

  relation->label = g_utf8_make_valid (typed, -1);
  relation->indexes = g_ptr_array_new_with_free_func (index_free);
  split_name (relation->label, &named_database, &name);

  /* A name exactly as it is stored comes first. */
  found = find_table (connection, database, relation->label, cancellable, error);
  database = named_database ?: database;
  if (found != NULL && pst_result_get_n_rows (found) == 0 && !g_str_equal (name, relation->label))
    {
      pst_result_free (found);
      found = find_table (connection, database, name, cancellable, error);
    }
  if (found == NULL)
    return NULL;
  if (pst_result_get_n_rows (found) > 0)
    return describe_existing (connection, relation, found, cancellable, error) ? g_steal_pointer (&relation)
                                                                               : NULL;

  if (database == NULL)
    {
      g_set_error (error, PST_ERROR, PST_ERROR_USAGE,
                   _("The address names no database; end it with /DATABASE, or write DATABASE.%s"),
                   relation->label);
      return NULL;
    }
  relation->table = new_table (database, name);
  return g_steal_pointer (&relation);
}

void
pst_my_relation_free (PstMyRelation *relation)
{
  g_clear_pointer (&relation->table, pst_table_free);
  g_ptr_array_unref (relation->indexes);
  g_free (relation->label);
  g_free (relation);
}

static char *
format_sql_name (const PstResult *rows, guint row, guint database_column)
{
  GString *name = g_string_new (NULL);

  pst_my_append_name (name, get_text (rows, row, database_column));
  pst_my_append_name (g_string_append_c (name, '.'), get_text (rows, row, database_column + 1));
  return g_string_free (name, FALSE);
}

static gboolean
continues_constraint (const PstResult *rows, guint row)
{
  for (guint column = 0; column < 3; column++)
    if (row == pst_result_get_n_rows (rows) ||
        !g_str_equal (get_text (rows, row - 1, column), get_text (rows, row, column)))
      return FALSE;
  return TRUE;
}

gboolean
pst_my_catalog_add_references (PstMyConnection *connection, PstTable *table, GCancellable *cancellable,
                               GError **error)
{
  g_autoptr (GString) sql = g_string_new (FIND_REFERENCES);
  g_autoptr (GStrvBuilder) columns = g_strv_builder_new ();
  g_autoptr (GStrvBuilder) referenced = g_strv_builder_new ();
  g_autoptr (PstResult) rows = NULL;

  pst_my_append_text (sql, table->name);
  g_string_append (sql,
                   " ORDER BY HEX(TABLE_SCHEMA), HEX(TABLE_NAME), HEX(CONSTRAINT_NAME), ORDINAL_POSITION");
  rows = pst_my_query (connection, sql->str, cancellable, error);
  for (guint row = 0; rows != NULL && row < pst_result_get_n_rows (rows); row++)
    {
      g_autofree char *child = format_sql_name (rows, row, 0);
      g_autofree char *parent = format_sql_name (rows, row, 5);

      if (!g_str_equal (parent, table->sql_name))
        continue;
      g_strv_builder_add (columns, get_text (rows, row, 3));
      g_strv_builder_add (referenced, get_text (rows, row, 4));
      if (!continues_constraint (rows, row + 1))
        pst_table_add_reference (table, child, g_strv_builder_end (columns), g_strv_builder_end (referenced));
    }
  return rows != NULL;
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(PstTableEntry *const *) a)->name, (*(PstTableEntry *const *) b)->name);
}

GPtrArray *
pst_my_catalog_list_tables (PstMyConnection *connection, GCancellable *cancellable, GError **error)
{
  gboolean has_database = connection->address->database != NULL;
  g_autoptr (PstResult) rows = pst_my_query (
      connection,
      has_database ? LIST_TABLES "= DATABASE()"
                   : LIST_TABLES "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')",
      cancellable, error);
  GPtrArray *entries;

  if (rows == NULL)
    return NULL;
  entries = g_ptr_array_new_with_free_func ((GDestroyNotify) pst_table_entry_free);
  for (guint row = 0; row < pst_result_get_n_rows (rows); row++)
    {
      const char *name = get_text (rows, row, 1);
      g_autofree char *dotted = g_strconcat (get_text (rows, row, 0), ".", name, NULL);
      g_autofree char *quoted = format_sql_name (rows, row, 0);
      gboolean is_plain = strchr (dotted, '.') == strrchr (dotted, '.') && strpbrk (dotted, "`\"") == NULL;
      gboolean is_view = strstr (get_text (rows, row, 2), "VIEW") != NULL;

      g_ptr_array_add (entries,
                       pst_table_entry_new (has_database ? name
                                            : is_plain   ? dotted
                                                         : quoted,
                                            is_view ? _("view") : _("table"),
                                            is_view ? PST_UNKNOWN_SIZE
                                                    : g_ascii_strtoull (get_text (rows, row, 3), NULL, 10)));
    }
  g_ptr_array_sort (entries, compare_entries);
  return entries;
}
