#pragma once

#include "connect/pst-database.h"
#include "connectors/sqlite/pst-sqlite-connection.h"

G_BEGIN_DECLS

typedef struct
{
  char *name;
  char *quoted;
  gboolean is_stored; /* not a view or a virtual table */
  gboolean is_view;
  gboolean is_strict;
  const char *rowid; /* a name for the rowid that no column hides, or NULL */
} PstSqliteTable;

void pst_sqlite_table_free (PstSqliteTable *table);

/* Runs @sql, with @parameter unless that is NULL, and returns the text of all its cells, row after row. */
GPtrArray *pst_sqlite_catalog_ask (PstSqliteConnection *connection, const char *sql, const char *parameter,
                                   GError **error);

/* PstTableEntries, sorted by name. */
GPtrArray *pst_sqlite_catalog_list_tables (PstSqliteConnection *connection, GError **error);

/* Fails with PST_ERROR_NOT_FOUND if nothing has the name. */
PstSqliteTable *pst_sqlite_catalog_find_table (PstSqliteConnection *connection, const char *typed,
                                               GError **error);

/* Marks the fields that are NOT NULL in @table. */
gboolean pst_sqlite_catalog_mark_not_null (PstSqliteConnection *connection, const PstSqliteTable *table,
                                           PstSchema *schema, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstSqliteTable, pst_sqlite_table_free)

G_END_DECLS
