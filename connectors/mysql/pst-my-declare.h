#pragma once

#include "connectors/mysql/pst-my-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.declare_columns(). */
PstSchema *pst_my_declare_columns (PstMyConnection *connection, const PstSchema *wanted,
                                   const char *const *key, GCancellable *cancellable, GError **error);

G_END_DECLS
