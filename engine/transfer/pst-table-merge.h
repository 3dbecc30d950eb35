#pragma once

#include "transfer/pst-table-stage.h"

G_BEGIN_DECLS

/* Fails if the server would not allow what the load's route does to its table, which exists. */
gboolean pst_table_probe_rights (const PstTableLoad *load, GCancellable *cancellable, GError **error);

/* Moves the staged rows into the table as the mode says, inside the load's transaction. */
gboolean pst_table_merge (PstStage *stage, GCancellable *cancellable, GError **error);

gboolean pst_table_refers_to_itself (const PstTableLoad *load);

G_END_DECLS
