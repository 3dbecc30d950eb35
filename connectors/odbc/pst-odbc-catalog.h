#pragma once

#include "connectors/odbc/pst-odbc-types.h"

G_BEGIN_DECLS

/* Where a table is, or would be. */
typedef struct
{
  PstTable *table; /* without columns or keys, until they are asked for */
  char *catalog;   /* these two as the driver's calls take them, or NULL */
  char *schema;
  guint64 n_rows;  /* an estimate, or PST_UNKNOWN_SIZE */
  GArray *columns; /* of PstOdbcColumn, one for each field */
} PstOdbcTable;

GPtrArray *pst_odbc_catalog_list_tables (PstOdbcConnection *connection, GCancellable *cancellable,
                                         GError **error);

/* With its columns and keys. @name is as the user typed it; the table need not exist. */
PstOdbcTable *pst_odbc_catalog_describe (PstOdbcConnection *connection, const char *name,
                                         gboolean decimals_as_text, GCancellable *cancellable,
                                         GError **error);
void pst_odbc_table_free (PstOdbcTable *table);

gboolean pst_odbc_catalog_add_references (PstOdbcConnection *connection, PstOdbcTable *table,
                                          GCancellable *cancellable, GError **error);

/* Adds the result's columns to @schema and @columns, without running @query. */
gboolean pst_odbc_catalog_describe_query (PstOdbcConnection *connection, const char *query,
                                          gboolean decimals_as_text, PstSchema *schema, GArray *columns,
                                          GCancellable *cancellable, GError **error);

/* What one of PostgreSQL's types comes to, without domains. */
char *pst_odbc_catalog_find_base_type (PstOdbcConnection *connection, const char *type,
                                       GCancellable *cancellable, GError **error);

/* The result of SQLGetTypeInfo. */
PstResult *pst_odbc_catalog_list_types (PstOdbcConnection *connection, GCancellable *cancellable,
                                        GError **error);

/* Appends @query as a table for FROM, whose columns are c0, c1 and so on. For PostgreSQL and SQLite. */
void pst_odbc_append_numbered (GString *sql, const char *query, guint n_columns);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstOdbcTable, pst_odbc_table_free)

G_END_DECLS
