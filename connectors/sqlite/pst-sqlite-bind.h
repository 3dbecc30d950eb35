#pragma once

#include "connectors/sqlite/pst-sqlite-types.h"

G_BEGIN_DECLS

/* A value that its column will store as it is. */
typedef struct
{
  union
  {
    gint64 integer;
    double real;
    const guint8 *data;
  };
  guint32 length;
  PstSqliteKind kind;
} PstSqliteBinding;

/* What is worked out once about a column. */
typedef struct
{
  const PstField *field;
  PstSqliteAffinity affinity;
  gboolean wants_integers;
  gboolean wants_timestamps;
  gboolean is_utf16;
} PstSqliteBinder;

PstSqliteBinder pst_sqlite_binder_make (const PstField *field, gboolean is_utf16);

/* Returns @n_rows bindings in @scratch, which may point into @column. Refuses, with its row, a value that
 * SQLite would change. */
const PstSqliteBinding *pst_sqlite_bind_column (const PstSqliteBinder *binder, const PstColumn *column,
                                                guint n_rows, PstBatch *scratch, GError **error);

G_END_DECLS
