#pragma once

#include "transfer/pst-table-load.h"

G_BEGIN_DECLS

/* Does what pst_table_target_match() promises, and sets @load's columns, names
 * and key. @key is the user's, or NULL. */
PstSchema *pst_table_match (PstTableLoad *load, const PstSchema *wanted, const char *const *key,
                            GCancellable *cancellable, GError **error);

/* Of a column that an existing table has. */
PstColumnFlags pst_table_get_column_flags (const PstTable *table, const char *name);

G_END_DECLS
