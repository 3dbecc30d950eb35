/* The least and greatest value of a column chunk, by which readers skip row groups. */

#pragma once

#include "core/pst-buffer.h"
#include "core/pst-isa.h"
#include "formats/parquet/pst-parquet-leaf.h"

G_BEGIN_DECLS

#define PST_PARQUET_MAX_BOUND_BYTES 64

/* The start of a byte string: one byte more than is written, to tell that it goes on. */
typedef struct
{
  gsize length;
  guint8 data[PST_PARQUET_MAX_BOUND_BYTES + 1 + PST_PADDING];
} PstParquetPrefix;

/* Starts zeroed. */
typedef struct
{
  gboolean has_values;
  /* Fixed-width values, mapped so that they sort as signed integers. */
  PstInt128 least_key;
  PstInt128 greatest_key;
  PstParquetPrefix least;
  PstParquetPrefix greatest;
} PstParquetBounds;

/* A bound as the footer holds it. Rounding text up may lengthen its last character. */
typedef struct
{
  gsize length;
  gboolean is_exact;
  guint8 data[PST_PARQUET_MAX_BOUND_BYTES + 1];
} PstParquetBound;

/* @values are in the leaf's storage, without NULLs. */
PST_DECLARE_KERNEL (void, pst_parquet_bounds_add,
                    (PstParquetBounds * bounds, const PstParquetLeaf *leaf, const void *values,
                     gsize n_values));

/* FALSE if the chunk is to have no bounds. */
gboolean pst_parquet_bounds_finish (const PstParquetBounds *bounds, const PstParquetLeaf *leaf,
                                    PstParquetBound *minimum, PstParquetBound *maximum);

/* 128-bit values are stored with their highest byte first. */
static inline PstUInt128
pst_parquet_swap_128 (PstUInt128 value)
{
  return (PstUInt128) __builtin_bswap64 ((guint64) value) << 64 | __builtin_bswap64 ((guint64) (value >> 64));
}

/* The bits to flip in a sign-extended value to get its key, or in a key to get the value. */
typedef struct
{
  PstInt128 always;
  PstInt128 if_negative;
} PstParquetKeyFlips;

static inline PstParquetKeyFlips
pst_parquet_get_key_flips (const PstParquetLeaf *leaf)
{
  PstInt128 sign = (PstInt128) (~(PstUInt128) 0 << (8 * pst_storage_get_width (leaf->storage) - 1));

  return (PstParquetKeyFlips){
    .always = leaf->order == PST_PARQUET_ORDER_UNSIGNED ? sign : 0,
    .if_negative = leaf->order == PST_PARQUET_ORDER_FLOAT ? ~sign : 0,
  };
}

G_END_DECLS
