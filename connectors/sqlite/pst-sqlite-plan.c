/* Rowids usually count up from one, and arithmetic finds the cuts. Where a few
 * probes show otherwise, the table is walked, which decodes no row. A part holds
 * its first and last rowid, both included, since no number follows the largest. */

#include "config.h"

#include "connectors/sqlite/pst-sqlite-plan.h"

#include <inttypes.h>

#define N_PROBES 16
#define PROBE_ROWIDS 256
#define MIN_DENSITY 0.7

static char *
format_range (const PstSqliteTable *table, const char *what, gint64 first, gint64 last)
{
  return g_strdup_printf ("SELECT %s FROM %s NOT INDEXED WHERE %s BETWEEN %" PRId64 " AND %" PRId64
                          " ORDER BY %s",
                          what, table->quoted, table->rowid, first, last, table->rowid);
}

/* @suffix follows ORDER BY. */
static gboolean
ask_range (PstSqliteConnection *connection, const PstSqliteTable *table, const char *what, gint64 first,
           gint64 last, const char *suffix, gint64 *value, GError **error)
{
  g_autofree char *range = format_range (table, what, first, last);
  g_autofree char *sql = g_strconcat (range, " ", suffix, NULL);

  return pst_sqlite_connection_ask (connection, sql, value, error);
}

gboolean
pst_sqlite_plan_survey (PstSqliteConnection *connection, const PstSqliteTable *table, PstSqliteRowids *rowids,
                        GError **error)
{
  g_autofree char *count = g_strconcat ("SELECT count(*) FROM ", table->quoted, NULL);
  gint64 n_rows = 0;
  guint64 span;

  *rowids = (PstSqliteRowids){ 0 };
  if (!ask_range (connection, table, table->rowid, G_MININT64, G_MAXINT64, "ASC", &rowids->first, error) ||
      !ask_range (connection, table, table->rowid, G_MININT64, G_MAXINT64, "DESC", &rowids->last, error))
    return FALSE;

  span = (guint64) rowids->last - (guint64) rowids->first;
  for (guint i = 0; i < N_PROBES && span >= N_PROBES * PROBE_ROWIDS && span <= G_MAXUINT32; i++)
    {
      gint64 start = rowids->first + (gint64) (span / N_PROBES * i);

      if (!ask_range (connection, table, "count(*)", start, start + PROBE_ROWIDS - 1, "", &n_rows, error))
        return FALSE;
      rowids->density += (double) n_rows / (N_PROBES * PROBE_ROWIDS);
    }

  if (rowids->density < MIN_DENSITY)
    rowids->density = 0;
  n_rows = (gint64) (((double) span + 1) * rowids->density);
  if (rowids->density == 0 && !pst_sqlite_connection_ask (connection, count, &n_rows, error))
    return FALSE;
  rowids->n_rows = n_rows;
  return TRUE;
}

gboolean
pst_sqlite_plan_cut (PstSqliteConnection *connection, const PstSqliteTable *table,
                     const PstSqliteRowids *rowids, guint64 part_rows, double row_bytes, GArray *parts,
                     GError **error)
{
  guint64 n_parts = MAX ((rowids->n_rows + part_rows / 2) / part_rows, 1);
  guint64 n_rows = MAX (rowids->n_rows / n_parts, 1);
  g_autofree char *skip = g_strdup_printf ("LIMIT 1 OFFSET %" PRIu64, n_rows - 1);
  PstPart part = { .start = rowids->first,
                   .n_rows = n_rows,
                   .size_bytes = (guint64) ((double) n_rows * row_bytes) };

  for (guint64 i = 1;; i++)
    {
      gint64 last = rowids->last;

      if (i < n_parts && rowids->density > 0)
        last = rowids->first + (gint64) ((guint64) (rowids->last - rowids->first) * i / n_parts);
      else if (i < n_parts &&
               !ask_range (connection, table, table->rowid, (gint64) part.start, last, skip, &last, error))
        return FALSE;
      part.end = last;
      g_array_append_val (parts, part);
      if (last == rowids->last)
        return TRUE;
      part.start = last + 1;
    }
}

char *
pst_sqlite_plan_format_select (const PstSqliteTable *table, const PstPart *part, const char *columns)
{
  return format_range (table, columns, (gint64) part->start, (gint64) part->end);
}
