/* Rows are written into a buffer, and each full buffer is one statement: the
 * file of a LOAD DATA LOCAL, or an INSERT where the server forbids that.
 *
 * LOCAL makes the server repair or skip what it cannot store, and say so only
 * in a warning. So any warning is a refusal, and so is a wrong count.
 *
 * The file is declared binary, so that binary values pass and no byte is taken
 * for part of a longer character. A column that cannot take UTF-8 bytes as they
 * are gets them through a variable. */

#include "config.h"

#include "connectors/mysql/pst-my-loader.h"

#include "connectors/mysql/pst-my-errors.h"
#include "connectors/mysql/pst-my-spell.h"
#include "connectors/mysql/pst-my-statement.h"

#include <glib/gi18n-lib.h>
#include <mysqld_error.h>

#define STATEMENT_BYTES PST_MIB
/* For a value's introducer, quotes and separator, or its NULL, and a row's brackets. */
#define MAX_FRAME_BYTES 16

typedef struct
{
  PstLoader parent;
  PstMyConnection *connection;
  PstSchema *columns;
  GPtrArray *types;    /* of PstMyType */
  GString *load;       /* NULL if rows are inserted */
  GString *insert;     /* up to the first row */
  guint8 escapes[256]; /* what follows the escape character in place of a byte; 0 if it stays */
  guint8 escape;

  PstBatch *scratch;
  PstBuffer *buffer;
  gsize n_bytes;
  guint n_rows;      /* in the buffer */
  guint n_rows_sent; /* since the last flush */
} PstMyLoader;

static void
restart (PstMyLoader *self)
{
  self->n_rows = 0;
  self->n_bytes = self->load != NULL ? 0 : self->insert->len;
  if (self->buffer == NULL || self->buffer->capacity > 4 * STATEMENT_BYTES)
    {
      g_clear_pointer (&self->buffer, pst_buffer_unref);
      self->buffer = pst_buffer_new (2 * STATEMENT_BYTES + self->n_bytes);
      memcpy (self->buffer->data, self->insert->str, self->n_bytes);
    }
}

static gboolean
names_column (const char *text, gsize length, const char *name)
{
  gsize name_length = strlen (name);
  const char *end = text + length - 1;

  return length >= name_length + 2 && (*end == '\'' || *end == '`') &&
         end[-1 - (gssize) name_length] == *end && memcmp (end - name_length, name, name_length) == 0;
}

/* Messages end with "column 'x' at row 3", where the server knows. The row is counted from the statement's
 * start, so it moves from the message to the place. */
static void
locate_refusal (const PstMyLoader *self, GError **error)
{
  g_autoptr (GRegex) pattern = g_regex_new (" at row ([0-9]{1,9})[^'`0-9]*[0-9]*\\W*$", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  guint row = self->n_rows == 1 ? 1 : 0, column = PST_NOWHERE;
  int start, end;

  if (error == NULL || !g_error_matches (*error, PST_ERROR, PST_ERROR_VALUE))
    return;
  if (g_regex_match (pattern, (*error)->message, 0, &match) &&
      g_match_info_fetch_pos (match, 1, &start, &end))
    {
      char *message = (*error)->message;

      row = MAX (row, g_ascii_strtoull (message + start, NULL, 10));
      start -= (int) strlen (" at row ");
      for (guint i = 0; i < self->columns->n_fields; i++)
        if (names_column (message, start, self->columns->fields[i].name))
          column = i;
      memmove (message + start, message + end, strlen (message + end) + 1);
    }
  pst_error_set_cell (error, row >= 1 && row <= self->n_rows ? self->n_rows_sent + row - 1 : PST_NOWHERE,
                      column);
}

/* That a statement is unsafe for the binary log says nothing about its rows. */
static gboolean
is_about_rows (guint code)
{
  return code != ER_BINLOG_UNSAFE_STATEMENT;
}

static PstResult *
run_statement (PstMyLoader *self, GCancellable *cancellable, GError **error)
{
  PstView rows = { self->buffer->data, self->n_bytes };
  PstResult *result;

  if (self->load == NULL)
    return pst_my_query_bytes (self->connection, rows, cancellable, error);
  self->connection->infile = rows;
  result = pst_my_query (self->connection, self->load->str, cancellable, error);
  self->connection->infile = (PstView){ 0 };
  return result;
}

static gboolean
send_rows (PstMyLoader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstResult) result = NULL;

  if (self->n_rows == 0)
    return TRUE;
  if (!(result = run_statement (self, cancellable, error)) ||
      !pst_my_check_warnings (self->connection, mysql_warning_count (self->connection->mysql), is_about_rows,
                              cancellable, error))
    {
      locate_refusal (self, error);
      return FALSE;
    }
  if (result->n_changed != self->n_rows)
    return pst_fail (error, PST_ERROR_VALUE, _("The server stored %zu of %u rows, and did not say why"),
                     (gsize) result->n_changed, self->n_rows);
  self->n_rows_sent += self->n_rows;
  restart (self);
  return TRUE;
}

static inline guint8 *
put (guint8 *out, const char *text)
{
  return mempcpy (out, text, strlen (text));
}

static inline guint8 *
put_escaped (const PstMyLoader *self, guint8 *out, PstView text)
{
  for (gsize i = 0; i < text.length; i++)
    {
      guint8 escaped = self->escapes[text.data[i]];

      if (G_UNLIKELY (escaped != 0))
        *out++ = self->escape;
      *out++ = escaped != 0 ? escaped : text.data[i];
    }
  return out;
}

static guint8 *
put_line (const PstMyLoader *self, const PstColumn *texts, gsize row, guint8 *out)
{
  for (guint i = 0; i < self->columns->n_fields; i++)
    {
      out = pst_column_is_valid (&texts[i], row)
                ? put_escaped (self, out, ((const PstView *) texts[i].values)[row])
                : put (out, "\\N");
      *out++ = '\t';
    }
  out[-1] = '\n';
  return out;
}

static guint8 *
put_tuple (const PstMyLoader *self, const PstColumn *texts, gsize row, guint8 *out)
{
  out = put (out, self->n_rows > 0 ? ",(" : " (");
  for (guint i = 0; i < self->columns->n_fields; i++)
    {
      const PstMyFamily *family = ((const PstMyType *) self->types->pdata[i])->family;
      PstView text = ((const PstView *) texts[i].values)[row];

      if (!pst_column_is_valid (&texts[i], row))
        out = put (out, "NULL");
      /* A BIT would take a string for its bytes. */
      else if (family->kind == PST_MY_BIT)
        out = put_escaped (self, out, text);
      else
        out =
            put (put_escaped (self, put (out, family->id == PST_TYPE_BINARY ? "_binary'" : "'"), text), "'");
      *out++ = ',';
    }
  out[-1] = ')';
  return out;
}

static gboolean
add_row (PstMyLoader *self, const PstColumn *texts, gsize row, GCancellable *cancellable, GError **error)
{
  gsize max_bytes = self->load != NULL ? G_MAXSIZE : self->connection->max_packet_bytes - 2;
  gsize room = 0;

  for (guint i = 0; i < self->columns->n_fields; i++)
    room += MAX_FRAME_BYTES +
            (pst_column_is_valid (&texts[i], row) ? 2 * ((const PstView *) texts[i].values)[row].length : 0);
  if (self->n_bytes + room > MIN (STATEMENT_BYTES, max_bytes) && !send_rows (self, cancellable, error))
    return FALSE;

  if (self->n_bytes + room > self->buffer->capacity)
    pst_buffer_reserve (&self->buffer, self->n_bytes, self->n_bytes + room);
  self->n_bytes =
      (self->load != NULL ? put_line : put_tuple) (self, texts, row, self->buffer->data + self->n_bytes) -
      self->buffer->data;
  if (self->n_bytes > max_bytes)
    return pst_fail_at (
        error, PST_ERROR_VALUE, self->n_rows_sent, PST_NOWHERE,
        _("the row takes %zu bytes as an INSERT; raise the server's max_allowed_packet of %zu, or turn on its local_infile"),
        self->n_bytes, self->connection->max_packet_bytes);
  self->n_rows++;
  return TRUE;
}

static gboolean
add_rows (PstMyLoader *self, const PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstColumn *texts = self->scratch->columns;

  for (guint i = 0; i < self->columns->n_fields; i++)
    if (!pst_my_spell_column (self->types->pdata[i], &self->columns->fields[i], self->connection->is_mariadb,
                              &batch->columns[i], batch->n_rows, self->scratch, &texts[i], error))
      {
        if (error != NULL)
          pst_error_set_cell (error, self->n_rows_sent + self->n_rows + pst_error_get_place (*error)->row, i);
        return FALSE;
      }
  for (gsize row = 0; row < batch->n_rows; row++)
    if (!add_row (self, texts, row, cancellable, error))
      return FALSE;
  return TRUE;
}

static gboolean
pst_my_loader_write (PstLoader *loader, const PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstMyLoader *self = (PstMyLoader *) loader;
  gboolean succeeded = add_rows (self, batch, cancellable, error);

  pst_batch_reset (self->scratch);
  if (!succeeded)
    {
      self->n_rows_sent = 0;
      restart (self);
    }
  return succeeded;
}

static gboolean
pst_my_loader_flush (PstLoader *loader, GCancellable *cancellable, GError **error)
{
  PstMyLoader *self = (PstMyLoader *) loader;
  gboolean succeeded = send_rows (self, cancellable, error);

  self->n_rows_sent = 0;
  restart (self);
  return succeeded;
}

static void
pst_my_loader_free (PstLoader *loader)
{
  PstMyLoader *self = (PstMyLoader *) loader;

  if (self->load != NULL)
    g_string_free (self->load, TRUE);
  g_string_free (self->insert, TRUE);
  g_ptr_array_unref (self->types);
  pst_schema_unref (self->columns);
  pst_batch_free (self->scratch);
  g_clear_pointer (&self->buffer, pst_buffer_unref);
  g_free (self);
}

/* What turns the bytes in a variable into a value of @type, around the variable; or NULL if nothing need. */
static const char *const *
choose_conversion (const PstMyType *type)
{
  static const char *const to_number[] = { "CAST(", " AS UNSIGNED)" };
  static const char *const to_text[] = { "CONVERT(", " USING utf8mb4)" };

  if (type->family->kind == PST_MY_BIT)
    return to_number;
  if (type->family->kind == PST_MY_JSON || type->family->kind == PST_MY_OTHER ||
      (type->charset != NULL && !pst_my_type_is_utf8 (type)))
    return to_text;
  return NULL;
}

/* Once a load assigns to any column or fires a trigger, MariaDB numbers a zero in an
 * AUTO_INCREMENT column whatever the SQL mode, unless that is assigned to as well. */
static gboolean
find_identity (const PstMyLoader *self, const char *sql_name, char **identity, GCancellable *cancellable,
               GError **error)
{
  g_autofree char *sql =
      g_strdup_printf ("SHOW COLUMNS FROM %s WHERE Extra LIKE '%%auto_increment%%'", sql_name);
  g_autoptr (PstResult) found = pst_my_query (self->connection, sql, cancellable, error);

  *identity = found != NULL ? g_strdup (pst_my_result_find (found, 0, "Field")) : NULL;
  return found != NULL;
}

static void
format_statements (PstMyLoader *self, const char *sql_name, const char *identity)
{
  static const char *const as_it_is[] = { "", "" };
  g_autoptr (GString) conversions = g_string_new (NULL);

  g_string_printf (self->insert, "INSERT INTO %s ", sql_name);
  g_string_printf (self->load,
                   "LOAD DATA LOCAL INFILE 'penstock' INTO TABLE %s CHARACTER SET binary"
                   " FIELDS TERMINATED BY X'09' ESCAPED BY X'5C' LINES TERMINATED BY X'0A' ",
                   sql_name);
  for (guint i = 0; i < self->columns->n_fields; i++)
    {
      const char *name = self->columns->fields[i].name;
      const char *const *conversion =
          g_strcmp0 (name, identity) == 0 ? as_it_is : choose_conversion (self->types->pdata[i]);

      pst_my_append_name (g_string_append (self->insert, i == 0 ? "(" : ", "), name);
      g_string_append (self->load, i == 0 ? "(" : ", ");
      if (conversion == NULL)
        pst_my_append_name (self->load, name);
      else
        {
          g_string_append_printf (self->load, "@penstock%u", i);
          pst_my_append_name (g_string_append (conversions, conversions->len == 0 ? " SET " : ", "), name);
          g_string_append_printf (conversions, " = %s@penstock%u%s", conversion[0], i, conversion[1]);
        }
    }
  g_string_append (self->insert, ") VALUES");
  g_string_append_printf (self->load, ")%s", conversions->str);
}

/* An empty load shows whether the server, and whatever stands before it, allows one. */
static gboolean
choose_statement (PstMyLoader *self, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) refusal = NULL;
  g_autoptr (PstResult) result = NULL;

  restart (self);
  result = run_statement (self, cancellable, &refusal);
  if (result != NULL)
    {
      self->escape = self->escapes['\\'] = '\\';
      self->escapes['\t'] = 't';
      self->escapes['\n'] = 'n';
      return TRUE;
    }
  if (!g_error_matches (refusal, PST_ERROR, PST_ERROR_FAILED))
    {
      g_propagate_error (error, g_steal_pointer (&refusal));
      return FALSE;
    }

  g_debug ("Loading with INSERT, because of %s", refusal->message);
  g_string_free (g_steal_pointer (&self->load), TRUE);
  g_clear_pointer (&self->buffer, pst_buffer_unref);
  restart (self);
  self->escape = self->escapes['\''] = '\'';
  if ((self->connection->mysql->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES) == 0)
    self->escape = self->escapes['\\'] = '\\';
  return TRUE;
}

PstLoader *
pst_my_loader_new (PstMyConnection *connection, const char *sql_name, PstSchema *columns,
                   GCancellable *cancellable, GError **error)
{
  PstMyLoader *self = g_new (PstMyLoader, 1);
  g_autoptr (PstLoader) loader = &self->parent;
  g_autofree char *identity = NULL;

  *self = (PstMyLoader){
    .parent = { pst_my_loader_write, pst_my_loader_flush, pst_my_loader_free },
    .connection = connection,
    .columns = pst_schema_ref (columns),
    .types = g_ptr_array_new_with_free_func ((GDestroyNotify) pst_my_type_free),
    .load = g_string_new (NULL),
    .insert = g_string_new (NULL),
    .scratch = pst_batch_new (columns->n_fields),
  };
  for (guint i = 0; i < columns->n_fields; i++)
    g_ptr_array_add (self->types, pst_my_type_parse (columns->fields[i].source_type));
  if (!find_identity (self, sql_name, &identity, cancellable, error))
    return NULL;
  format_statements (self, sql_name, identity);
  return choose_statement (self, cancellable, error) ? g_steal_pointer (&loader) : NULL;
}
