#pragma once

#include "connect/pst-source.h"
#include "connectors/sqlite/pst-sqlite-types.h"

G_BEGIN_DECLS

/* Takes over @scan, which may have fetched its first rows. @info and @columns
 * outlive the reader. With @spells_values, every field is text. */
PstReader *pst_sqlite_reader_new (PstSqliteScan *scan, const PstSourceInfo *info,
                                  const PstSqliteColumn *columns, gboolean spells_values,
                                  const PstReadLimits *limits);

G_END_DECLS
