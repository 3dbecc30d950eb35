#pragma once

#include "connect/pst-loader.h"
#include "connectors/postgresql/pst-pg-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.open_loader. @connection outlives the loader. */
PstLoader *pst_pg_loader_new (PstPgConnection *connection, const char *sql_name, PstSchema *schema,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
