#include "config.h"

#include "connectors/sqlite/pst-sqlite-types.h"

#include "connectors/sqlite/pst-sqlite-convert.h"

static void
add_candidate (PstSqliteColumn *column, PstType type)
{
  g_assert (column->n_candidates < PST_SQLITE_MAX_CANDIDATES);
  column->candidates[column->n_candidates++] = type;
}

static gboolean
matches (const char *declared, const char *pattern)
{
  return g_regex_match_simple (pattern, declared, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The types that SQLite lacks, but that programs declare by convention. */
static void
add_conventional (PstSqliteColumn *column, const char *declared)
{
  const char *open = strchr (declared, '(');
  const char *comma = strchr (declared, ',');
  guint64 precision = open != NULL ? g_ascii_strtoull (open + 1, NULL, 10) : 0;
  guint64 scale = comma != NULL ? g_ascii_strtoull (comma + 1, NULL, 10) : 0;

  if (matches (declared, "^BOOL(EAN)?$"))
    add_candidate (column, pst_type (PST_TYPE_BOOLEAN));
  else if (matches (declared, "^DATE$"))
    add_candidate (column, pst_type (PST_TYPE_DATE));
  else if (matches (declared, "^TIME\\b"))
    add_candidate (column, pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MICRO));
  else if (matches (declared, "^(DATETIME|TIMESTAMP)"))
    {
      add_candidate (column, pst_type_temporal (PST_TYPE_TIMESTAMP, PST_UNIT_MICRO));
      add_candidate (column, pst_type_temporal (PST_TYPE_TIMESTAMP_TZ, PST_UNIT_MICRO));
    }
  else if (precision >= MAX (scale, 1) && precision <= PST_DECIMAL_MAX_PRECISION &&
           matches (declared, "^(DECIMAL|NUMERIC)\\b"))
    add_candidate (column, pst_type_decimal (precision, scale));
}

PstSqliteColumn
pst_sqlite_column_declare (const char *declared)
{
  const char *name = declared != NULL ? declared : "";
  /* SQLite's own rules for a column's affinity, in their order. */
  gboolean is_integer = matches (name, "INT");
  gboolean is_text = !is_integer && matches (name, "CHAR|CLOB|TEXT");
  gboolean is_blob = !is_integer && !is_text && matches (name, "BLOB");
  gboolean is_real = !is_integer && !is_blob && matches (name, "REAL|FLOA|DOUB");
  PstSqliteColumn column = { 0 };

  if (!is_text)
    {
      add_conventional (&column, name);
      if (!is_real)
        add_candidate (&column, pst_type (PST_TYPE_INT64));
      add_candidate (&column, pst_type (PST_TYPE_FLOAT64));
    }
  add_candidate (&column, pst_type (PST_TYPE_TEXT));
  add_candidate (&column, pst_type (PST_TYPE_BINARY));
  column.wished = is_blob ? pst_type (PST_TYPE_BINARY) : column.candidates[0];
  return column;
}

/* Text holds any number, and binary anything, which is known without printing them. */
static gboolean
holds (PstType type, const PstSqliteCells *cells, guint kinds, PstBatch *scratch)
{
  PstColumn unused;

  if (type.id == PST_TYPE_BINARY ||
      (type.id == PST_TYPE_TEXT && (kinds & (PST_SQLITE_TEXT | PST_SQLITE_BLOB)) == 0))
    return TRUE;
  pst_batch_reset (scratch);
  return pst_sqlite_convert (cells, type, scratch, &unused) == cells->n_rows;
}

void
pst_sqlite_column_observe (PstSqliteColumn *column, const PstSqliteCells *cells, PstBatch *scratch)
{
  guint kinds = pst_sqlite_cells_get_kinds (cells);
  guint n_kept = 0;

  column->has_values |= (kinds & ~PST_SQLITE_NULL) != 0;
  for (guint i = 0; i < column->n_candidates; i++)
    if (holds (column->candidates[i], cells, kinds, scratch))
      column->candidates[n_kept++] = column->candidates[i];
  column->n_candidates = n_kept;
}

PstType
pst_sqlite_column_get_type (const PstSqliteColumn *column)
{
  return column->has_values ? column->candidates[0] : column->wished;
}
