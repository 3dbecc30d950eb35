#pragma once

#include "connectors/odbc/pst-odbc-catalog.h"

G_BEGIN_DECLS

typedef enum
{
  PST_ODBC_ASK_TABLES,
  PST_ODBC_ASK_COLUMNS,
  PST_ODBC_ASK_PRIMARY_KEY,
  PST_ODBC_ASK_UNIQUE_INDEXES,
  PST_ODBC_ASK_REFERENCES,
  PST_ODBC_ASK_TYPES,
} PstOdbcQuestion;

/* Makes one of the driver's catalog calls. The names, which may be NULL, are not
 * patterns; yet drivers may answer for other tables too. */
PstResult *pst_odbc_ask (PstOdbcConnection *connection, PstOdbcQuestion question, const char *catalog,
                         const char *schema, const char *table, GCancellable *cancellable, GError **error);

/* Sets all but the columns, keys and what the engine's facts say. */
PstOdbcTable *pst_odbc_locate (PstOdbcConnection *connection, const char *name, GCancellable *cancellable,
                               GError **error);

/* What goes before a table's name in SQL. Either may be NULL. */
char *pst_odbc_format_prefix (const PstOdbcConnection *connection, const char *catalog, const char *schema);

G_END_DECLS
