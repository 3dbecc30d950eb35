/* Decodes the values of one data or dictionary page, whatever their encoding. */

#pragma once

#include "formats/parquet/pst-parquet-read-pages.h"
#include "formats/parquet/pst-parquet-read-values.h"

G_BEGIN_DECLS

typedef struct _PstDeltaArrays PstDeltaArrays;

typedef struct
{
  const PstParquetReadLeaf *leaf;
  PstPageStream *pages;
  PstParquetEncoding encoding;
  PstRuns runs; /* Booleans, or a dictionary's indices, which the user reads */
  PstDeltas deltas;
  gsize stream_bytes; /* BYTE_STREAM_SPLIT */
  gsize n_streamed;
  PstDeltaArrays *arrays;
} PstParquetDecoder;

/* Starts on the bytes ahead in the decoder's pages, which hold at most @n_values. */
gboolean pst_parquet_decoder_begin (PstParquetDecoder *decoder, PstParquetEncoding encoding, gsize n_values,
                                    GError **error);
void pst_parquet_decoder_clear (PstParquetDecoder *decoder);

/* Decodes at least one and at most *@n_values, and sets how many; byte arrays stop soon after
 * @budget_bytes. They come in the leaf's raw width: at @out, which has room for the leaf's
 * converted values, in the pages' window, or in @batch's memory. Returns NULL on failure. */
gconstpointer pst_parquet_decoder_read (PstParquetDecoder *decoder, gsize *n_values, gsize budget_bytes,
                                        gpointer out, PstBatch *batch, GError **error);

#define pst_parquet_fail_values(error) \
  pst_parquet_fail_damaged ((error), _("the values in a page cannot be decoded"))

G_END_DECLS
