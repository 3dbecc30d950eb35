#pragma once

#include "core/pst-batch.h"

#include <mysql.h>

G_BEGIN_DECLS

/* Rows of the binary protocol, one after another in padded memory. */
typedef struct
{
  const guint8 *data;
  const guint32 *bounds; /* where each starts, and where the last ends */
  guint n_rows;
} PstMyRows;

/* Fills @batch, whose text then points into the rows. They have the @n_columns
 * @columns, and @places says which field of @schema each is, or -1 for none. A
 * TIME that is no time of day, in a field of that type, is PST_ERROR_MISFIT. */
gboolean pst_my_decode (const PstMyRows *rows, const MYSQL_FIELD *columns, const gint *places,
                        guint n_columns, const PstSchema *schema, PstBatch *batch, GError **error);

G_END_DECLS
