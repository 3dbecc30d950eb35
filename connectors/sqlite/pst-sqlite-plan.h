/* Cuts a table into ranges of rowids. */

#pragma once

#include "connectors/sqlite/pst-sqlite-catalog.h"

G_BEGIN_DECLS

typedef struct
{
  gint64 first;
  gint64 last;
  double density; /* rows for each rowid; 0 if they are too sparse or uneven to go by */
  guint64 n_rows; /* an estimate */
} PstSqliteRowids;

/* @table has a rowid, and at least one row. */
gboolean pst_sqlite_plan_survey (PstSqliteConnection *connection, const PstSqliteTable *table,
                                 PstSqliteRowids *rowids, GError **error);

/* Appends parts of about @part_rows rows each. */
gboolean pst_sqlite_plan_cut (PstSqliteConnection *connection, const PstSqliteTable *table,
                              const PstSqliteRowids *rowids, guint64 part_rows, double row_bytes,
                              GArray *parts, GError **error);

/* The statement that selects @columns from @part of @table. */
char *pst_sqlite_plan_format_select (const PstSqliteTable *table, const PstPart *part, const char *columns);

G_END_DECLS
