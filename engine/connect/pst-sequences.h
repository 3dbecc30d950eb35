#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

/* PstDatabaseClass.advance_sequences for PostgreSQL, whatever it is reached through. */
gboolean pst_sequences_advance_postgresql (PstDatabase *database, const PstTable *table,
                                           const PstSchema *columns, GCancellable *cancellable,
                                           GError **error);

G_END_DECLS
