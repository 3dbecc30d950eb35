#include "config.h"

#include "connectors/sqlite/pst-sqlite-reader.h"

#include "connectors/sqlite/pst-sqlite-convert.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  PstReader parent;
  PstSqliteScan *scan;
  const PstSourceInfo *info;
  const PstSqliteColumn *columns;
  gboolean spells_values;
  PstReadLimits limits;
} PstSqliteReader;

static gboolean
fail_misfit (const PstSqliteReader *self, const PstSqliteCells *cells, guint row, PstType type,
             GError **error)
{
  g_autofree char *name = pst_type_to_string (type);
  g_autofree char *shown = NULL;

  if (self->info->typing == PST_TYPING_GUESSED)
    return pst_fail (error, PST_ERROR_MISFIT, _("The value does not fit %s, as the first rows did"), name);
  if (!self->spells_values)
    return pst_fail (
        error, PST_ERROR_VALUE,
        _("The value does not fit %s, as all did when the query last ran; CAST the column to one type"),
           name);
  shown = pst_quote_value (cells->bytes + cells->values[row].offset, cells->values[row].length);
  return pst_fail (error, PST_ERROR_VALUE,
                   _("%s is not UTF-8; CAST the column AS BLOB with --query to copy its bytes"), shown);
}

static gboolean
fill_column (PstSqliteReader *self, guint index, PstBatch *batch, GError **error)
{
  const PstField *field = &self->info->schema->fields[index];
  PstSqliteCells cells = pst_sqlite_scan_get_cells (self->scan, index, self->limits.batch_rows);
  PstColumn *column = &batch->columns[index];
  PstStorage storage = pst_type_get_storage (field->type);
  guint n_fitting = self->spells_values
                        ? pst_sqlite_spell (&cells, self->columns[index].wished, batch, column)
                        : pst_sqlite_convert (&cells, field->type, batch, column);

  if (n_fitting < cells.n_rows)
    {
      fail_misfit (self, &cells, n_fitting, field->type, error);
      pst_error_set_cell (error, n_fitting, index);
      return FALSE;
    }
  if (!field->is_nullable && column->validity != NULL)
    return pst_fail_at (error, PST_ERROR_VALUE,
                        (const guint8 *) memchr (cells.kinds, PST_SQLITE_NULL, cells.n_rows) - cells.kinds,
                        index, _("The column is declared NOT NULL, yet holds NULL; read it with --query"));

  batch->size_bytes += cells.n_rows * pst_storage_get_width (storage);
  for (gsize row = 0; storage == PST_STORAGE_VIEW && row < cells.n_rows; row++)
    batch->size_bytes += ((PstView *) column->values)[row].length;
  return TRUE;
}

static gboolean
pst_sqlite_reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstSqliteReader *self = (PstSqliteReader *) reader;
  PstSqliteScan *scan = self->scan;

  if (!pst_sqlite_scan_fetch (scan, &self->limits, cancellable, error))
    return FALSE;
  for (guint i = 0; i < scan->n_columns; i++)
    if (!fill_column (self, i, batch, error))
      return FALSE;

  pst_batch_hold (batch, scan->cells);
  pst_batch_hold (batch, scan->bytes);
  batch->n_rows = MIN (scan->end_row - scan->first_row, self->limits.batch_rows);
  scan->first_row += batch->n_rows;
  return TRUE;
}

static void
pst_sqlite_reader_free (PstReader *reader)
{
  pst_sqlite_scan_free (((PstSqliteReader *) reader)->scan);
  g_free (reader);
}

PstReader *
pst_sqlite_reader_new (PstSqliteScan *scan, const PstSourceInfo *info, const PstSqliteColumn *columns,
                       gboolean spells_values, const PstReadLimits *limits)
{
  PstSqliteReader *self = g_new (PstSqliteReader, 1);

  *self = (PstSqliteReader){
    .parent = { .read = pst_sqlite_reader_read, .free = pst_sqlite_reader_free },
    .scan = scan,
    .info = info,
    .columns = columns,
    .spells_values = spells_values,
    .limits = *limits,
  };
  return &self->parent;
}
