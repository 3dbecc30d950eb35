/* Bad rows wait for their turn in the reject file as packed text. Pointing into
 * their batches instead would let one row in a thousand keep them all in memory. */

#pragma once

#include "core/pst-batch.h"

G_BEGIN_DECLS

typedef struct
{
  guint part;
  guint column; /* the source's, or PST_NOWHERE */
  guint64 row;  /* in the part, from 0 */
  guint64 line; /* in the part, from 1; 0 without lines */
  const char *cause;
  PstView *cells; /* the text of each of the source's columns; a NULL has no address */
  guint n_cells;
} PstRefusal;

/* Starts as zeros. */
typedef struct
{
  PstBuffer *buffer;
  gsize size_bytes;
} PstRefusals;

/* Sets the cells to one row of @batch. They may point into it and into @scratch. */
void pst_refusal_print_row (PstRefusal *refusal, const PstSchema *schema, const PstBatch *batch, guint row,
                            PstBatch *scratch);

void pst_refusals_add (PstRefusals *refusals, const PstRefusal *refusal);

/* Fills @refusal and the cells that it brings from the entry at *@offset, and moves past that. */
void pst_refusals_read (const PstRefusals *refusals, gsize *offset, PstRefusal *refusal);

void pst_refusals_clear (PstRefusals *refusals);

G_END_DECLS
