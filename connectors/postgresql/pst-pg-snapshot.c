/* A snapshot alone does not keep rows: TRUNCATE, REFRESH and some kinds of ALTER
 * TABLE swap a table's file, and an older snapshot then finds it empty. Locks
 * prevent that, but a statement takes its snapshot before it waits for them, and
 * LOCK, which needs none, accepts only some kinds of relation. So the leader has the
 * statement planned, which locks all it reads, and starts again if any of those
 * relations was swapped meanwhile.
 *
 * The others take their own locks as they join, and give up soon. They would
 * queue behind a TRUNCATE that waits for the leader, and the server cannot see
 * that the leader in turn waits for them.
 *
 * Nothing outlasts the transaction, so that a pooler can stand in between. */

#include "config.h"

#include "connectors/postgresql/pst-pg-snapshot.h"

#include <glib/gi18n-lib.h>

#define MAX_ATTEMPTS 10
/* A pooler without a free connection accepts ours, and then says nothing. */
#define JOIN_TIMEOUT_US (3 * G_USEC_PER_SEC)
#define LEAVE_TIMEOUT_US (G_USEC_PER_SEC / 2)

#define BEGIN "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"

/* The server's timeouts would count the time spent waiting for a slow target.
 * The styles matter to values that travel as the server's text. */
#define COMMON_SETTINGS \
  "SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;" \
  "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL synchronize_seqscans = off;" \
  "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;" \
  "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;"

/* pg_class is read as of the snapshot, while the function answers for now. */
#define FIND_SWAPPED \
  "SELECT FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation" \
  " WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'" \
  " AND (c.oid IS NULL OR c.relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(c.oid)))"

struct _PstPgSnapshot
{
  PstPgAddress *address;
  GString *settings;
  char *explain;
  char *join; /* the statements that bring in another connection; NULL unless shared */
  guint n_connections;
  GAsyncQueue *idle;
};

static gboolean
execute (PstPgConnection *connection, const char *sql, GCancellable *cancellable, GError **error)
{
  g_autoptr (PGresult) result = pst_pg_connection_run (connection, sql, cancellable, error);

  return result != NULL;
}

/* A pooler can reuse a connection only if its transaction was ended. */
static void
leave (gpointer data)
{
  g_autoptr (PstPgConnection) connection = data;

  connection->deadline_us = g_get_monotonic_time () + LEAVE_TIMEOUT_US;
  if (PQtransactionStatus (connection->pq) == PQTRANS_INTRANS)
    execute (connection, "ROLLBACK", NULL, NULL);
}

static gboolean
begin_leader (PstPgSnapshot *snapshot, PstPgConnection *leader, const char *lock, GCancellable *cancellable,
              GError **error)
{
  g_autofree char *begin = g_strconcat (BEGIN, snapshot->settings->str, lock, NULL);

  for (guint attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
    {
      g_autoptr (PGresult) plan = NULL;
      g_autoptr (PGresult) swapped = NULL;

      if (!execute (leader, begin, cancellable, error) ||
          !(plan = pst_pg_connection_query (leader, snapshot->explain, NULL, cancellable, error)) ||
          !(swapped = pst_pg_connection_run (leader, FIND_SWAPPED, cancellable, error)))
        return FALSE;
      if (PQntuples (swapped) == 0)
        return TRUE;
      if (!execute (leader, "ROLLBACK", cancellable, error))
        return FALSE;
    }
  return pst_fail (error, PST_ERROR_CHANGED,
                   _("The tables to read were truncated or rewritten at each of %d attempts to lock them"),
                      MAX_ATTEMPTS);
}

PstPgSnapshot *
pst_pg_snapshot_new (PstPgAddress *address, PstPgConnection *leader, const char *settings, const char *lock,
                     const char *select, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstPgSnapshot) snapshot = g_new0 (PstPgSnapshot, 1);

  snapshot->address = pst_pg_address_ref (address);
  snapshot->explain = g_strdup_printf ("EXPLAIN (COSTS off) %s", select);
  snapshot->idle = g_async_queue_new_full (leave);
  snapshot->n_connections = 1;
  g_async_queue_push (snapshot->idle, leader);

  snapshot->settings = g_string_new (COMMON_SETTINGS);
  if (PQserverVersion (leader->pq) >= 170000)
    g_string_append (snapshot->settings, "SET LOCAL transaction_timeout = 0;");
  /* The server would refuse stray bytes too, but without saying where they are. */
  if (g_strcmp0 (PQparameterStatus (leader->pq, "server_encoding"), "SQL_ASCII") == 0)
    g_string_append (snapshot->settings, "SET LOCAL client_encoding = SQL_ASCII;");
  g_string_append (snapshot->settings, settings);

  return begin_leader (snapshot, leader, lock, cancellable, error) ? g_steal_pointer (&snapshot) : NULL;
}

void
pst_pg_snapshot_free (PstPgSnapshot *snapshot)
{
  g_async_queue_unref (snapshot->idle);
  pst_pg_address_unref (snapshot->address);
  g_string_free (snapshot->settings, TRUE);
  g_free (snapshot->explain);
  g_free (snapshot->join);
  g_free (snapshot);
}

/* Going back to the savepoint lets a transaction outlive an interrupted reader. */
gboolean
pst_pg_snapshot_seal (PstPgSnapshot *snapshot, const char *settings, gboolean is_shared,
                      GCancellable *cancellable, GError **error)
{
  PstPgConnection *leader = g_async_queue_pop (snapshot->idle);
  g_autofree char *finish = g_strconcat (settings, "SAVEPOINT reading", NULL);
  g_autoptr (PGresult) exported = NULL;

  g_async_queue_push (snapshot->idle, leader);
  if (is_shared)
    {
      exported = pst_pg_connection_run (
          leader, "SELECT pg_catalog.quote_literal(pg_catalog.pg_export_snapshot())", cancellable, error);
      if (exported == NULL)
        return FALSE;
      snapshot->join = g_strdup_printf (
          BEGIN
          "SET TRANSACTION SNAPSHOT %s; %s SET LOCAL lock_timeout = '250ms'; %s; SET LOCAL lock_timeout = 0; %s",
          PQgetvalue (exported, 0, 0), snapshot->settings->str, snapshot->explain, finish);
    }
  return execute (leader, finish, cancellable, error);
}

static PstPgConnection *
join (PstPgSnapshot *snapshot, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstPgConnection) connection = NULL;

  g_assert (snapshot->join != NULL);
  connection = pst_pg_connection_open (snapshot->address, cancellable, error);
  if (connection == NULL)
    return NULL;
  connection->deadline_us = g_get_monotonic_time () + JOIN_TIMEOUT_US;
  if (!execute (connection, snapshot->join, cancellable, error))
    return NULL;
  connection->deadline_us = 0;
  g_atomic_int_inc (&snapshot->n_connections);
  return g_steal_pointer (&connection);
}

guint
pst_pg_snapshot_grow (PstPgSnapshot *snapshot, guint n_wanted, GCancellable *cancellable)
{
  g_autoptr (GError) refusal = NULL;

  while (snapshot->join != NULL && snapshot->n_connections < n_wanted && refusal == NULL)
    {
      PstPgConnection *connection = join (snapshot, cancellable, &refusal);

      if (connection != NULL)
        g_async_queue_push (snapshot->idle, connection);
      else if (!g_cancellable_is_cancelled (cancellable))
        g_message (_("Reading with %u of %u connections. %s"), snapshot->n_connections, n_wanted,
                      refusal->message);
    }
  return snapshot->n_connections;
}

PstPgConnection *
pst_pg_snapshot_acquire (PstPgSnapshot *snapshot, GCancellable *cancellable, GError **error)
{
  PstPgConnection *connection = g_async_queue_try_pop (snapshot->idle);

  if (connection == NULL)
    return join (snapshot, cancellable, error);
  if (PQtransactionStatus (connection->pq) == PQTRANS_INTRANS ||
      (pst_pg_connection_drain (connection, cancellable, error) &&
       execute (connection, "ROLLBACK TO reading", cancellable, error)))
    return connection;
  pst_pg_snapshot_release (snapshot, connection);
  return NULL;
}

void
pst_pg_snapshot_release (PstPgSnapshot *snapshot, PstPgConnection *connection)
{
  pst_pg_connection_interrupt (connection);
  g_async_queue_push (snapshot->idle, connection);
}
