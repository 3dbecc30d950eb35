#pragma once

#include "connectors/odbc/pst-odbc-scan.h"
#include "connectors/sqlite/pst-sqlite-types.h"

G_BEGIN_DECLS

/* What a source's readers share. */
typedef struct
{
  PstSourceInfo info;
  PstOdbcSelect select;
  PstSqliteColumn *guesses; /* for SQLite, one for each pick; otherwise NULL */
  gboolean spells_values;   /* of SQLite, each by itself */
} PstOdbcLayout;

/* Takes @scan. Calls @on_free with @data once it has freed that. */
PstReader *pst_odbc_reader_new (PstOdbcScan *scan, const PstOdbcLayout *layout, const PstReadLimits *limits,
                                GDestroyNotify on_free, gpointer data);

/* Takes the tags off SQLite's values, in their own memory. Fails with the row of one that it cannot read. */
gboolean pst_odbc_untag (const PstColumn *tagged, guint n_rows, PstBatch *scratch, PstSqliteCells *cells,
                         GError **error);

G_END_DECLS
