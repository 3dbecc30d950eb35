/* Gathers a batch's worth of COPY rows in one buffer, which the batch's text
 * then points into. PQgetlineAsync() copies a row straight to where it belongs;
 * the newer PQgetCopyData() would allocate each one first. */

#include "config.h"

#include "connectors/postgresql/pst-pg-reader.h"

#include "connectors/postgresql/pst-pg-decode.h"

#include <glib/gi18n-lib.h>

/* Room for the row that crosses the batch's limit. */
#define SLACK_BYTES (32 * PST_KIB)
/* The server's limit is lower. */
#define MAX_GATHERED_BYTES ((gsize) G_MAXINT32)

static const guint8 stream_header[sizeof PST_PG_STREAM_HEADER - 1] = PST_PG_STREAM_HEADER;
static const guint8 stream_trailer[sizeof PST_PG_STREAM_TRAILER - 1] = PST_PG_STREAM_TRAILER;

typedef struct
{
  PstReader parent;
  PstPgSnapshot *snapshot;
  PstPgConnection *connection; /* NULL once the stream has ended */
  const PstSchema *schema;
  const PstPgColumn *columns;
  guint batch_rows;
  gsize batch_bytes;
  gboolean has_views;
  gboolean has_header;

  PstBuffer *buffer;
  guint32 *bounds;
  PstPgRows undecoded;
} PstPgReader;

/* Copies up to @room bytes of the current row. Returns their number, 0 at the end of the stream, or -1. */
static inline int
take_piece (PstPgReader *self, guint8 *to, gsize room, GCancellable *cancellable, GError **error)
{
  int length;

  while (G_UNLIKELY ((length = PQgetlineAsync (self->connection->pq, (char *) to, (int) room)) == 0))
    if (!pst_pg_connection_receive (self->connection, cancellable, error))
      return -1;
  return MAX (length, 0);
}

/* An error may come at any point, even after the trailer. */
static gboolean
end_stream (PstPgReader *self, gboolean has_trailer, GCancellable *cancellable, GError **error)
{
  g_autoptr (PGresult) outcome = NULL;
  guint8 excess;
  int n_excess = has_trailer ? take_piece (self, &excess, 1, cancellable, error) : 0;

  if (n_excess != 0)
    return n_excess > 0 && pst_pg_fail_malformed (error);
  outcome = pst_pg_connection_finish (self->connection, cancellable, error);
  if (outcome == NULL)
    return FALSE;
  if (!has_trailer)
    return pst_pg_fail_malformed (error);
  pst_pg_snapshot_release (self->snapshot, g_steal_pointer (&self->connection));
  return TRUE;
}

static gboolean
take_header (PstPgReader *self, GCancellable *cancellable, GError **error)
{
  guint8 header[sizeof stream_header];
  int length = take_piece (self, header, sizeof header, cancellable, error);

  if (length <= 0)
    return length == 0 && end_stream (self, FALSE, cancellable, error);
  self->has_header = length == sizeof header && memcmp (header, stream_header, sizeof header) == 0;
  return self->has_header || pst_pg_fail_malformed (error);
}

/* The row from @start on has filled the buffer up to *@end. Only its fields tell whether more is to come. */
static gboolean
take_rest_of_row (PstPgReader *self, gsize start, gsize *end, GCancellable *cancellable, GError **error)
{
  gsize needed;

  while ((needed = start + pst_pg_measure_row (self->buffer->data + start, *end - start)) > *end)
    {
      int length;

      if (needed > MAX_GATHERED_BYTES)
        return pst_pg_fail_malformed (error);
      pst_buffer_reserve (&self->buffer, *end, needed + SLACK_BYTES);
      length = take_piece (self, self->buffer->data + *end,
                           MIN (self->buffer->capacity, MAX_GATHERED_BYTES) - *end, cancellable, error);
      if (length <= 0)
        return length == 0 && end_stream (self, FALSE, cancellable, error);
      *end += length;
    }
  return TRUE;
}

static gboolean
gather_rows (PstPgReader *self, GCancellable *cancellable, GError **error)
{
  guint n_rows = 0;
  gsize end = 0;

  if (!self->has_header && !take_header (self, cancellable, error))
    return FALSE;

  self->buffer = pst_buffer_new (self->batch_bytes + SLACK_BYTES);
  while (n_rows < self->batch_rows && end < self->batch_bytes)
    {
      gsize start = end;
      int length =
          take_piece (self, self->buffer->data + start, self->buffer->capacity - start, cancellable, error);

      if (G_UNLIKELY (length <= (int) sizeof stream_trailer))
        {
          gboolean is_trailer =
              length == sizeof stream_trailer &&
              memcmp (self->buffer->data + start, stream_trailer, sizeof stream_trailer) == 0;

          if (length > 0 && !is_trailer)
            return pst_pg_fail_malformed (error);
          if (length < 0 || !end_stream (self, is_trailer, cancellable, error))
            return FALSE;
          break;
        }
      end += length;
      if (G_UNLIKELY (end == self->buffer->capacity) &&
          !take_rest_of_row (self, start, &end, cancellable, error))
        return FALSE;
      self->bounds[++n_rows] = end;
    }
  self->undecoded = (PstPgRows){ .data = self->buffer->data, .bounds = self->bounds, .n_rows = n_rows };
  return TRUE;
}

static gboolean
pst_pg_reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstPgReader *self = (PstPgReader *) reader;

  if (self->buffer == NULL && self->connection == NULL)
    return TRUE;
  if (self->buffer == NULL && !gather_rows (self, cancellable, error))
    return FALSE;
  if (!pst_pg_decode (self->schema, self->columns, &self->undecoded, 2 * self->batch_bytes, batch, error))
    return FALSE;

  if (self->has_views)
    pst_batch_hold (batch, self->buffer);
  self->undecoded.bounds += batch->n_rows;
  self->undecoded.n_rows -= batch->n_rows;
  if (self->undecoded.n_rows == 0)
    g_clear_pointer (&self->buffer, pst_buffer_unref);
  return TRUE;
}

static void
pst_pg_reader_free (PstReader *reader)
{
  PstPgReader *self = (PstPgReader *) reader;

  if (self->connection != NULL)
    pst_pg_snapshot_release (self->snapshot, self->connection);
  g_clear_pointer (&self->buffer, pst_buffer_unref);
  g_free (self->bounds);
  g_free (self);
}

PstReader *
pst_pg_reader_new (PstPgSnapshot *snapshot, const char *what, const PstSchema *schema,
                   const PstPgColumn *columns, const PstReadLimits *limits, GCancellable *cancellable,
                   GError **error)
{
  g_autofree char *copy = g_strdup_printf ("COPY %s TO STDOUT (FORMAT binary)", what);
  PstPgReader *self = g_new0 (PstPgReader, 1);
  g_autoptr (PstReader) reader = &self->parent;
  g_autoptr (PGresult) start = NULL;
  gsize slot_bytes = 0;

  *reader = (PstReader){ .read = pst_pg_reader_read, .free = pst_pg_reader_free };
  for (guint i = 0; i < schema->n_fields; i++)
    {
      slot_bytes += pst_storage_get_width (pst_type_get_storage (schema->fields[i].type));
      self->has_views |= columns[i].wire == PST_PG_WIRE_BYTES || columns[i].wire == PST_PG_WIRE_JSONB;
    }
  self->snapshot = snapshot;
  self->schema = schema;
  self->columns = columns;
  self->batch_bytes = limits->batch_bytes;
  self->batch_rows = MIN (limits->batch_rows, limits->batch_bytes / MAX (slot_bytes, 1) + 1);
  self->bounds = g_new0 (guint32, self->batch_rows + 1);

  self->connection = pst_pg_snapshot_acquire (snapshot, cancellable, error);
  if (self->connection == NULL)
    return NULL;
  start = pst_pg_connection_query (self->connection, copy, NULL, cancellable, error);
  return start != NULL ? g_steal_pointer (&reader) : NULL;
}
