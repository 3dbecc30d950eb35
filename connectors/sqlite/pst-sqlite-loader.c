/* Inserts many rows with each statement, which spares opening the table and
 * finding its end for each one. A batch's last few rows go one at a time.
 *
 * OR FAIL overrides the table's own ON CONFLICT clauses, which could drop rows or
 * replace NULLs. It needs no statement journal either, and tells how far it got.
 * But it also overrides what triggers say, so with those it is a last resort. */

#include "config.h"

#include "connectors/sqlite/pst-sqlite-loader.h"

#include "connect/pst-sql.h"
#include "connectors/sqlite/pst-sqlite-bind.h"
#include "connectors/sqlite/pst-sqlite-catalog.h"

#include <glib/gi18n-lib.h>

#define MAX_ROWS_PER_STATEMENT 32
#define MAX_VALUES_PER_STATEMENT 512

/* Whether the table has triggers, and whether it may have a conflict clause. */
#define FIND_HABITS \
  "SELECT coalesce(max(type = 'trigger'), 0), coalesce(max(type = 'table' AND sql LIKE '%ON%CONFLICT%'), 0)" \
  " FROM sqlite_schema WHERE '\"' || replace(tbl_name, '\"', '\"\"') || '\"' = ?1 COLLATE NOCASE"

typedef struct
{
  PstLoader parent;
  PstSqliteConnection *connection;
  PstSchema *schema;
  PstSqliteBinder *binders;
  const PstSqliteBinding **columns; /* of the current batch */
  PstBatch *scratch;

  sqlite3_stmt *one_row;
  sqlite3_stmt *many_rows;
  guint rows_per_statement;
  gboolean has_triggers;
  guint n_rows; /* since the last flush */
} PstSqliteLoader;

static inline int
bind_value (sqlite3_stmt *statement, int index, const PstSqliteBinding *binding)
{
  if (binding->kind == PST_SQLITE_INTEGER)
    return sqlite3_bind_int64 (statement, index, binding->integer);
  if (binding->kind == PST_SQLITE_TEXT)
    return sqlite3_bind_text (statement, index, (const char *) binding->data, (int) binding->length,
                              SQLITE_STATIC);
  if (binding->kind == PST_SQLITE_REAL)
    return sqlite3_bind_double (statement, index, binding->real);
  if (binding->kind == PST_SQLITE_BLOB)
    return sqlite3_bind_blob (statement, index, binding->data, (int) binding->length, SQLITE_STATIC);
  return sqlite3_bind_null (statement, index);
}

/* The message ends in TABLE.COLUMN, or in a list of them. */
static guint
find_column (const PstSqliteLoader *self, const char *message)
{
  const char *dot = strrchr (message, '.');

  for (guint i = 0; dot != NULL && strchr (message, '.') == dot && i < self->schema->n_fields; i++)
    if (g_str_equal (dot + 1, self->schema->fields[i].name))
      return i;
  return PST_NOWHERE;
}

static gboolean
fail_insert (PstSqliteLoader *self, guint first_row, guint n_rows, GError **error)
{
  sqlite3 *db = self->connection->db;
  int code = sqlite3_extended_errcode (db);
  gboolean is_counted =
      !self->has_triggers && (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY ||
                              code == SQLITE_CONSTRAINT_NOTNULL || code == SQLITE_CONSTRAINT_CHECK);
  guint column = !self->has_triggers && code != SQLITE_CONSTRAINT_CHECK
                     ? find_column (self, sqlite3_errmsg (db))
                     : PST_NOWHERE;

  pst_sqlite_connection_fail (self->connection, error);
  /* A function in a check, a generated column or an index can fail on a value, as json() does. */
  if (code == SQLITE_ERROR && error != NULL && g_error_matches (*error, PST_ERROR, PST_ERROR_FAILED))
    (*error)->code = PST_ERROR_VALUE;
  if (error != NULL && g_error_matches (*error, PST_ERROR, PST_ERROR_VALUE))
    pst_error_set_cell (error,
                        n_rows == 1  ? first_row
                        : is_counted ? first_row + sqlite3_changes (db)
                                     : PST_NOWHERE,
                        column);
  return FALSE;
}

static gboolean
insert_rows (PstSqliteLoader *self, guint first_row, guint n_rows, GError **error)
{
  sqlite3_stmt *statement = n_rows == 1 ? self->one_row : self->many_rows;
  guint n_columns = self->schema->n_fields;

  for (guint i = 0; i < n_columns; i++)
    for (guint row = 0; row < n_rows; row++)
      if (G_UNLIKELY (bind_value (statement, (int) (row * n_columns + i + 1),
                                  &self->columns[i][first_row + row]) != SQLITE_OK))
        {
          pst_sqlite_connection_fail (self->connection, error);
          pst_error_set_cell (error, first_row + row, i);
          return FALSE;
        }
  sqlite3_step (statement);
  return sqlite3_reset (statement) == SQLITE_OK || fail_insert (self, first_row, n_rows, error);
}

static gboolean
insert_batch (PstSqliteLoader *self, const PstBatch *batch, GError **error)
{
  /* Some failures end the transaction, and each row would then be committed. */
  if (sqlite3_get_autocommit (self->connection->db))
    return pst_fail (error, PST_ERROR_FAILED, _("SQLite has rolled the transaction back"));
  for (guint i = 0; i < self->schema->n_fields; i++)
    {
      self->columns[i] =
          pst_sqlite_bind_column (&self->binders[i], &batch->columns[i], batch->n_rows, self->scratch, error);
      if (self->columns[i] == NULL && error != NULL)
        pst_error_get_place (*error)->column = i;
      if (self->columns[i] == NULL)
        return FALSE;
    }
  for (guint row = 0, n_rows; row < batch->n_rows; row += n_rows)
    {
      n_rows = batch->n_rows - row >= self->rows_per_statement ? self->rows_per_statement : 1;
      if (!insert_rows (self, row, n_rows, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
pst_sqlite_loader_write (PstLoader *loader, const PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstSqliteLoader *self = (PstSqliteLoader *) loader;
  gboolean is_inserted;
  PstPlace *place;

  pst_sqlite_connection_watch (self->connection, cancellable);
  is_inserted = insert_batch (self, batch, error) &&
                (!self->connection->is_locked_out || pst_sqlite_connection_fail (self->connection, error));
  sqlite3_clear_bindings (self->one_row);
  sqlite3_clear_bindings (self->many_rows);
  pst_batch_reset (self->scratch);

  place = !is_inserted && error != NULL ? pst_error_get_place (*error) : NULL;
  if (place != NULL && place->row != PST_NOWHERE)
    place->row += self->n_rows;
  self->n_rows = is_inserted ? self->n_rows + batch->n_rows : 0;
  return is_inserted;
}

static gboolean
pst_sqlite_loader_flush (PstLoader *loader, GCancellable *cancellable, GError **error)
{
  ((PstSqliteLoader *) loader)->n_rows = 0;
  return TRUE;
}

static void
pst_sqlite_loader_free (PstLoader *loader)
{
  PstSqliteLoader *self = (PstSqliteLoader *) loader;

  sqlite3_finalize (self->one_row);
  sqlite3_finalize (self->many_rows);
  pst_batch_free (self->scratch);
  pst_schema_unref (self->schema);
  g_free (self->columns);
  g_free (self->binders);
  g_free (self);
}

static sqlite3_stmt *
prepare_insert (const PstSqliteLoader *self, const char *verb, const char *sql_name, guint n_rows,
                GError **error)
{
  g_autoptr (GString) sql = g_string_new (NULL);

  g_string_printf (sql, "%s INTO %s (", verb, sql_name);
  for (guint i = 0; i < self->schema->n_fields; i++)
    pst_sql_append_identifier (g_string_append (sql, i > 0 ? ", " : ""), self->schema->fields[i].name);
  for (guint i = 0; i < n_rows * self->schema->n_fields; i++)
    g_string_append (sql, i == 0 ? ") VALUES (?" : i % self->schema->n_fields == 0 ? "), (?" : ", ?");
  return pst_sqlite_connection_prepare (self->connection, g_string_append_c (sql, ')')->str, error);
}

PstLoader *
pst_sqlite_loader_new (PstSqliteConnection *connection, const char *sql_name, PstSchema *schema,
                       GError **error)
{
  g_autoptr (GPtrArray) habits = pst_sqlite_catalog_ask (connection, FIND_HABITS, sql_name, error);
  g_autoptr (PstLoader) loader = NULL;
  PstSqliteLoader *self;
  const char *verb;

  if (habits == NULL)
    return NULL;
  self = g_new (PstSqliteLoader, 1);
  *self = (PstSqliteLoader){
    .parent = { pst_sqlite_loader_write, pst_sqlite_loader_flush, pst_sqlite_loader_free },
    .connection = connection,
    .schema = pst_schema_ref (schema),
    .binders = g_new (PstSqliteBinder, schema->n_fields),
    .columns = g_new (const PstSqliteBinding *, schema->n_fields),
    .scratch = pst_batch_new (0),
    .rows_per_statement = CLAMP (MAX_VALUES_PER_STATEMENT / schema->n_fields, 1, MAX_ROWS_PER_STATEMENT),
    .has_triggers = g_str_equal (habits->pdata[0], "1"),
  };
  loader = &self->parent;
  for (guint i = 0; i < schema->n_fields; i++)
    self->binders[i] = pst_sqlite_binder_make (&schema->fields[i], connection->is_utf16);

  verb = self->has_triggers && g_str_equal (habits->pdata[1], "0") ? "INSERT" : "INSERT OR FAIL";
  if (!(self->one_row = prepare_insert (self, verb, sql_name, 1, error)) ||
      !(self->many_rows = prepare_insert (self, verb, sql_name, self->rows_per_statement, error)))
    return NULL;
  return g_steal_pointer (&loader);
}
