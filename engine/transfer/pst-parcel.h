#pragma once

#include "core/pst-batch.h"

G_BEGIN_DECLS

/* Consecutive rows of the source that own their memory, and know where they came from. */
typedef struct
{
  PstBatch *rows;      /* in the target's columns, with size_bytes */
  PstBatch *originals; /* the same rows as the source gave them; holds the memory of both */

  guint unit;
  guint64 n_earlier_rows; /* in all units before it */
  guint64 first_row;      /* in the unit, from 0 */
  guint64 n_lines;        /* of the unit, before those that the originals count from */
} PstParcel;

void pst_parcel_free (PstParcel *parcel);

/* Makes the empty @slice show some of @batch's rows. It does not keep them alive. */
void pst_batch_slice (PstBatch *slice, const PstBatch *batch, const PstSchema *schema, guint first_row,
                      guint n_rows);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstParcel, pst_parcel_free)

G_END_DECLS
