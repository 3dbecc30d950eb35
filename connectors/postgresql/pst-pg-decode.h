/* Turns rows of a binary COPY stream into columns. Knows nothing of connections. */

#pragma once

#include "connectors/postgresql/pst-pg-types.h"
#include "core/pst-reader.h"

G_BEGIN_DECLS

/* Rows that lie back to back: row i is data[bounds[i]] up to data[bounds[i + 1]]. */
typedef struct
{
  const guint8 *data; /* padded */
  const guint32 *bounds;
  guint n_rows;
} PstPgRows;

/* Fills the empty @batch with @rows, or with only the first of them if their
 * numerics print to more than @max_printed_bytes. Views point into their data. */
gboolean pst_pg_decode (const PstSchema *schema, const PstPgColumn *columns, const PstPgRows *rows,
                        gsize max_printed_bytes, PstBatch *batch, GError **error);

/* How long the row at @data is at least, judging by its first @length bytes. If
 * that is no more than @length, the row is whole. */
gsize pst_pg_measure_row (const guint8 *data, gsize length);

/* Sets the error for a stream that breaks the format. Returns FALSE. */
gboolean pst_pg_fail_malformed (GError **error);

G_END_DECLS
