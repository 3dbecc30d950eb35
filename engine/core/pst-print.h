/* Values as text, in the spellings that PostgreSQL, DuckDB and Polars all read:
 *
 *   boolean      true, false
 *   decimal      -12.50, always with the whole scale
 *   float        the shortest digits that read back the same: 1.0, 0.00025, 1e+21, 1.5e-7, -0.0,
 *                NaN, Infinity, -Infinity
 *   binary       \x00ff
 *   date         2025-03-30, 0044-03-15 BC, infinity, -infinity
 *   time         02:30:00, 02:30:00.25, without trailing zeros
 *   timestamp    2025-03-30 02:30:00.25, followed by +00 if it is an instant, and then by " BC"
 *   interval     ISO 8601 as PostgreSQL writes it: P1Y2M-3DT4H5M6.5S, PT0S
 *   uuid         lower case, with hyphens */

#pragma once

#include "core/pst-batch.h"

G_BEGIN_DECLS

/* Returns a text column without a dictionary, in @scratch's memory. It shares
 * @column's bitmap, and its bytes too if those are text already. */
PstColumn pst_print_column (PstType type, const PstColumn *column, gsize n_rows, PstBatch *scratch);

G_END_DECLS
