#pragma once

#include "connectors/mysql/pst-my-catalog.h"

G_BEGIN_DECLS

/* The statement that reads a selection, and what its columns become. */
typedef struct
{
  PstSchema *schema;
  GArray *places; /* a gint for each column of the result: its field, or -1 */
  GString *list;  /* the columns in SQL; NULL if the user's query is run as it is */
  char *from;     /* the table, or the query */
  char *where;    /* in brackets; or NULL */
} PstMySelect;

/* @table is NULL for a query. A TIME is opaque text. */
PstMySelect *pst_my_select_new (PstMyConnection *connection, const PstSelection *selection,
                                const PstTable *table, GCancellable *cancellable, GError **error);
void pst_my_select_free (PstMySelect *select);

/* For the rows in @range, in the order of @index. Either may be NULL. */
char *pst_my_select_format (const PstMySelect *select, const PstMyIndex *index, const char *range);

/* The table with the hint that holds the server to @index. */
char *pst_my_select_format_from (const PstMySelect *select, const PstMyIndex *index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstMySelect, pst_my_select_free)

G_END_DECLS
