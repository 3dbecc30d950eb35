#pragma once

#include "transfer/pst-mapping.h"
#include "transfer/pst-parcel.h"
#include "transfer/pst-refusals.h"

G_BEGIN_DECLS

/* Converts a batch's rows, and parts the good from the bad. One for each worker. */
typedef struct
{
  const PstMapping *mapping;
  gboolean diverts; /* otherwise the first bad row is an error */

  /* Where the batch comes from, for the places of parcels and refusals. */
  guint part;
  guint64 first_row;

  /* Where the results go. Good rows go to the segment or, without one, into
   * parcels, whose first_row counts in the part. Without refusals, bad rows are dropped. */
  PstSegment *segment;
  GPtrArray *parcels;
  PstRefusals *refusals;
  guint64 n_good;
  guint64 n_changed;

  /*< private >*/
  PstBatch *converted;
  PstBatch *scratch;
} PstSieve;

void pst_sieve_init (PstSieve *sieve, const PstMapping *mapping, gboolean diverts);
void pst_sieve_clear (PstSieve *sieve);

/* Some of the target's columns are enough only for a segment, and if nothing is
 * diverted. An error has its row in @batch and the source's column. */
gboolean pst_sieve_pass (PstSieve *sieve, const PstBatch *batch, guint first_row, guint n_rows,
                         guint first_column, guint n_columns, GError **error);

G_END_DECLS
