/* Values that an engine would change without a word, and that a PstField does not rule out.
 * MySQL's and SQLite's are left to their own connectors' code. */

#pragma once

#include "connectors/odbc/pst-odbc-connection.h"

G_BEGIN_DECLS

typedef struct _PstOdbcGuard PstOdbcGuard;
struct _PstOdbcGuard
{
  /* NULL if the column keeps every value. */
  gboolean (*keeps) (const PstOdbcGuard *guard, gconstpointer value);

  const PstField *field;
  char *type;
  gint64 limit;
};

gboolean pst_odbc_guard_init (PstOdbcGuard *guard, PstOdbcConnection *connection, const PstField *field,
                              GCancellable *cancellable, GError **error);
void pst_odbc_guard_clear (PstOdbcGuard *guard);

/* @column has no dictionary. A refusal has its row but no column. */
gboolean pst_odbc_guard_check (const PstOdbcGuard *guard, const PstColumn *column, guint n_rows,
                               PstBatch *scratch, GError **error);

G_END_DECLS
