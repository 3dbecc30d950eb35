/* How each of our types is stored in a new Parquet file. */

#pragma once

#include "core/pst-schema.h"
#include "formats/parquet/pst-thrift-writer.h"

G_BEGIN_DECLS

/* The order of values for statistics. */
typedef enum
{
  PST_PARQUET_ORDER_SIGNED,
  PST_PARQUET_ORDER_UNSIGNED,
  PST_PARQUET_ORDER_FLOAT,
} PstParquetOrder;

/* A column of primitive values. Each field is one leaf; a nested field would be several. */
typedef struct
{
  const PstField *field;
  PstParquetPhysical physical;
  PstStorage storage; /* as written: 128 bits are big-endian, and a time in milliseconds has 32 */
  PstParquetOrder order;
  gboolean is_optional;
} PstParquetLeaf;

PstParquetLeaf pst_parquet_leaf_for_field (const PstField *field);

/* Puts a SchemaElement, which takes the name's length and less than 64 bytes. */
void pst_parquet_leaf_put_element (const PstParquetLeaf *leaf, PstThriftWriter *writer);

G_END_DECLS
