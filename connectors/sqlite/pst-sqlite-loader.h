#pragma once

#include "connectors/sqlite/pst-sqlite-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.open_loader. @connection outlives the loader. */
PstLoader *pst_sqlite_loader_new (PstSqliteConnection *connection, const char *sql_name, PstSchema *schema,
                                  GError **error);

G_END_DECLS
