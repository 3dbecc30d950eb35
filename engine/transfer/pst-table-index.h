/* Stands in for the index that a table lacks, while a merge looks for its bad rows:
 * a temporary table that says where each staged row's matches are. Without it,
 * each of thousands of small attempts would read the whole table. */

#pragma once

#include "transfer/pst-table-load.h"

G_BEGIN_DECLS

/* Whether the load's key may have no index, and the engine allows for one of these. */
gboolean pst_table_index_is_wanted (const PstTableLoad *load);

/* @matches is the condition that a staged row has the key of the table's. Locks those rows. */
gboolean pst_table_index_create (const PstTableLoad *load, const char *matches, GCancellable *cancellable,
                                 GError **error);
gboolean pst_table_index_drop (const PstTableLoad *load, GCancellable *cancellable, GError **error);

/* Counts the matches of the staged rows from @first up to @end. */
gboolean pst_table_index_count (const PstTableLoad *load, guint64 first, guint64 end, guint64 *n_matches,
                                GCancellable *cancellable, GError **error);

/* A condition on the table that leads straight to those matches, unless they have moved since. */
char *pst_table_index_locate (const PstTableLoad *load, guint64 first, guint64 end);

/* The condition that a staged row has no match. */
char *pst_table_index_is_new (const PstTableLoad *load);

G_END_DECLS
