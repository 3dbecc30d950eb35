/* The least that a client can do with an ODBC driver: fetch blocks of rows into
 * bound columns, count them and keep nothing. The benchmark uses it as the floor.
 *
 *   discard-odbc CONNECTION-STRING N-ROWS QUERY...
 *
 * Each query gets a connection and a thread. Every column is bound as text,
 * which is what the server sends, so the driver has nothing to convert. */

#include "config.h"

#include <glib.h>
#include <sql.h>
#include <sqlext.h>
#include <stdlib.h>

#define BLOCK_ROWS 1024
#define MAX_CHARACTER_BYTES 4

static char *connection_string;
static SQLHENV environment;

static void
require (SQLRETURN status, SQLSMALLINT kind, SQLHANDLE handle)
{
  SQLCHAR state[6], message[SQL_MAX_MESSAGE_LENGTH] = "";

  if (status == SQL_SUCCESS)
    return;
  SQLGetDiagRec (kind, handle, 1, state, NULL, message, sizeof message, NULL);
  g_printerr ("discard-odbc: %s\n", message);
  exit (1);
}

static void
bind_columns (SQLHSTMT statement, GPtrArray *buffers)
{
  SQLSMALLINT n_columns = 0;

  require (SQLNumResultCols (statement, &n_columns), SQL_HANDLE_STMT, statement);
  for (SQLSMALLINT column = 1; column <= n_columns; column++)
    {
      SQLLEN n_characters = 0, n_bytes, *lengths;

      require (SQLColAttribute (statement, column, SQL_DESC_DISPLAY_SIZE, NULL, 0, NULL, &n_characters),
               SQL_HANDLE_STMT, statement);
      n_bytes = n_characters * MAX_CHARACTER_BYTES + 1;
      lengths = g_malloc (BLOCK_ROWS * (sizeof (SQLLEN) + n_bytes));
      g_ptr_array_add (buffers, lengths);
      require (SQLBindCol (statement, column, SQL_C_CHAR, lengths + BLOCK_ROWS, n_bytes, lengths),
               SQL_HANDLE_STMT, statement);
    }
}

static gpointer
count_rows (gpointer query)
{
  g_autoptr (GPtrArray) buffers = g_ptr_array_new_with_free_func (g_free);
  SQLULEN n_fetched = 0, n_rows = 0;
  SQLHDBC connection;
  SQLHSTMT statement;
  SQLRETURN status;

  require (SQLAllocHandle (SQL_HANDLE_DBC, environment, &connection), SQL_HANDLE_ENV, environment);
  require (SQLDriverConnect (connection, NULL, (SQLCHAR *) connection_string, SQL_NTS, NULL, 0, NULL,
                             SQL_DRIVER_NOPROMPT),
           SQL_HANDLE_DBC, connection);
  require (SQLAllocHandle (SQL_HANDLE_STMT, connection, &statement), SQL_HANDLE_DBC, connection);
  require (SQLSetStmtAttr (statement, SQL_ATTR_ROW_ARRAY_SIZE, GUINT_TO_POINTER (BLOCK_ROWS), 0),
           SQL_HANDLE_STMT, statement);
  require (SQLSetStmtAttr (statement, SQL_ATTR_ROWS_FETCHED_PTR, &n_fetched, 0), SQL_HANDLE_STMT, statement);
  require (SQLExecDirect (statement, query, SQL_NTS), SQL_HANDLE_STMT, statement);
  bind_columns (statement, buffers);
  for (; (status = SQLFetch (statement)) != SQL_NO_DATA; n_rows += n_fetched)
    require (status, SQL_HANDLE_STMT, statement);
  return GSIZE_TO_POINTER (n_rows);
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();
  gsize n_rows = 0;

  g_assert_cmpint (argc, >, 3);
  connection_string = argv[1];
  require (SQLAllocHandle (SQL_HANDLE_ENV, NULL, &environment), SQL_HANDLE_ENV, environment);
  require (SQLSetEnvAttr (environment, SQL_ATTR_ODBC_VERSION, GUINT_TO_POINTER (SQL_OV_ODBC3), 0),
           SQL_HANDLE_ENV, environment);
  for (int i = 3; i < argc; i++)
    g_ptr_array_add (threads, g_thread_new ("fetch", count_rows, argv[i]));
  for (guint i = 0; i < threads->len; i++)
    n_rows += GPOINTER_TO_SIZE (g_thread_join (threads->pdata[i]));
  g_assert_cmpuint (n_rows, ==, g_ascii_strtoull (argv[2], NULL, 10));
  return 0;
}
