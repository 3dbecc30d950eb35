#pragma once

#include "connectors/mysql/pst-my-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.open_loader(). @connection outlives the loader. */
PstLoader *pst_my_loader_new (PstMyConnection *connection, const char *sql_name, PstSchema *columns,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
