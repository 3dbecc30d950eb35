/* How our types map to PostgreSQL's. Both are as in PstDatabaseClass. */

#pragma once

#include "connectors/postgresql/pst-pg-connection.h"
#include "core/pst-schema.h"

G_BEGIN_DECLS

PstSchema *pst_pg_declare_columns (PstPgConnection *connection, const PstSchema *wanted,
                                   const char *const *key, GCancellable *cancellable, GError **error);

void pst_pg_fit_column (const PstSchema *wanted, guint index, PstField *column);

G_END_DECLS
