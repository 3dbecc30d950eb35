/* Values that an engine would change without a word, and that a PstField does not rule out. */

#pragma once

#include "connectors/odbc/pst-odbc-connection.h"

G_BEGIN_DECLS

typedef struct _PstOdbcGuard PstOdbcGuard;
struct _PstOdbcGuard
{
  /* NULL if the column keeps every value. With wants_text, @value is a view of its spelling. */
  gboolean (*keeps) (const PstOdbcGuard *guard, gconstpointer value);
  gboolean wants_text;
  const PstField *field;
  char *type;
  gint64 limit;
  GHashTable *members;
};

gboolean pst_odbc_guard_init (PstOdbcGuard *guard, PstOdbcConnection *connection, const PstField *field,
                              GCancellable *cancellable, GError **error);
void pst_odbc_guard_clear (PstOdbcGuard *guard);

/* @column has no dictionary. A refusal has its row but no column. */
gboolean pst_odbc_guard_check (const PstOdbcGuard *guard, const PstColumn *column, guint n_rows,
                               PstBatch *scratch, GError **error);

G_END_DECLS
