#pragma once

#include "connectors/sqlite/pst-sqlite-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.describe_table. */
PstTable *pst_sqlite_describe_table (PstSqliteConnection *connection, const char *typed, GError **error);

G_END_DECLS
