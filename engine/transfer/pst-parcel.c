#include "config.h"

#include "transfer/pst-parcel.h"

void
pst_parcel_free (PstParcel *parcel)
{
  g_clear_pointer (&parcel->rows, pst_batch_free);
  g_clear_pointer (&parcel->originals, pst_batch_free);
  g_free (parcel);
}

void
pst_batch_slice (PstBatch *slice, const PstBatch *batch, const PstSchema *schema, guint first_row,
                 guint n_rows)
{
  for (guint i = 0; i < batch->n_columns; i++)
    slice->columns[i] = pst_column_slice (&batch->columns[i], pst_type_get_storage (schema->fields[i].type),
                                          first_row, n_rows, slice);
  slice->n_rows = n_rows;
  slice->size_bytes = batch->size_bytes * n_rows / batch->n_rows;
  slice->lines = batch->lines != NULL ? batch->lines + first_row : NULL;
}
