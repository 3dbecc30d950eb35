#pragma once

#include "connectors/odbc/pst-odbc-connection.h"

G_BEGIN_DECLS

/* @connection outlives it. */
PstLoader *pst_odbc_loader_new (PstOdbcConnection *connection, const char *sql_name, PstSchema *columns,
                                GCancellable *cancellable, GError **error);

G_END_DECLS
