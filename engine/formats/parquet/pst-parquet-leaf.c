#include "config.h"

#include "formats/parquet/pst-parquet-leaf.h"

#include "formats/parquet/pst-parquet.h"

typedef struct
{
  PstParquetLogical logical;
  PstParquetConverted converted; /* for times and timestamps, that of milliseconds */
  PstParquetOrder order;
  guint8 n_integer_bits;
} Annotation;

#define ANNOTATION(logical, converted, order, n_integer_bits) \
  { \
    PST_PARQUET_LOGICAL_##logical, PST_PARQUET_CONVERTED_##converted, PST_PARQUET_ORDER_##order, \
        n_integer_bits \
  }

static const Annotation annotations[] = {
  [PST_TYPE_BOOLEAN] = ANNOTATION (NONE, NONE, SIGNED, 0),
  [PST_TYPE_INT8] = ANNOTATION (INTEGER, INT_8, SIGNED, 8),
  [PST_TYPE_INT16] = ANNOTATION (INTEGER, INT_16, SIGNED, 16),
  [PST_TYPE_INT32] = ANNOTATION (INTEGER, INT_32, SIGNED, 32),
  [PST_TYPE_INT64] = ANNOTATION (INTEGER, INT_64, SIGNED, 64),
  [PST_TYPE_UINT8] = ANNOTATION (INTEGER, UINT_8, UNSIGNED, 8),
  [PST_TYPE_UINT16] = ANNOTATION (INTEGER, UINT_16, UNSIGNED, 16),
  [PST_TYPE_UINT32] = ANNOTATION (INTEGER, UINT_32, UNSIGNED, 32),
  [PST_TYPE_UINT64] = ANNOTATION (INTEGER, UINT_64, UNSIGNED, 64),
  [PST_TYPE_FLOAT32] = ANNOTATION (NONE, NONE, FLOAT, 0),
  [PST_TYPE_FLOAT64] = ANNOTATION (NONE, NONE, FLOAT, 0),
  [PST_TYPE_DECIMAL] = ANNOTATION (DECIMAL, DECIMAL, SIGNED, 0),
  [PST_TYPE_TEXT] = ANNOTATION (STRING, UTF8, UNSIGNED, 0),
  [PST_TYPE_BINARY] = ANNOTATION (NONE, NONE, UNSIGNED, 0),
  [PST_TYPE_DATE] = ANNOTATION (DATE, DATE, SIGNED, 0),
  [PST_TYPE_TIME] = ANNOTATION (TIME, TIME_MILLIS, SIGNED, 0),
  [PST_TYPE_TIMESTAMP] = ANNOTATION (TIMESTAMP, TIMESTAMP_MILLIS, SIGNED, 0),
  [PST_TYPE_TIMESTAMP_TZ] = ANNOTATION (TIMESTAMP, TIMESTAMP_MILLIS, SIGNED, 0),
  [PST_TYPE_UUID] = ANNOTATION (UUID, NONE, UNSIGNED, 0),
};

PstType
pst_parquet_get_stored_type (PstType type)
{
  /* Parquet's INTERVAL has neither signs nor microseconds. Polars reads a
   * column marked as JSON as bytes, while every reader takes text for text. */
  if (type.id == PST_TYPE_INTERVAL || type.id == PST_TYPE_JSON)
    return pst_type (PST_TYPE_TEXT);
  return type;
}

static PstParquetPhysical
choose_physical (PstStorage storage, PstParquetOrder order)
{
  switch (storage)
    {
    case PST_STORAGE_8:
      return PST_PARQUET_BOOLEAN;
    case PST_STORAGE_32:
      return order == PST_PARQUET_ORDER_FLOAT ? PST_PARQUET_FLOAT : PST_PARQUET_INT32;
    case PST_STORAGE_64:
      return order == PST_PARQUET_ORDER_FLOAT ? PST_PARQUET_DOUBLE : PST_PARQUET_INT64;
    case PST_STORAGE_128:
      return PST_PARQUET_FIXED_LEN_BYTE_ARRAY;
    case PST_STORAGE_VIEW:
      return PST_PARQUET_BYTE_ARRAY;
    }
  g_assert_not_reached ();
}

PstParquetLeaf
pst_parquet_leaf_for_field (const PstField *field)
{
  PstParquetLeaf leaf = {
    .field = field,
    .storage = pst_type_get_storage (field->type),
    .is_optional = field->is_nullable,
  };

  g_assert (pst_type_equal (field->type, pst_parquet_get_stored_type (field->type)));

  if (pst_type_equal (field->type, pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MILLI)))
    leaf.storage = PST_STORAGE_32;
  leaf.order = annotations[field->type.id].order;
  leaf.physical = choose_physical (leaf.storage, leaf.order);
  return leaf;
}

static gboolean
has_time_unit (const Annotation *annotation)
{
  return annotation->logical == PST_PARQUET_LOGICAL_TIME ||
         annotation->logical == PST_PARQUET_LOGICAL_TIMESTAMP;
}

/* The format asks for a converted type on zoneless values too. Whether they are
 * UTC is said by the logical type alone. */
static PstParquetConverted
choose_converted (PstType type, const Annotation *annotation)
{
  if (!has_time_unit (annotation) || type.scale == PST_UNIT_MILLI)
    return annotation->converted;
  return type.scale == PST_UNIT_MICRO ? annotation->converted + 1 : PST_PARQUET_CONVERTED_NONE;
}

static void
write_logical (PstThriftWriter *writer, PstType type, const Annotation *annotation)
{
  pst_thrift_begin_struct (writer, annotation->logical);
  if (annotation->logical == PST_PARQUET_LOGICAL_DECIMAL)
    {
      pst_thrift_write_i32 (writer, 1, type.scale);
      pst_thrift_write_i32 (writer, 2, type.precision);
    }
  else if (annotation->logical == PST_PARQUET_LOGICAL_INTEGER)
    {
      pst_thrift_write_i8 (writer, 1, annotation->n_integer_bits);
      pst_thrift_write_boolean (writer, 2, annotation->order == PST_PARQUET_ORDER_SIGNED);
    }
  else if (has_time_unit (annotation))
    {
      pst_thrift_write_boolean (writer, 1, type.id == PST_TYPE_TIMESTAMP_TZ); /* isAdjustedToUTC */
      pst_thrift_begin_struct (writer, 2);
      pst_thrift_write_empty_struct (writer, type.scale / 3); /* MILLIS, MICROS or NANOS */
      pst_thrift_end_struct (writer);
    }
  pst_thrift_end_struct (writer);
}

void
pst_parquet_leaf_put_element (const PstParquetLeaf *leaf, PstThriftWriter *writer)
{
  PstType type = leaf->field->type;
  const Annotation *annotation = &annotations[type.id];
  PstParquetConverted converted = choose_converted (type, annotation);

  pst_thrift_put_struct (writer);
  pst_thrift_write_i32 (writer, 1, leaf->physical);
  if (leaf->physical == PST_PARQUET_FIXED_LEN_BYTE_ARRAY)
    pst_thrift_write_i32 (writer, 2, sizeof (PstInt128));
  pst_thrift_write_i32 (writer, 3, leaf->is_optional ? PST_PARQUET_OPTIONAL : PST_PARQUET_REQUIRED);
  pst_thrift_write_binary (writer, 4, leaf->field->name, strlen (leaf->field->name));
  if (converted != PST_PARQUET_CONVERTED_NONE)
    pst_thrift_write_i32 (writer, 6, converted);
  if (type.id == PST_TYPE_DECIMAL)
    {
      pst_thrift_write_i32 (writer, 7, type.scale);
      pst_thrift_write_i32 (writer, 8, type.precision);
    }
  if (annotation->logical != PST_PARQUET_LOGICAL_NONE)
    {
      pst_thrift_begin_struct (writer, 10);
      write_logical (writer, type, annotation);
      pst_thrift_end_struct (writer);
    }
  pst_thrift_end_struct (writer);
}
