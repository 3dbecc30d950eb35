/* Rows come from a prepared statement, whose binary protocol spares the server
 * from printing numbers and dates, and is the only one to carry all of a FLOAT.
 * mysql_stmt_fetch() would convert them a value at a time. So their packets are
 * gathered whole, a batch's worth in one buffer, and decoded a column at a time. */

#include "config.h"

#include "connectors/mysql/pst-my-reader.h"

#include "connectors/mysql/pst-my-decode.h"
#include "connectors/mysql/pst-my-errors.h"
#include "connectors/mysql/pst-my-statement.h"

#include <glib/gi18n-lib.h>

/* Room for the row that crosses the batch's limit. */
#define SLACK_BYTES (32 * PST_KIB)
/* The first byte of the packet after the last row. The number of warnings follows. */
#define END_MARK 0xFE

typedef struct
{
  PstReader parent;
  PstMySnapshot *snapshot;
  PstMyConnection *connection; /* NULL after the last row */
  const PstSchema *schema;
  const GArray *places;
  guint batch_rows;
  gsize batch_bytes;
  guint32 *bounds;
} PstMyReader;

MYSQL_STMT *
pst_my_prepare (PstMyConnection *connection, const char *select, GCancellable *cancellable, GError **error)
{
  g_autoptr (MYSQL_STMT) statement = NULL;
  gboolean succeeded;
  gulong watch;

  if (!pst_my_connection_enter (connection, &watch, cancellable, error))
    return NULL;
  statement = mysql_stmt_init (connection->mysql);
  succeeded = statement != NULL && mysql_stmt_prepare (statement, select, strlen (select)) == 0;
  return pst_my_connection_leave (connection, watch, succeeded, statement, cancellable, error)
             ? g_steal_pointer (&statement)
             : NULL;
}

/* The library has not seen the rows go by, and would wait for them. */
static void
close_statement (PstMyConnection *connection)
{
  connection->mysql->status = MYSQL_STATUS_READY;
  g_clear_pointer (&connection->unfinished, mysql_stmt_close);
}

static gboolean
skip_rows (PstMyConnection *connection, GCancellable *cancellable, GError **error)
{
  MYSQL *mysql = connection->mysql;
  gboolean has_ended;
  gulong watch;

  pst_my_connection_interrupt (connection);
  if (!pst_my_connection_enter (connection, &watch, cancellable, error))
    return FALSE;
  while (!(has_ended = mysql_net_read_packet (mysql) == packet_error) && mysql->net.read_pos[0] != END_MARK)
    continue;
  if (!pst_my_connection_leave (connection, watch,
                                !has_ended || !pst_my_code_ends_connection (mysql_errno (mysql)), NULL,
                                cancellable, error))
    return FALSE;
  close_statement (connection);
  return TRUE;
}

PstMyConnection *
pst_my_acquire_ready (PstMySnapshot *snapshot, GCancellable *cancellable, GError **error)
{
  PstMyConnection *connection = pst_my_snapshot_acquire (snapshot, cancellable, error);

  if (connection == NULL || connection->unfinished == NULL || skip_rows (connection, cancellable, error))
    return connection;
  pst_my_snapshot_release (snapshot, connection);
  return NULL;
}

/* Returns FALSE if the library has an error. Sets *@n_warnings if the rows have ended. */
static gboolean
gather_rows (PstMyReader *self, PstBuffer **buffer, guint *n_rows, gint *n_warnings)
{
  MYSQL *mysql = self->connection->mysql;
  gsize end = 0;

  while (*n_rows < self->batch_rows && end < self->batch_bytes)
    {
      gsize length = mysql_net_read_packet (mysql);
      const guint8 *packet = mysql->net.read_pos;

      if (G_UNLIKELY (length == packet_error))
        return FALSE;
      if (G_UNLIKELY (packet[0] == END_MARK))
        {
          *n_warnings = length > 2 ? packet[1] | packet[2] << 8 : 0;
          break;
        }
      if (G_UNLIKELY (end + length > (*buffer)->capacity))
        pst_buffer_reserve (buffer, end, end + length);
      memcpy ((*buffer)->data + end, packet, length);
      self->bounds[++*n_rows] = end += length;
    }
  return TRUE;
}

static gboolean
pst_my_reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstMyReader *self = (PstMyReader *) reader;
  PstMyConnection *connection = self->connection;
  g_autoptr (PstBuffer) buffer = NULL;
  PstMyRows rows = { .bounds = self->bounds };
  gint n_warnings = -1;
  gboolean succeeded;
  gulong watch;

  if (connection == NULL)
    return TRUE;
  if (!pst_my_connection_enter (connection, &watch, cancellable, error))
    return FALSE;
  buffer = pst_buffer_new (self->batch_bytes + SLACK_BYTES);
  succeeded = gather_rows (self, &buffer, &rows.n_rows, &n_warnings);
  if (!pst_my_connection_leave (connection, watch, succeeded, NULL, cancellable, error))
    {
      if (!connection->is_lost)
        close_statement (connection);
      pst_my_snapshot_release (self->snapshot, g_steal_pointer (&self->connection));
      return FALSE;
    }

  rows.data = buffer->data;
  pst_batch_hold (batch, buffer);
  succeeded =
      pst_my_decode (&rows, mariadb_stmt_fetch_fields (connection->unfinished),
                     (const gint *) self->places->data, self->places->len, self->schema, batch, error);
  if (n_warnings < 0)
    return succeeded;

  close_statement (connection);
  succeeded = succeeded &&
              pst_my_check_warnings (connection, n_warnings, pst_my_code_cuts_result, cancellable, error);
  pst_my_snapshot_release (self->snapshot, g_steal_pointer (&self->connection));
  return succeeded;
}

static void
pst_my_reader_free (PstReader *reader)
{
  PstMyReader *self = (PstMyReader *) reader;

  if (self->connection != NULL)
    pst_my_snapshot_release (self->snapshot, self->connection);
  g_free (self->bounds);
  g_free (self);
}

static gboolean
start_rows (PstMyReader *self, const char *select, GCancellable *cancellable, GError **error)
{
  PstMyConnection *connection = self->connection;
  g_autoptr (MYSQL_STMT) statement = pst_my_prepare (connection, select, cancellable, error);
  gboolean succeeded;
  gulong watch;

  if (statement == NULL || !pst_my_connection_enter (connection, &watch, cancellable, error))
    return FALSE;
  succeeded = mysql_stmt_execute (statement) == 0;
  if (!pst_my_connection_leave (connection, watch, succeeded, statement, cancellable, error))
    return FALSE;
  connection->unfinished = g_steal_pointer (&statement);
  return mysql_stmt_field_count (connection->unfinished) == self->places->len ||
         pst_fail (error, PST_ERROR_CHANGED, _("The columns have changed since the copy began"));
}

PstReader *
pst_my_reader_new (PstMySnapshot *snapshot, const char *select, const PstSchema *schema, const GArray *places,
                   const PstReadLimits *limits, GCancellable *cancellable, GError **error)
{
  PstMyReader *self = g_new (PstMyReader, 1);
  g_autoptr (PstReader) reader = &self->parent;

  *self = (PstMyReader){
    .parent = { .read = pst_my_reader_read, .free = pst_my_reader_free },
    .snapshot = snapshot,
    .schema = schema,
    .places = places,
    .batch_rows = MIN (limits->batch_rows, limits->batch_bytes / (sizeof (guint64) * places->len) + 1),
    .batch_bytes = limits->batch_bytes,
    .connection = pst_my_acquire_ready (snapshot, cancellable, error),
  };
  self->bounds = g_new0 (guint32, self->batch_rows + 1);
  return self->connection != NULL && start_rows (self, select, cancellable, error) ? g_steal_pointer (&reader)
                                                                                   : NULL;
}
