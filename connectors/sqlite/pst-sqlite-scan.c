#include "config.h"

#include "connectors/sqlite/pst-sqlite-scan.h"

#include <glib/gi18n-lib.h>

#define MAX_FETCHED_BYTES ((gsize) G_MAXINT32)

PstSqliteScan *
pst_sqlite_scan_new (PstSqliteSnapshot *snapshot, const char *sql, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstSqliteScan) scan = g_new0 (PstSqliteScan, 1);

  scan->snapshot = snapshot;
  scan->broken = g_array_new (FALSE, FALSE, sizeof (PstPlace));
  scan->connection = pst_sqlite_snapshot_acquire (snapshot, cancellable);
  scan->statement = pst_sqlite_connection_prepare (scan->connection, sql, error);
  if (scan->statement == NULL)
    return NULL;
  scan->n_columns = sqlite3_column_count (scan->statement);
  if (scan->n_columns == 0 || !sqlite3_stmt_readonly (scan->statement))
    g_set_error (error, PST_ERROR, PST_ERROR_FAILED, _("The query has to return rows, and change nothing"));
  else if (sqlite3_bind_parameter_count (scan->statement) > 0)
    g_set_error (error, PST_ERROR, PST_ERROR_FAILED,
                 _("The query has a parameter, and nothing gives it a value"));
  else
    return g_steal_pointer (&scan);
  return NULL;
}

static void
drop_rows (PstSqliteScan *scan)
{
  g_clear_pointer (&scan->cells, pst_buffer_unref);
  g_clear_pointer (&scan->bytes, pst_buffer_unref);
  g_array_set_size (scan->broken, 0);
  scan->n_bytes = scan->first_row = scan->end_row = 0;
}

void
pst_sqlite_scan_free (PstSqliteScan *scan)
{
  drop_rows (scan);
  g_array_unref (scan->broken);
  sqlite3_finalize (scan->statement);
  pst_sqlite_snapshot_release (scan->snapshot, scan->connection);
  g_free (scan);
}

/* All the columns' values come first, and then all their kinds. */
static PstSqliteValue *
get_values (const PstSqliteScan *scan, guint column)
{
  return (PstSqliteValue *) scan->cells->data + column * scan->stride;
}

static guint8 *
get_kinds (const PstSqliteScan *scan, guint column)
{
  return (guint8 *) get_values (scan, scan->n_columns) + column * scan->stride;
}

/* On the way to UTF-8, SQLite would join half a pair with whatever follows it. */
static gboolean
has_whole_pairs (sqlite3_value *value)
{
  const gunichar2 *units = sqlite3_value_text16 (value);
  gsize n_units = sqlite3_value_bytes16 (value) / sizeof *units;
  gboolean is_open = FALSE;

  for (gsize i = 0; i < n_units; i++)
    {
      if (is_open != ((units[i] & 0xFC00) == 0xDC00))
        return FALSE;
      is_open = (units[i] & 0xFC00) == 0xD800;
    }
  return !is_open;
}

static inline gboolean
keep_bytes (PstSqliteScan *scan, sqlite3_value *value, gboolean is_text, PstSqliteValue *slot, GError **error)
{
  const void *data;
  gsize length;

  data = is_text ? sqlite3_value_text (value) : sqlite3_value_blob (value);
  length = sqlite3_value_bytes (value);
  if (G_UNLIKELY (data == NULL) && (is_text || length > 0))
    return pst_fail (error, PST_ERROR_LIMIT, _("SQLite has no memory for the value"));
  if (G_UNLIKELY (scan->n_bytes + length > scan->bytes->capacity))
    {
      if (scan->n_bytes + length > MAX_FETCHED_BYTES)
        return pst_fail (error, PST_ERROR_LIMIT, _("The row is larger than 2 GiB"));
      pst_buffer_reserve (&scan->bytes, scan->n_bytes, scan->n_bytes + length);
    }
  if (length > 0)
    memcpy (scan->bytes->data + scan->n_bytes, data, length);
  *slot = (PstSqliteValue){ .offset = scan->n_bytes, .length = length };
  scan->n_bytes += length;
  return TRUE;
}

/* Each sqlite3_column_*() call checks the statement again, so only one is made for a value. */
static gboolean
keep_row (PstSqliteScan *scan, GError **error)
{
  PstSqliteValue *slot = get_values (scan, 0) + scan->end_row;
  guint8 *kind = get_kinds (scan, 0) + scan->end_row;

  for (guint i = 0; i < scan->n_columns; i++, slot += scan->stride, kind += scan->stride)
    {
      sqlite3_value *value = sqlite3_column_value (scan->statement, (int) i);
      int type = sqlite3_value_type (value);

      if (G_UNLIKELY (scan->connection->is_utf16) && type == SQLITE_TEXT && !has_whole_pairs (value))
        {
          g_array_append_vals (scan->broken, &(PstPlace){ scan->end_row, i }, 1);
          type = SQLITE_NULL;
        }
      if (type == SQLITE_INTEGER)
        {
          *kind = PST_SQLITE_INTEGER;
          slot->integer = sqlite3_value_int64 (value);
        }
      else if (type == SQLITE_FLOAT)
        {
          *kind = PST_SQLITE_REAL;
          slot->real = sqlite3_value_double (value);
        }
      else if (type == SQLITE_NULL)
        {
          *kind = PST_SQLITE_NULL;
          slot->integer = 0;
        }
      else if (keep_bytes (scan, value, type == SQLITE_TEXT, slot, error))
        *kind = type == SQLITE_TEXT ? PST_SQLITE_TEXT : PST_SQLITE_BLOB;
      else
        {
          pst_error_set_cell (error, scan->end_row, i);
          return FALSE;
        }
    }
  scan->end_row++;
  return TRUE;
}

gboolean
pst_sqlite_scan_fetch (PstSqliteScan *scan, const PstReadLimits *limits, GCancellable *cancellable,
                       GError **error)
{
  gsize row_bytes = scan->n_columns * sizeof (PstSqliteValue);
  guint max_rows = MIN (limits->batch_rows, limits->batch_bytes / row_bytes + 1);

  if (scan->first_row < scan->end_row)
    return TRUE;
  drop_rows (scan);
  pst_sqlite_connection_watch (scan->connection, cancellable);
  /* An odd number of cache lines, so that a row's values fall into different sets. */
  scan->stride = (max_rows + 7) / 16 * 16 + 8;
  scan->cells = pst_buffer_new (scan->stride * (row_bytes + scan->n_columns));
  scan->bytes = pst_buffer_new (limits->batch_bytes);

  while (!scan->has_ended && scan->end_row < max_rows &&
         scan->end_row * row_bytes + scan->n_bytes < limits->batch_bytes)
    {
      gboolean has_row;

      if (!pst_sqlite_connection_step (scan->connection, scan->statement, &has_row, error) ||
          (has_row && !keep_row (scan, error)))
        return FALSE;
      scan->has_ended = !has_row;
    }
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

PstSqliteCells
pst_sqlite_scan_get_cells (const PstSqliteScan *scan, guint column, guint max_rows)
{
  return (PstSqliteCells){
    .kinds = get_kinds (scan, column) + scan->first_row,
    .values = get_values (scan, column) + scan->first_row,
    .bytes = scan->bytes->data,
    .n_rows = MIN (scan->end_row - scan->first_row, max_rows),
  };
}
