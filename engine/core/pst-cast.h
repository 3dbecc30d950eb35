/* Every conversion between types. None changes a value: what does not fit is refused. */

#pragma once

#include "core/pst-error.h"
#include "core/pst-parse.h"

G_BEGIN_DECLS

typedef enum
{
  PST_CAST_IMPOSSIBLE,
  PST_CAST_TOTAL,   /* every value converts */
  PST_CAST_PARTIAL, /* some values would lose information, and are refused */
} PstCastKind;

PstCastKind pst_cast_get_kind (PstType from, PstType to);

/* *@result may point into @column and @scratch. @spelling matters for text
 * only. A refusal is PST_ERROR_VALUE, with its row but no column. */
gboolean pst_cast_column (PstType from, PstType to, PstSpelling spelling, const PstColumn *column,
                          gsize n_rows, PstBatch *scratch, PstColumn *result, GError **error);

G_END_DECLS
