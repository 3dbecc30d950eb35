#pragma once

#include "connect/pst-table.h"
#include "connectors/postgresql/pst-pg-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.describe_table. */
PstTable *pst_pg_table_describe (PstPgConnection *connection, const char *typed, GCancellable *cancellable,
                                 GError **error);

G_END_DECLS
