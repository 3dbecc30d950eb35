#pragma once

#include "connect/pst-connector.h"

G_BEGIN_DECLS

#define PST_TYPE_SQLITE_DATABASE (pst_sqlite_database_get_type ())
G_DECLARE_FINAL_TYPE (PstSqliteDatabase, pst_sqlite_database, PST, SQLITE_DATABASE, PstDatabase)

/* It takes some bare paths, so it has to be asked before the connector for files. */
extern const PstConnector pst_sqlite_connector;

G_END_DECLS
