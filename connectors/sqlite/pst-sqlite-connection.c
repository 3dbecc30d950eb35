#include "config.h"

#include "connectors/sqlite/pst-sqlite-connection.h"

#include <glib/gi18n-lib.h>

#define INSTRUCTIONS_PER_CHECK 50000
#define LOCK_POLL_MS 10
#define LOCK_TIMEOUT_MS 30000

static int
should_interrupt (void *data)
{
  PstSqliteConnection *connection = data;

  return g_cancellable_is_cancelled (connection->cancellable);
}

static int
wait_for_lock (void *data, int n_waits)
{
  g_usleep (LOCK_POLL_MS * 1000);
  return !should_interrupt (data) && n_waits < LOCK_TIMEOUT_MS / LOCK_POLL_MS;
}

/* Counting allocations would make every reader take one global lock. */
static gpointer
configure_library (gpointer data)
{
  sqlite3_config (SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3_initialize ();
  return NULL;
}

PstSqliteConnection *
pst_sqlite_connection_open (const char *path, GCancellable *cancellable, GError **error)
{
  static GOnce configured = G_ONCE_INIT;
  /* Otherwise SQLite gives ":memory:" and "file:..." meanings of their own. */
  g_autofree char *plain = g_strconcat (g_path_is_absolute (path) ? "" : "./", path, NULL);
  g_autofree char *shown = g_filename_display_name (path);
  g_autoptr (PstSqliteConnection) connection = g_new0 (PstSqliteConnection, 1);
  gint64 is_utf16 = FALSE;

  g_once (&configured, configure_library, NULL);
  if (sqlite3_open_v2 (plain, &connection->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
    {
      pst_fail_errno (error, sqlite3_system_errno (connection->db), _("Cannot open %s"), shown);
      return NULL;
    }
  pst_sqlite_connection_watch (connection, cancellable);
  sqlite3_progress_handler (connection->db, INSTRUCTIONS_PER_CHECK, should_interrupt, connection);
  sqlite3_busy_handler (connection->db, wait_for_lock, connection);

  /* This is also the first look at the file. */
  if (!pst_sqlite_connection_ask (connection, "SELECT encoding <> 'UTF-8' FROM pragma_encoding", &is_utf16,
                                  error))
    {
      g_prefix_error (error, _("Cannot open %s: "), shown);
      return NULL;
    }
  connection->is_utf16 = is_utf16 != 0;
  return g_steal_pointer (&connection);
}

void
pst_sqlite_connection_close (PstSqliteConnection *connection)
{
  sqlite3_close (connection->db);
  g_clear_object (&connection->cancellable);
  g_free (connection);
}

void
pst_sqlite_connection_watch (PstSqliteConnection *connection, GCancellable *cancellable)
{
  g_set_object (&connection->cancellable, cancellable);
}

gboolean
pst_sqlite_connection_fail (PstSqliteConnection *connection, GError **error)
{
  g_autofree char *message = g_utf8_make_valid (sqlite3_errmsg (connection->db), -1);
  int code = sqlite3_errcode (connection->db);

  if (g_cancellable_set_error_if_cancelled (connection->cancellable, error))
    return FALSE;
  if (sqlite3_extended_errcode (connection->db) == SQLITE_READONLY_ROLLBACK)
    return pst_fail (
        error, PST_ERROR_FAILED,
        _("A crash left the database half written; open it once with sqlite3, which repairs that"));
  return pst_fail (error,
                   code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? PST_ERROR_MALFORMED : PST_ERROR_FAILED,
                   _("SQLite says: %s"), message);
}

sqlite3_stmt *
pst_sqlite_connection_prepare (PstSqliteConnection *connection, const char *sql, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = NULL;
  g_autoptr (sqlite3_stmt) second = NULL;
  const char *rest;

  if (sqlite3_prepare_v2 (connection->db, sql, -1, &statement, &rest) != SQLITE_OK)
    pst_sqlite_connection_fail (connection, error);
  else if (statement == NULL || sqlite3_prepare_v2 (connection->db, rest, -1, &second, NULL) != SQLITE_OK ||
           second != NULL)
    g_set_error (error, PST_ERROR, PST_ERROR_FAILED, _("The query has to be one statement"));
  else
    return g_steal_pointer (&statement);
  return NULL;
}

gboolean
pst_sqlite_connection_step (PstSqliteConnection *connection, sqlite3_stmt *statement, gboolean *has_row,
                            GError **error)
{
  int outcome = sqlite3_step (statement);

  *has_row = outcome == SQLITE_ROW;
  return *has_row || outcome == SQLITE_DONE || pst_sqlite_connection_fail (connection, error);
}

gboolean
pst_sqlite_connection_ask (PstSqliteConnection *connection, const char *sql, gint64 *value, GError **error)
{
  g_autoptr (sqlite3_stmt) statement = pst_sqlite_connection_prepare (connection, sql, error);
  gboolean has_row;

  if (statement == NULL || !pst_sqlite_connection_step (connection, statement, &has_row, error))
    return FALSE;
  if (has_row)
    *value = sqlite3_column_int64 (statement, 0);
  return TRUE;
}
