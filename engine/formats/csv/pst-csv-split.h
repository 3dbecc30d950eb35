/* From bytes to columns of views. There are two ways: pst_csv_split_carefully()
 * defines the grammar, and the kernel does the same for regular input, faster. */

#pragma once

#include "core/pst-isa.h"
#include "formats/pst-format.h"

G_BEGIN_DECLS

/* Padded text that starts at a row, and what is to be made of it. */
typedef struct
{
  const PstCsvDialect *dialect;
  const guint8 *data;
  gsize length;
  gboolean is_last;  /* nothing follows, and it ends with a line break */
  gsize start_limit; /* rows that start here or later are left */
  guint max_rows;

  /* Both move on as rows are taken. */
  gsize n_taken;
  guint64 n_lines;
} PstCsvChunk;

typedef struct
{
  PstView text;
  gboolean is_null;
} PstCsvField;

/* Takes one row, as PstCsvFields that may point into @memory, and at most
 * @max_fields and one more of them. Leaves @fields empty if the chunk ends first. */
gboolean pst_csv_take_row (PstCsvChunk *chunk, GArray *fields, guint max_fields, PstBatch *memory,
                           GError **error);

/* Takes a line that holds nothing, if that comes next. */
gboolean pst_csv_take_blank_line (PstCsvChunk *chunk);

/* Both fill the empty @batch with as many whole rows as they may, perhaps none.
 * A row of the wrong length is a flaw. Broken quoting fails, once it comes first. */
gboolean pst_csv_split_carefully (PstCsvChunk *chunk, PstBatch *batch, GError **error);

/* Returns FALSE, having taken nothing, on anything irregular: a stray quote, an
 * escape, a blank line, a lone CR, or a row of the wrong length. */
PST_DECLARE_KERNEL (gboolean, pst_csv_split_regular, (PstCsvChunk * chunk, PstBatch *batch));

G_END_DECLS
