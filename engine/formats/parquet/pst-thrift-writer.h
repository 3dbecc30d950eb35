/* Thrift's compact protocol, written into memory that the caller has reserved. */

#pragma once

#include "formats/parquet/pst-parquet-private.h"

#include <glib.h>

#define PST_THRIFT_MAX_WRITTEN_DEPTH 8

/* Starts inside the outermost struct, which pst_thrift_end_struct() closes too.
 * Field ids have to ascend, in steps of at most 15. */
typedef struct
{
  guint8 *at;
  guint depth;
  guint8 last_ids[PST_THRIFT_MAX_WRITTEN_DEPTH];
} PstThriftWriter;

/* Parquet's runs use the same unsigned LEB128. Returns the end. */
static inline guint8 *
pst_varint_write (guint8 *at, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    *at++ = (guint8) value | 0x80;
  *at++ = (guint8) value;
  return at;
}

/* These three write a list's element, or the value of the field just begun. */

static inline void
pst_thrift_put_integer (PstThriftWriter *writer, gint64 value)
{
  writer->at = pst_varint_write (writer->at, ((guint64) value << 1) ^ (guint64) (value >> 63));
}

static inline void
pst_thrift_put_binary (PstThriftWriter *writer, const void *data, gsize length)
{
  writer->at = mempcpy (pst_varint_write (writer->at, length), data, length);
}

static inline void
pst_thrift_put_struct (PstThriftWriter *writer)
{
  writer->last_ids[++writer->depth] = 0;
}

static inline void
pst_thrift_begin_field (PstThriftWriter *writer, guint id, PstThriftType type)
{
  *writer->at++ = (guint8) ((id - writer->last_ids[writer->depth]) << 4 | type);
  writer->last_ids[writer->depth] = id;
}

static inline void
pst_thrift_write_boolean (PstThriftWriter *writer, guint id, gboolean value)
{
  pst_thrift_begin_field (writer, id, value ? PST_THRIFT_TRUE : PST_THRIFT_FALSE);
}

static inline void
pst_thrift_write_i8 (PstThriftWriter *writer, guint id, guint8 value)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_I8);
  *writer->at++ = value;
}

static inline void
pst_thrift_write_i32 (PstThriftWriter *writer, guint id, gint64 value)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_I32);
  pst_thrift_put_integer (writer, value);
}

static inline void
pst_thrift_write_i64 (PstThriftWriter *writer, guint id, guint64 value)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_I64);
  pst_thrift_put_integer (writer, (gint64) value);
}

static inline void
pst_thrift_write_binary (PstThriftWriter *writer, guint id, const void *data, gsize length)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_BINARY);
  pst_thrift_put_binary (writer, data, length);
}

static inline void
pst_thrift_begin_list (PstThriftWriter *writer, guint id, PstThriftType element_type, gsize n_elements)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_LIST);
  *writer->at++ = (guint8) (MIN (n_elements, 15) << 4 | element_type);
  if (n_elements >= 15)
    writer->at = pst_varint_write (writer->at, n_elements);
}

static inline void
pst_thrift_begin_struct (PstThriftWriter *writer, guint id)
{
  pst_thrift_begin_field (writer, id, PST_THRIFT_STRUCT);
  pst_thrift_put_struct (writer);
}

static inline void
pst_thrift_end_struct (PstThriftWriter *writer)
{
  *writer->at++ = PST_THRIFT_STOP;
  writer->depth--;
}

/* How a union says which of its empty members it is. */
static inline void
pst_thrift_write_empty_struct (PstThriftWriter *writer, guint id)
{
  pst_thrift_begin_struct (writer, id);
  pst_thrift_end_struct (writer);
}
