#pragma once

#include "connectors/odbc/pst-odbc-connection.h"

G_BEGIN_DECLS

/* As PstDatabaseClass.declare_columns. */
PstSchema *pst_odbc_declare_columns (PstOdbcConnection *connection, const PstSchema *wanted,
                                     const char *const *key, GCancellable *cancellable, GError **error);

/* The type of that @name with the sizes that it takes, by the @types that the driver lists. */
char *pst_odbc_spell_listed_type (const PstResult *types, const char *name, gint64 size, gint64 n_decimals);

G_END_DECLS
