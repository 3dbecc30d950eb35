#include "config.h"

#include "connectors/mysql/pst-my-select.h"

#include "connect/pst-sql.h"
#include "connectors/mysql/pst-my-reader.h"
#include "connectors/mysql/pst-my-statement.h"
#include "connectors/mysql/pst-my-types.h"

#include <glib/gi18n-lib.h>

/* Other character sets have codes without a character, which the server turns
 * into question marks. A value that gains one gets a byte that is not UTF-8 instead. */
#define CHECKED_CONVERSION \
  "IF(CHAR_LENGTH(REPLACE(@, '?', '')) = CHAR_LENGTH(REPLACE(CONVERT(@ USING utf8mb4), '?', ''))," \
  " CAST(CONVERT(@ USING utf8mb4) AS BINARY), CONCAT(X'FF', CAST(@ AS BINARY)))"

static const char *const whole_charsets[] = { "latin1", "utf16", "utf16le", "utf32", "ucs2", NULL };

static void
append_fetch (const PstField *field, gboolean is_view, GString *list)
{
  g_autoptr (PstMyType) type = pst_my_type_parse (field->source_type);
  const char *pattern = "@";

  /* In a view, a BIT may be sent as digits with nothing to show for it, and MySQL may call it a BIGINT. */
  if (type->family->kind == PST_MY_BIT || (is_view && field->type.id == PST_TYPE_UINT64))
    pattern = "@ + 0";
  else if (type->charset != NULL && type->members == NULL && !pst_my_type_is_utf8 (type) &&
           !g_strv_contains (whole_charsets, type->charset))
    pattern = CHECKED_CONVERSION;

  for (g_string_append (list, list->len > 0 ? ", " : ""); *pattern != '\0'; pattern++)
    if (*pattern == '@')
      pst_my_append_name (list, field->name);
    else
      g_string_append_c (list, *pattern);
}

/* Adds the wanted ones of @all to the schema. Its places say where each of @all went. */
static gboolean
pick_columns (PstMySelect *select, const PstSchema *all, const char *const *names, GError **error)
{
  g_array_set_size (select->places, all->n_fields);
  for (guint i = 0; i < all->n_fields; i++)
    g_array_index (select->places, gint, i) = -1;

  for (guint i = 0; names != NULL ? names[i] != NULL : i < all->n_fields; i++)
    {
      guint found = i;

      if (names != NULL && !pst_sql_find_column (all, names[i], &found, error))
        return FALSE;
      if (g_array_index (select->places, gint, found) >= 0)
        return pst_fail (error, PST_ERROR_USAGE, _("The column \"%s\" is asked for twice"),
                         all->fields[found].name);
      g_array_index (select->places, gint, found) = (gint) i;
      pst_schema_add_copy (select->schema, &all->fields[found]);
    }
  return TRUE;
}

static gboolean
pick_table_columns (PstMySelect *select, const PstTable *table, const char *const *names, GError **error)
{
  if (!pick_columns (select, table->schema, names, error))
    return FALSE;
  select->from = g_strdup (table->sql_name);
  select->list = g_string_new (NULL);
  g_array_set_size (select->places, select->schema->n_fields);
  for (guint i = 0; i < select->schema->n_fields; i++)
    {
      g_array_index (select->places, gint, i) = (gint) i;
      append_fetch (&select->schema->fields[i], table->is_view, select->list);
    }
  return TRUE;
}

/* The server sends them all, since a query wrapped in another may lose its order. */
static gboolean
pick_query_columns (PstMySelect *select, const MYSQL_FIELD *columns, guint n_columns,
                    const char *const *names, GError **error)
{
  g_autoptr (PstSchema) all = pst_schema_new ();

  for (guint i = 0; i < n_columns; i++)
    {
      const PstField *field = pst_my_add_result_field (all, &columns[i]);

      if (columns[i].type == MYSQL_TYPE_BIT &&
          (columns[i].org_name_length == 0 || (columns[i].flags & BINARY_FLAG) != 0))
        return pst_fail (
            error, PST_ERROR_UNSUPPORTED,
            _("The column \"%s\" is a computed BIT, which the server sends in more than one way; add 0 to it"),
            field->name);
    }
  return pick_columns (select, all, names, error);
}

static void
take_query (PstMySelect *select, const char *query)
{
  gsize length = strlen (query);

  while (length > 0 && (query[length - 1] == ';' || g_ascii_isspace (query[length - 1])))
    length--;
  select->from = g_strdup_printf (select->where != NULL ? "(%.*s\n) AS query" : "%.*s", (int) length, query);
  select->list = select->where != NULL ? g_string_new ("*") : NULL;
}

static void
refine_types (PstMySelect *select, const MYSQL_FIELD *columns, gboolean target_is_text)
{
  for (guint i = 0; i < select->places->len; i++)
    {
      gint place = g_array_index (select->places, gint, i);
      PstField *field = place >= 0 ? &select->schema->fields[place] : NULL;

      if (field != NULL && field->type.id == PST_TYPE_TEXT && pst_my_is_marked_json (&columns[i]))
        field->type = pst_type (PST_TYPE_JSON);
      /* As text, a zero date is as good as any other. */
      if (field != NULL && target_is_text && pst_type_is_moment (field->type))
        {
          field->type = pst_type (PST_TYPE_TEXT);
          field->n_dropped_digits = 0;
          field->is_opaque = TRUE;
        }
    }
}

PstMySelect *
pst_my_select_new (PstMyConnection *connection, const PstSelection *selection, const PstTable *table,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (PstMySelect) select = g_new0 (PstMySelect, 1);
  g_autoptr (MYSQL_STMT) statement = NULL;
  g_autofree char *sql = NULL;
  guint n_columns;

  select->schema = pst_schema_new ();
  select->schema->engine = "mysql";
  select->places = g_array_new (FALSE, FALSE, sizeof (gint));
  /* The line break ends a comment. */
  select->where = selection->where != NULL ? g_strdup_printf ("(%s\n)", selection->where) : NULL;
  if (table == NULL)
    take_query (select, selection->query);
  else if (!pick_table_columns (select, table, selection->columns, error))
    return NULL;

  sql = pst_my_select_format (select, NULL, NULL);
  statement = pst_my_prepare (connection, sql, cancellable, error);
  if (statement == NULL)
    return NULL;
  n_columns = mysql_stmt_field_count (statement);
  if (n_columns == 0 || mysql_stmt_param_count (statement) > 0 ||
      (table != NULL && n_columns != select->places->len))
    {
      g_set_error (
          error, PST_ERROR, PST_ERROR_USAGE,
          _("The query has to be one SELECT, without placeholders, whose columns are known before it runs"));
      return NULL;
    }
  if (table == NULL && !pick_query_columns (select, mariadb_stmt_fetch_fields (statement), n_columns,
                                            selection->columns, error))
    return NULL;
  refine_types (select, mariadb_stmt_fetch_fields (statement), selection->target_is_text);
  return g_steal_pointer (&select);
}

void
pst_my_select_free (PstMySelect *select)
{
  pst_schema_unref (select->schema);
  g_array_unref (select->places);
  if (select->list != NULL)
    g_string_free (select->list, TRUE);
  g_free (select->from);
  g_free (select->where);
  g_free (select);
}

char *
pst_my_select_format_from (const PstMySelect *select, const PstMyIndex *index)
{
  GString *from = g_string_new (select->from);

  if (index != NULL)
    {
      pst_my_append_name (g_string_append (from, " FORCE INDEX ("), index->name);
      g_string_append_c (from, ')');
    }
  return g_string_free (from, FALSE);
}

char *
pst_my_select_format (const PstMySelect *select, const PstMyIndex *index, const char *range)
{
  /* The user's condition may have a better index. */
  g_autofree char *from = pst_my_select_format_from (select, select->where == NULL ? index : NULL);
  GString *sql;

  if (select->list == NULL)
    return g_steal_pointer (&from);
  sql = g_string_new (NULL);
  g_string_printf (sql, "SELECT %s FROM %s WHERE %s AND %s", select->list->str, from, range ?: "TRUE",
                   select->where ?: "TRUE");
  for (guint i = 0; index != NULL && index->columns[i] != NULL; i++)
    pst_my_append_name (g_string_append (sql, i == 0 ? " ORDER BY " : ", "), index->columns[i]);
  return g_string_free (sql, FALSE);
}
