/* Parquet's encodings, and the conversion of what they hold. All input is
 * padded, and so is all output: the kernels may overrun both. */

#pragma once

#include "core/pst-isa.h"
#include "formats/parquet/pst-parquet-read-footer.h"

G_BEGIN_DECLS

/* A position in the hybrid of run-length encoding and bit packing. */
typedef struct
{
  const guint8 *at; /* the next run */
  const guint8 *end;
  guint bit_width;      /* up to 32 */
  guint64 n_left;       /* in this run */
  const guint8 *packed; /* NULL if the run repeats a value */
  guint64 bit_offset;
  guint32 repeated;
} PstRuns;

static inline PstRuns
pst_runs_new (PstView bytes, guint bit_width)
{
  return (PstRuns){ .at = bytes.data, .end = bytes.data + bytes.length, .bit_width = bit_width };
}

/* These two return FALSE if the runs end early, or a value is not below @limit or 2. */
PST_DECLARE_KERNEL (gboolean, pst_runs_read, (PstRuns * runs, guint32 *out, gsize n_values, guint32 limit));
/* Writes levels of one bit into @bitmap from @first on, and counts those that are set. */
PST_DECLARE_KERNEL (gboolean, pst_runs_read_bits,
                    (PstRuns * runs, guint64 *bitmap, gsize first, gsize n_bits, gsize *n_set));

/* A position in DELTA_BINARY_PACKED. */
typedef struct
{
  const guint8 *at; /* the next miniblock or block */
  const guint8 *end;
  guint64 n_miniblocks;
  guint64 miniblock_values;
  guint64 n_left;
  guint64 last;
  guint64 min_delta;
  const guint8 *bit_widths; /* of the block's further miniblocks */
  guint64 n_miniblocks_left;
  PstRuns miniblock; /* with up to 64 bits */
} PstDeltas;

/* These return FALSE for data that is not valid or ends early. */
PST_DECLARE_KERNEL (gboolean, pst_deltas_init, (PstDeltas * deltas, PstView bytes));
/* @width is 4 or 8. Without @out the values are skipped. */
PST_DECLARE_KERNEL (gboolean, pst_deltas_read,
                    (PstDeltas * deltas, gpointer out, gsize width, gsize n_values));

/* Gathers values from BYTE_STREAM_SPLIT's @width streams, which start @stride bytes apart. */
PST_DECLARE_KERNEL (void, pst_streams_join,
                    (guint8 * out, const guint8 *from, gsize stride, gsize width, gsize n_values));

/* Takes up to @n_values whole PLAIN byte arrays from @bytes, stopping after the one that uses up
 * @budget_bytes. */
PST_DECLARE_KERNEL (gsize, pst_byte_arrays_split,
                    (PstView * bytes, PstView *out, gsize n_values, gsize budget_bytes));

/* Moves the first @n_valid values to the rows that @validity marks, and makes the others zero or empty. */
PST_DECLARE_KERNEL (void, pst_values_spread,
                    (gpointer values, gsize width, gboolean is_view, const guint64 *validity, gsize n_rows,
                     gsize n_valid));

/* @raw holds @n_values of the leaf's raw width, and may be @out if that is the same. Views must be in
 * the order of their addresses, in one buffer. @text has room for the leaf's max_text_length each.
 * The row in an error is an index into @raw. */
PST_DECLARE_KERNEL (gboolean, pst_values_convert,
                    (const PstParquetReadLeaf *leaf, gconstpointer raw, gsize n_values, gpointer out,
                     guint8 *text, GError **error));

G_END_DECLS
