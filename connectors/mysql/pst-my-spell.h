#pragma once

#include "connectors/mysql/pst-my-types.h"
#include "core/pst-batch.h"

G_BEGIN_DECLS

/* The values of @field as text that a column of @type reads back the same, in
 * @scratch. What the server would change without a warning is PST_ERROR_VALUE,
 * with its row but no column. */
gboolean pst_my_spell_column (const PstMyType *type, const PstField *field, gboolean is_mariadb,
                              const PstColumn *column, gsize n_rows, PstBatch *scratch, PstColumn *text,
                              GError **error);

G_END_DECLS
