/* What a target needs to know about a table: its columns, its keys, and who refers to it. */

#include "config.h"

#include "connectors/postgresql/pst-pg-table.h"

#include "connect/pst-dialect.h"
#include "connectors/postgresql/pst-pg-catalog.h"
#include "connectors/postgresql/pst-pg-session.h"

#include <glib/gi18n-lib.h>

#define FIND_NAME \
  "SELECT n.nspname, c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace" \
  " WHERE c.oid = $1"

/* Without a name, the schema in which the server would create a table. */
#define FIND_SCHEMA \
  "SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname::pg_catalog.text" \
  " IN (COALESCE(NULLIF($1, ''), pg_catalog.current_schema()::pg_catalog.text), $2) ORDER BY nspname <> $1"

/* A trigger before each inserted row can fill a column in too. */
#define FIND_COLUMNS \
  "SELECT a.attnotnull, a.atthasdef OR t.typdefault IS NOT NULL" \
  " OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = $1 AND tgtype & 7 = 7), a.attidentity <> '', a.attgenerated <> ''" \
  " FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid" \
  " WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum"

#define FIND_KEYS \
  "SELECT i.indexrelid, a.attname, i.indisprimary FROM pg_catalog.pg_index i," \
  " pg_catalog.generate_series(0, i.indnkeyatts - 1) place, pg_catalog.pg_attribute a" \
  " WHERE i.indrelid = $1 AND i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL" \
  " AND a.attrelid = i.indrelid AND a.attnum = i.indkey[place] ORDER BY NOT i.indisprimary, 1, place"

/* A deletion reaches partitions and children too. A key that the server has copied to them counts once. */
#define FIND_REFERENCES \
  "WITH RECURSIVE tree (oid) AS (SELECT $1::pg_catalog.oid" \
  " UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid)," \
  " inward AS (SELECT k.* FROM pg_catalog.pg_constraint k JOIN tree ON k.confrelid = tree.oid WHERE k.contype = 'f')" \
  " SELECT k.oid, own.attname, referenced.attname, n.nspname, c.relname" \
  " FROM inward k, pg_catalog.generate_subscripts(k.conkey, 1) place, pg_catalog.pg_attribute own," \
  " pg_catalog.pg_attribute referenced, pg_catalog.pg_class c, pg_catalog.pg_namespace n" \
  " WHERE k.conparentid NOT IN (SELECT oid FROM inward) AND c.oid = k.conrelid AND n.oid = c.relnamespace" \
  " AND own.attrelid = k.conrelid AND own.attnum = k.conkey[place]" \
  " AND referenced.attrelid = k.confrelid AND referenced.attnum = k.confkey[place] ORDER BY 1, place"

static PstTable *
table_new (const char *schema, const char *name)
{
  const PstDialect *dialect = pst_dialect_find ("postgresql");
  g_autofree char *quoted_schema = pst_dialect_quote_name (dialect, schema);
  g_autofree char *prefix = g_strconcat (quoted_schema, ".", NULL);
  g_autofree char *quoted = pst_dialect_quote_name (dialect, name);
  PstTable *table = pst_table_new (name, prefix, quoted);

  table->schema->engine = dialect->name;
  return table;
}

/* Takes one name off *@at, up to a dot if @ends_at_dot. Without quotes it keeps its case and spaces. */
static char *
take_name (const char **at, gboolean ends_at_dot)
{
  const char *start = *at;
  g_autoptr (GString) name = g_string_new (NULL);

  for (const char *next = start + 1; *start == '"' && *next != '\0'; next++)
    {
      if (*next == '"' && *++next != '"')
        {
          if (*next != '\0' && !(ends_at_dot && *next == '.'))
            break;
          *at = next;
          return g_strdup (name->str);
        }
      g_string_append_c (name, *next);
    }
  *at += ends_at_dot ? strcspn (start, ".") : strlen (start);
  return g_strndup (start, *at - start);
}

static PstTable *
describe_missing (PstPgConnection *connection, const char *schema, const char *name,
                  GCancellable *cancellable, GError **error)
{
  g_autofree char *folded = g_ascii_strdown (schema, -1);
  const char *const parameters[] = { schema, folded, NULL };
  g_autoptr (PGresult) found =
      pst_pg_connection_query (connection, FIND_SCHEMA, parameters, cancellable, error);

  if (found == NULL)
    return NULL;
  if (PQntuples (found) > 0)
    return table_new (PQgetvalue (found, 0, 0), name);
  if (*schema == '\0')
    g_set_error (error, PST_ERROR, PST_ERROR_NOT_FOUND,
                 _("The search_path has no schema for table %s; name one with --into SCHEMA.TABLE"), name);
  else
    g_set_error (
        error, PST_ERROR, PST_ERROR_NOT_FOUND,
        _("There is no schema %s; create it, or name another with --into. A table's name that holds a dot goes in double quotes"),
        schema);
  return NULL;
}

static gboolean
add_columns (PstPgConnection *connection, const char *const *oid, PstTable *table, GCancellable *cancellable,
             GError **error)
{
  g_autofree char *select = g_strconcat ("SELECT * FROM ", table->sql_name, NULL);
  PstSchema *schema = pst_pg_catalog_describe_target (connection, select, NULL, cancellable, error);
  g_autoptr (PGresult) found = NULL;

  if (schema == NULL)
    return FALSE;
  pst_schema_unref (table->schema);
  table->schema = schema;
  found = pst_pg_connection_query (connection, FIND_COLUMNS, oid, cancellable, error);
  if (found == NULL)
    return FALSE;
  if (PQntuples (found) != (int) schema->n_fields)
    return pst_fail (error, PST_ERROR_CHANGED, _("Table %s was replaced while it was looked at"),
                     table->name);

  for (int row = 0; row < PQntuples (found); row++)
    {
      PstColumnFlags flags = (pst_pg_result_get_boolean (found, row, 1) ? PST_COLUMN_HAS_DEFAULT : 0) |
                             (pst_pg_result_get_boolean (found, row, 2) ? PST_COLUMN_IS_IDENTITY : 0) |
                             (pst_pg_result_get_boolean (found, row, 3) ? PST_COLUMN_IS_COMPUTED : 0);

      schema->fields[row].is_nullable = !pst_pg_result_get_boolean (found, row, 0);
      g_array_append_val (table->column_flags, flags);
    }
  return TRUE;
}

static gboolean
add_keys (PstPgConnection *connection, const char *const *oid, PstTable *table, GCancellable *cancellable,
          GError **error)
{
  g_autoptr (PstResult) found = pst_pg_session_execute (connection, FIND_KEYS, oid, 1, cancellable, error);

  if (found == NULL)
    return FALSE;
  table->has_primary_key = found->cells->len > 0 && *pst_result_get (found, 0, 2) == 't';
  pst_table_add_keys (table, found);
  return TRUE;
}

static gboolean
add_references (PstPgConnection *connection, const char *const *oid, PstTable *table,
                GCancellable *cancellable, GError **error)
{
  g_autoptr (PstResult) found =
      pst_pg_session_execute (connection, FIND_REFERENCES, oid, 1, cancellable, error);

  for (guint row = 0; found != NULL && row < pst_result_get_n_rows (found);)
    {
      g_autoptr (PstTable) child = table_new (pst_result_get (found, row, 3), pst_result_get (found, row, 4));
      GStrv columns = pst_result_get_group (found, row, 1);

      pst_table_add_reference (table, child->sql_name, columns, pst_result_get_group (found, row, 2));
      row += g_strv_length (columns);
    }
  return found != NULL;
}

static PstTable *
describe_existing (PstPgConnection *connection, const PstPgRelation *relation, GCancellable *cancellable,
                   GError **error)
{
  g_autofree char *number = g_strdup_printf ("%u", relation->oid);
  const char *const oid[] = { number, NULL };
  g_auto (PstPgVisit) visit = { NULL };
  g_autoptr (PGresult) name = NULL;
  g_autoptr (PstTable) table = NULL;

  if (!pst_pg_visit_begin (&visit, connection, cancellable, error) ||
      !(name = pst_pg_connection_query (connection, FIND_NAME, oid, cancellable, error)))
    return NULL;
  if (PQntuples (name) == 0)
    {
      g_set_error (error, PST_ERROR, PST_ERROR_CHANGED, _("Table %s was replaced while it was looked at"),
                   relation->label);
      return NULL;
    }
  table = table_new (PQgetvalue (name, 0, 0), PQgetvalue (name, 0, 1));
  table->exists = TRUE;
  table->is_view = relation->kind == 'v' || relation->kind == 'm';
  if (!add_columns (connection, oid, table, cancellable, error) ||
      !add_keys (connection, oid, table, cancellable, error) ||
      !add_references (connection, oid, table, cancellable, error))
    return NULL;
  return g_steal_pointer (&table);
}

PstTable *
pst_pg_table_describe (PstPgConnection *connection, const char *typed, GCancellable *cancellable,
                       GError **error)
{
  const char *rest = typed;
  g_autofree char *first = take_name (&rest, TRUE);
  gboolean has_schema = *rest++ == '.';
  g_autofree char *name = has_schema ? take_name (&rest, FALSE) : g_strdup (first);
  g_autoptr (PstPgRelation) relation = NULL;

  /* The server would cut a long name, and might then find another table. */
  if (pst_dialect_name_fits (pst_dialect_find ("postgresql"), name) &&
      !pst_pg_catalog_find_relation (connection, typed, &relation, cancellable, error))
    return NULL;
  return relation != NULL ? describe_existing (connection, relation, cancellable, error)
                          : describe_missing (connection, has_schema ? first : "", name, cancellable, error);
}
