/* Runs a statement, and collects its values by column just as SQLite holds them. */

#pragma once

#include "connectors/sqlite/pst-sqlite-snapshot.h"
#include "core/pst-reader.h"

G_BEGIN_DECLS

typedef enum
{
  PST_SQLITE_NULL = 1 << 0,
  PST_SQLITE_INTEGER = 1 << 1,
  PST_SQLITE_REAL = 1 << 2,
  PST_SQLITE_TEXT = 1 << 3, /* not checked to be UTF-8 */
  PST_SQLITE_BLOB = 1 << 4,
} PstSqliteKind;

/* Zero for NULL. */
typedef union
{
  gint64 integer;
  double real;
  struct
  {
    guint32 offset;
    guint32 length;
  };
} PstSqliteValue;

/* Some rows of one column. */
typedef struct
{
  guint8 *kinds; /* PstSqliteKinds */
  PstSqliteValue *values;
  const guint8 *bytes; /* what the offsets count from */
  guint n_rows;
} PstSqliteCells;

typedef struct
{
  PstSqliteConnection *connection;
  sqlite3_stmt *statement;
  guint n_columns;
  gboolean has_ended; /* no rows follow the fetched ones */

  /* The rows last fetched. Whoever uses some moves first_row past them. */
  PstBuffer *cells;
  PstBuffer *bytes;
  gsize n_bytes;
  guint first_row;
  guint end_row;
  GArray *broken; /* of PstPlace: texts with half of a UTF-16 pair, which stand as NULL */

  /*< private >*/
  PstSqliteSnapshot *snapshot;
  gsize stride;
} PstSqliteScan;

/* Holds one of @snapshot's connections until it is freed. */
PstSqliteScan *pst_sqlite_scan_new (PstSqliteSnapshot *snapshot, const char *sql, GCancellable *cancellable,
                                    GError **error);
void pst_sqlite_scan_free (PstSqliteScan *scan);

/* Fetches more rows if all have been used. There are none only at the end. */
gboolean pst_sqlite_scan_fetch (PstSqliteScan *scan, const PstReadLimits *limits, GCancellable *cancellable,
                                GError **error);

/* Up to @max_rows of the unused rows. */
PstSqliteCells pst_sqlite_scan_get_cells (const PstSqliteScan *scan, guint column, guint max_rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstSqliteScan, pst_sqlite_scan_free)

G_END_DECLS
