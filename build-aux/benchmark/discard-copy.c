/* The least that a client can do with binary COPY streams: receive them, count
 * the rows and keep nothing. The benchmark uses it as the floor.
 *
 *   discard-copy URI N-ROWS QUERY...
 *
 * Each query gets a connection and a thread. libpq only signs in; the replies
 * are read straight from the socket, in large pieces, with few wake-ups. */

#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libpq-fe.h>
#include <stdlib.h>
#include <sys/socket.h>

#define BUFFER_BYTES (512 * 1024)
#define WAKE_BYTES (256 * 1024)
#define HEADER_BYTES 5

static const char *uri;

G_GNUC_NORETURN static void
fail (const char *message)
{
  g_printerr ("discard-copy: %s\n", message);
  exit (1);
}

/* Reads until the server hangs up. */
static gsize
count_data_messages (int socket_fd)
{
  g_autofree guint8 *buffer = g_malloc (BUFFER_BYTES);
  gsize n_messages = 0, n_held = 0, at = 0;
  gssize n_read;

  while ((n_read = recv (socket_fd, buffer + n_held, BUFFER_BYTES - n_held, 0)) > 0)
    {
      gsize end = n_held + n_read, n_passed;

      while (at + HEADER_BYTES <= end)
        {
          guint32 length;

          if (buffer[at] == 'E')
            fail ("the server refused a query");
          n_messages += buffer[at] == 'd';
          memcpy (&length, buffer + at + 1, sizeof length);
          at += 1 + (gsize) GUINT32_FROM_BE (length);
        }
      /* Keep the start of a split header. */
      n_passed = MIN (at, end);
      n_held = end - n_passed;
      memmove (buffer, buffer + n_passed, n_held);
      at -= n_passed;
    }
  if (n_read < 0)
    fail (g_strerror (errno));
  return n_messages;
}

static gpointer
count_rows (gpointer query)
{
  const char *names[] = { "dbname", "sslmode", "gssencmode", NULL };
  const char *values[] = { uri, "disable", "disable", NULL };
  g_autofree char *copy = g_strdup_printf ("COPY (%s) TO STDOUT (FORMAT binary)", (char *) query);
  PGconn *connection = PQconnectdbParams (names, values, TRUE);
  int socket_fd = PQsocket (connection), wake_bytes = WAKE_BYTES;
  gsize n_messages;

  if (PQstatus (connection) != CONNECTION_OK || !PQsendQuery (connection, copy))
    fail (PQerrorMessage (connection));
  /* With our side closed, the server hangs up once it has answered. */
  if (shutdown (socket_fd, SHUT_WR) != 0 || fcntl (socket_fd, F_SETFL, 0) != 0 ||
      setsockopt (socket_fd, SOL_SOCKET, SO_RCVLOWAT, &wake_bytes, sizeof wake_bytes) != 0)
    fail (g_strerror (errno));
  n_messages = count_data_messages (socket_fd);
  PQfinish (connection);
  return GSIZE_TO_POINTER (n_messages - 1); /* the last is the trailer */
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) threads = g_ptr_array_new ();
  gsize n_rows = 0;

  if (argc < 4)
    fail ("usage: discard-copy URI N-ROWS QUERY...");
  uri = argv[1];
  for (int i = 3; i < argc; i++)
    g_ptr_array_add (threads, g_thread_new ("copy", count_rows, argv[i]));
  for (guint i = 0; i < threads->len; i++)
    n_rows += GPOINTER_TO_SIZE (g_thread_join (threads->pdata[i]));
  if (n_rows != g_ascii_strtoull (argv[2], NULL, 10))
    fail ("the server sent another number of rows");
  return 0;
}
