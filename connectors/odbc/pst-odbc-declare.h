#pragma once

#include "connectors/odbc/pst-odbc-connection.h"

G_BEGIN_DECLS

/* Both are as in PstDatabaseClass. */
void pst_odbc_fit_column (PstDatabase *database, const PstSchema *wanted, guint index, PstField *column);
PstSchema *pst_odbc_declare_columns (PstDatabase *database, const PstSchema *wanted, const char *const *key,
                                     GCancellable *cancellable, GError **error);

/* The type of that @name with the sizes that it takes, by the @types that the driver lists. */
char *pst_odbc_spell_listed_type (const PstResult *types, const char *name, gint64 size, gint64 n_decimals);

G_END_DECLS
