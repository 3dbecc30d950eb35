#include "config.h"

#include "formats/parquet/pst-thrift-reader.h"

#define MAX_DEPTH 32

static void
fail (PstThriftReader *reader, gboolean is_cut_short)
{
  if (!reader->has_failed)
    reader->is_cut_short = is_cut_short;
  reader->has_failed = TRUE;
  reader->at = reader->end;
}

static gboolean
require_bytes (PstThriftReader *reader, guint64 n_bytes)
{
  if (n_bytes > (gsize) (reader->end - reader->at))
    fail (reader, TRUE);
  return !reader->has_failed;
}

static gboolean
require_type (PstThriftReader *reader, PstThriftField field, PstThriftType first, PstThriftType last)
{
  if (field.type < first || field.type > last)
    fail (reader, FALSE);
  return !reader->has_failed;
}

static guint8
read_byte (PstThriftReader *reader)
{
  return require_bytes (reader, 1) ? *reader->at++ : 0;
}

static guint64
read_varint (PstThriftReader *reader)
{
  guint64 value;

  if (pst_varint_read (&reader->at, reader->end, &value))
    return value;
  fail (reader, reader->at == reader->end);
  return 0;
}

PstThriftField
pst_thrift_enter (PstThriftReader *reader, PstThriftField parent)
{
  require_type (reader, parent, PST_THRIFT_STRUCT, PST_THRIFT_STRUCT);
  return (PstThriftField){ 0 };
}

gboolean
pst_thrift_next_field (PstThriftReader *reader, PstThriftField *field)
{
  guint8 byte = read_byte (reader);

  if (byte == PST_THRIFT_STOP)
    return FALSE;
  field->type = byte & 15;
  field->id =
      (gint16) (byte >= 16 ? (guint64) field->id + (byte >> 4) : pst_zigzag_decode (read_varint (reader)));
  return !reader->has_failed;
}

gboolean
pst_thrift_read_bool (PstThriftReader *reader, PstThriftField field)
{
  return require_type (reader, field, PST_THRIFT_TRUE, PST_THRIFT_FALSE) && field.type == PST_THRIFT_TRUE;
}

gint64
pst_thrift_read_64 (PstThriftReader *reader, PstThriftField field)
{
  if (!require_type (reader, field, PST_THRIFT_I8, PST_THRIFT_I64))
    return 0;
  return field.type == PST_THRIFT_I8 ? (gint8) read_byte (reader)
                                     : (gint64) pst_zigzag_decode (read_varint (reader));
}

gint32
pst_thrift_read_32 (PstThriftReader *reader, PstThriftField field)
{
  gint64 value = pst_thrift_read_64 (reader, field);

  if (value != (gint32) value)
    fail (reader, FALSE);
  return (gint32) value;
}

static PstView
read_bytes (PstThriftReader *reader, guint64 length)
{
  PstView bytes = { reader->at, 0 };

  if (require_bytes (reader, length))
    bytes.length = length;
  reader->at += bytes.length;
  return bytes;
}

PstView
pst_thrift_read_binary (PstThriftReader *reader, PstThriftField field)
{
  require_type (reader, field, PST_THRIFT_BINARY, PST_THRIFT_BINARY);
  return read_bytes (reader, read_varint (reader));
}

/* In a collection a Boolean takes a byte of its own. */
static PstThriftField
make_element (PstThriftType type)
{
  return (PstThriftField){ .type =
                               type == PST_THRIFT_TRUE || type == PST_THRIFT_FALSE ? PST_THRIFT_I8 : type };
}

gsize
pst_thrift_read_list (PstThriftReader *reader, PstThriftField field, PstThriftField *element)
{
  guint8 byte = require_type (reader, field, PST_THRIFT_LIST, PST_THRIFT_SET) ? read_byte (reader) : 0;
  guint64 n_elements = byte >> 4 == 15 ? read_varint (reader) : (guint64) byte >> 4;

  *element = make_element (byte & 15);
  return require_bytes (reader, n_elements) ? n_elements : 0;
}

static void
skip (PstThriftReader *reader, PstThriftField field, guint depth)
{
  PstThriftField element;
  guint64 n_left;
  guint8 types;

  if (depth > MAX_DEPTH)
    fail (reader, FALSE);
  if (!require_type (reader, field, PST_THRIFT_TRUE, PST_THRIFT_STRUCT))
    return;

  switch (field.type)
    {
    case PST_THRIFT_STOP:
    case PST_THRIFT_TRUE:
    case PST_THRIFT_FALSE:
      break;
    case PST_THRIFT_I8:
    case PST_THRIFT_I16:
    case PST_THRIFT_I32:
    case PST_THRIFT_I64:
      pst_thrift_read_64 (reader, field);
      break;
    case PST_THRIFT_DOUBLE:
      read_bytes (reader, sizeof (double));
      break;
    case PST_THRIFT_BINARY:
      pst_thrift_read_binary (reader, field);
      break;
    case PST_THRIFT_LIST:
    case PST_THRIFT_SET:
      for (n_left = pst_thrift_read_list (reader, field, &element); n_left > 0 && !reader->has_failed;
           n_left--)
        skip (reader, element, depth + 1);
      break;
    case PST_THRIFT_MAP:
      n_left = read_varint (reader);
      for (types = n_left > 0 ? read_byte (reader) : 0; n_left > 0 && !reader->has_failed; n_left--)
        {
          skip (reader, make_element (types >> 4), depth + 1);
          skip (reader, make_element (types & 15), depth + 1);
        }
      break;
    case PST_THRIFT_STRUCT:
      PST_THRIFT_FOREACH (reader, field, member)
        skip (reader, member, depth + 1);
      break;
    }
}

void
pst_thrift_skip (PstThriftReader *reader, PstThriftField field)
{
  skip (reader, field, 0);
}
