#pragma once

#include "transfer/pst-table-load.h"

G_BEGIN_DECLS

/* For a replace: deletes the table's rows that the stage lacks, and fails if
 * that or the merge would touch a key that another table's row refers to. If
 * rows that stay refer to ones that go, it sets *@is_postponed, since the merge
 * may change that. */
gboolean pst_table_prune (const PstTableLoad *load, gboolean *is_postponed, GCancellable *cancellable,
                          GError **error);

/* After the merge: deletes what was postponed, and the old versions of refused rows. */
gboolean pst_table_prune_again (const PstTableLoad *load, GCancellable *cancellable, GError **error);

/* Last: fails unless the table has as many rows as the stage. */
gboolean pst_table_check_replaced (const PstTableLoad *load, GCancellable *cancellable, GError **error);

/* Before any merge by a key: fails if it would change a value that the table's own rows refer to. */
gboolean pst_table_check_own_references (const PstTableLoad *load, GCancellable *cancellable, GError **error);

G_END_DECLS
