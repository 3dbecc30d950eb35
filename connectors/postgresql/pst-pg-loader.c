/* One COPY runs from the first write to the flush. The socket's buffer holds
 * many batches, so the server has work while the next one is encoded.
 *
 * Some types that are given as text, such as numeric(5,2)[] or interval day, are
 * rounded or cut to fit without a word. Only the server can read those, so it is
 * asked about each batch first, and each batch then has a COPY of its own. */

#include "config.h"

#include "connectors/postgresql/pst-pg-loader.h"

#include "connect/pst-sql.h"
#include "connectors/postgresql/pst-pg-catalog.h"
#include "connectors/postgresql/pst-pg-encode.h"

#include <glib/gi18n-lib.h>

#define SEND_BYTES (128 * PST_KIB)

typedef struct
{
  PstLoader parent;
  PstPgConnection *connection;
  PstSchema *schema;
  GArray *columns; /* PstPgColumns */
  PstPgEncoder *encoder;
  GString *statement;
  char *context; /* how the server's account of a refusal starts, up to the line's number */

  gboolean is_copying;
  PstBuffer *buffer;
  gsize n_unsent_bytes;
  guint n_rows;         /* since the last flush */
  guint n_earlier_rows; /* of those, in statements that have ended */
} PstPgLoader;

static guint
find_column (const PstPgLoader *self, const char *text)
{
  guint found = PST_NOWHERE;

  for (guint i = 0; text != NULL && i < self->schema->n_fields; i++)
    {
      const char *name = self->schema->fields[i].name;

      if (!g_str_has_prefix (text, name) ||
          (text[strlen (name)] != '\0' && !g_str_has_prefix (text + strlen (name), ": ")))
        continue;
      if (found != PST_NOWHERE)
        return PST_NOWHERE;
      found = i;
    }
  return found;
}

/* The context ends in `COPY t, line 5, column x: "value"`, if the server speaks English. Rows are
 * stored many at a time, so the line need not be that of one which is too large. */
static void
locate_refusal (const PstPgLoader *self, GError **error)
{
  const PGresult *failure = self->connection->failure;
  const char *context = PQresultErrorField (failure, PG_DIAG_CONTEXT);
  const char *frame = context != NULL ? strstr (context, self->context) : NULL;
  guint column = PST_NOWHERE;
  guint64 line;
  char *rest;

  if (frame == NULL || frame != g_strrstr (context, self->context) ||
      pst_pg_connection_failed_with (self->connection, "54000"))
    return;
  line = g_ascii_strtoull (frame + strlen (self->context), &rest, 10);
  if (line == 0 || line > self->n_rows - self->n_earlier_rows)
    return;
  if (g_str_has_prefix (rest, ", column "))
    {
      column = find_column (self, rest + strlen (", column "));
      /* A type's own parser may call its input a syntax error, or an internal one. */
      if (error != NULL && g_error_matches (*error, PST_ERROR, PST_ERROR_FAILED) &&
          (pst_pg_connection_failed_with (self->connection, "42601") ||
           pst_pg_connection_failed_with (self->connection, "XX000")))
        (*error)->code = PST_ERROR_VALUE;
    }
  else if (frame == context)
    column = find_column (self, PQresultErrorField (failure, PG_DIAG_COLUMN_NAME));
  if (error != NULL && g_error_matches (*error, PST_ERROR, PST_ERROR_VALUE))
    pst_error_set_cell (error, self->n_earlier_rows + line - 1, column);
}

static void
append_mark (PstPgLoader *self, const char *mark, gsize length)
{
  if (pst_pg_encoder_is_text (self->encoder))
    return;
  pst_buffer_reserve (&self->buffer, self->n_unsent_bytes, self->n_unsent_bytes + length);
  memcpy (self->buffer->data + self->n_unsent_bytes, mark, length);
  self->n_unsent_bytes += length;
}

static gboolean
send_rows (PstPgLoader *self, GCancellable *cancellable, GError **error)
{
  gsize length = self->n_unsent_bytes;

  self->n_unsent_bytes = 0;
  return pst_pg_connection_send (self->connection, self->buffer->data, length, cancellable, error);
}

static gboolean
begin_copy (PstPgLoader *self, GCancellable *cancellable, GError **error)
{
  if (self->is_copying)
    return TRUE;
  if (!pst_pg_connection_drain (self->connection, cancellable, error) ||
      !pst_pg_connection_do (self->connection, self->statement->str, cancellable, error))
    return FALSE;
  self->is_copying = TRUE;
  self->n_earlier_rows = self->n_rows;
  self->buffer = pst_buffer_new (2 * SEND_BYTES);
  append_mark (self, PST_PG_STREAM_HEADER, sizeof PST_PG_STREAM_HEADER - 1);
  return TRUE;
}

static void
forget_copy (PstPgLoader *self)
{
  self->is_copying = FALSE;
  self->n_unsent_bytes = 0;
  g_clear_pointer (&self->buffer, pst_buffer_unref);
}

static gboolean
end_copy (PstPgLoader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (PGresult) outcome = NULL;

  if (!self->is_copying)
    return TRUE;
  append_mark (self, PST_PG_STREAM_TRAILER, sizeof PST_PG_STREAM_TRAILER - 1);
  if (!send_rows (self, cancellable, error))
    return FALSE;
  forget_copy (self);
  if (PQputCopyEnd (self->connection->pq, NULL) != 1)
    return pst_pg_connection_fail_lost (self->connection, error);
  outcome = pst_pg_connection_finish (self->connection, cancellable, error);
  if (outcome == NULL)
    locate_refusal (self, error);
  return outcome != NULL;
}

static gboolean
check_narrow_column (PstPgLoader *self, const PstBatch *batch, guint index, const char *wider,
                     GCancellable *cancellable, GError **error)
{
  const char *type = self->schema->fields[index].source_type;
  g_autoptr (PstBatch) scratch = pst_batch_new (0);
  PstColumn column = pst_column_flatten (&batch->columns[index], PST_STORAGE_VIEW, batch->n_rows, scratch);
  g_autoptr (GString) values = g_string_new ("{");
  g_autofree char *sql = g_strdup_printf (
      "SELECT place - 1, given FROM pg_catalog.unnest($1::pg_catalog.text[]) WITH ORDINALITY batch (given, place)"
      " WHERE given::%s <> given::%s::pg_catalog.text::%s ORDER BY 1 LIMIT 1",
      wider, type, wider);
  g_autoptr (PGresult) changed = NULL;
  g_autofree char *shown = NULL;

  for (guint row = 0; row < batch->n_rows; row++)
    pst_pg_array_append (values, pst_column_is_valid (&column, row) ? ((const PstView *) column.values)[row]
                                                                    : (PstView){ NULL });
  changed = pst_pg_connection_query (self->connection, sql,
                                     (const char *[]){ g_string_append_c (values, '}')->str, NULL },
                                     cancellable, error);
  if (changed == NULL)
    pst_error_set_cell (error, PST_NOWHERE, index);
  if (PQntuples (changed) == 0)
    return changed != NULL;
  shown = pst_quote_value ((const guint8 *) PQgetvalue (changed, 0, 1), PQgetlength (changed, 0, 1));
  return pst_fail_at (error, PST_ERROR_VALUE, self->n_rows + pst_pg_result_get_integer (changed, 0, 0), index,
                      _("%s cannot be stored exactly as %s"), shown, type);
}

static gboolean
write_rows (PstPgLoader *self, const PstBatch *batch, GCancellable *cancellable, GError **error)
{
  for (guint i = 0; i < self->columns->len; i++)
    {
      const char *wider = pst_pg_type_get_wider (&g_array_index (self->columns, PstPgColumn, i).base);

      if (wider != NULL && (!end_copy (self, cancellable, error) ||
                            !check_narrow_column (self, batch, i, wider, cancellable, error)))
        return FALSE;
    }
  if (!pst_pg_encoder_start (self->encoder, batch, error))
    {
      if (error != NULL)
        pst_error_get_place (*error)->row += self->n_rows;
      return FALSE;
    }
  if (!begin_copy (self, cancellable, error))
    return FALSE;
  self->n_rows += batch->n_rows;
  while (pst_pg_encoder_take (self->encoder, &self->buffer, &self->n_unsent_bytes))
    if (self->n_unsent_bytes >= SEND_BYTES && !send_rows (self, cancellable, error))
      return FALSE;
  return TRUE;
}

/* After a cancellation this does not wait, and the connection's next user ends the statement. */
static gboolean
give_up (PstPgLoader *self, GCancellable *cancellable)
{
  forget_copy (self);
  self->n_rows = 0;
  pst_pg_connection_drain (self->connection, cancellable, NULL);
  return FALSE;
}

static gboolean
pst_pg_loader_write (PstLoader *loader, const PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstPgLoader *self = (PstPgLoader *) loader;

  return write_rows (self, batch, cancellable, error) || give_up (self, cancellable);
}

static gboolean
pst_pg_loader_flush (PstLoader *loader, GCancellable *cancellable, GError **error)
{
  PstPgLoader *self = (PstPgLoader *) loader;

  if (!end_copy (self, cancellable, error))
    return give_up (self, cancellable);
  self->n_rows = 0;
  return TRUE;
}

static void
pst_pg_loader_free (PstLoader *loader)
{
  PstPgLoader *self = (PstPgLoader *) loader;

  forget_copy (self);
  g_clear_pointer (&self->encoder, pst_pg_encoder_free);
  g_string_free (self->statement, TRUE);
  g_array_unref (self->columns);
  pst_schema_unref (self->schema);
  g_free (self->context);
  g_free (self);
}

/* The binary format names no types, so bytes that were meant for another one could pass. */
static gboolean
check_types (const PstPgLoader *self, const PstSchema *actual, GError **error)
{
  for (guint i = 0; i < actual->n_fields; i++)
    {
      const PstPgBaseType *base = &g_array_index (self->columns, PstPgColumn, i).base;
      const PstField *field = &self->schema->fields[i];
      PstTypeId id = field->type.id;
      gboolean is_same = pst_type_equal (field->type, actual->fields[i].type) &&
                         field->n_dropped_digits >= actual->fields[i].n_dropped_digits;
      gboolean is_fitted =
          base->oid == PST_PG_OID_NUMERIC
              ? id == PST_TYPE_TEXT || (id == PST_TYPE_DECIMAL && base->modifier < 0)
              : base->oid == PST_PG_OID_INTERVAL && id == PST_TYPE_INTERVAL && base->modifier < 0;

      if (!is_same && !is_fitted)
        return pst_fail (error, PST_ERROR_CHANGED, _("Column \"%s\" was changed to %s during the copy"),
                         field->name, actual->fields[i].source_type);
    }
  return TRUE;
}

/* As text, 12.34 would be 1234 in a locale that groups digits with points. */
static gboolean
has_money (const PstPgLoader *self)
{
  for (guint i = 0; i < self->columns->len; i++)
    if (g_array_index (self->columns, PstPgColumn, i).wire == PST_PG_WIRE_MONEY)
      return TRUE;
  return FALSE;
}

static gboolean
find_context (PstPgLoader *self, const char *sql_name, GCancellable *cancellable, GError **error)
{
  g_autoptr (PGresult) name = pst_pg_connection_query (
      self->connection, "SELECT relname FROM pg_catalog.pg_class WHERE oid = $1::pg_catalog.regclass",
      (const char *[]){ sql_name, NULL }, cancellable, error);

  if (name != NULL)
    self->context = g_strdup_printf ("COPY %s, line ", PQgetvalue (name, 0, 0));
  return name != NULL;
}

PstLoader *
pst_pg_loader_new (PstPgConnection *connection, const char *sql_name, PstSchema *schema,
                   GCancellable *cancellable, GError **error)
{
  PstPgLoader *self = g_new (PstPgLoader, 1);
  g_autoptr (PstLoader) loader = &self->parent;
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (PstSchema) actual = NULL;
  g_autofree char *select = NULL;
  gboolean is_text;

  *self = (PstPgLoader){
    .parent = { pst_pg_loader_write, pst_pg_loader_flush, pst_pg_loader_free },
    .connection = connection,
    .schema = pst_schema_ref (schema),
    .columns = g_array_new (FALSE, FALSE, sizeof (PstPgColumn)),
    .statement = g_string_new (NULL),
  };
  for (guint i = 0; i < schema->n_fields; i++)
    pst_sql_append_identifier (g_string_append (names, i > 0 ? ", " : ""), schema->fields[i].name);
  select = g_strdup_printf ("SELECT %s FROM %s", names->str, sql_name);
  actual = pst_pg_catalog_describe_target (connection, select, self->columns, cancellable, error);
  if (actual == NULL || !check_types (self, actual, error) ||
      !find_context (self, sql_name, cancellable, error))
    return NULL;

  self->encoder = pst_pg_encoder_new (schema, (const PstPgColumn *) self->columns->data);
  is_text = pst_pg_encoder_is_text (self->encoder);
  g_string_printf (self->statement, "%sCOPY %s (%s) FROM STDIN (FORMAT %s)",
                   is_text && has_money (self) ? "SET LOCAL lc_monetary = 'C'; " : "", sql_name, names->str,
                   is_text ? "text" : "binary");
  return g_steal_pointer (&loader);
}
