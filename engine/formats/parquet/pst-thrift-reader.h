/* Reads Thrift's compact protocol. The first fault sticks and makes every later
 * call return nothing, so a parser checks once, at its end. */

#pragma once

#include "core/pst-type.h"
#include "formats/parquet/pst-parquet-private.h"

G_BEGIN_DECLS

typedef struct
{
  const guint8 *at;
  const guint8 *end;
  gboolean has_failed;
  gboolean is_cut_short; /* the fault is only that the bytes ran out */
} PstThriftReader;

/* A struct's field, or a list's element. Whatever comes has to be read or skipped. */
typedef struct
{
  gint id;
  PstThriftType type;
} PstThriftField;

/* Visits the fields of the struct that is the value of @parent. */
#define PST_THRIFT_FOREACH(reader, parent, field) \
  for (PstThriftField field = pst_thrift_enter ((reader), (parent)); \
       pst_thrift_next_field ((reader), &field);)

/* The parent of an outermost struct. */
#define PST_THRIFT_ROOT ((PstThriftField){ .type = PST_THRIFT_STRUCT })

PstThriftField pst_thrift_enter (PstThriftReader *reader, PstThriftField parent);
gboolean pst_thrift_next_field (PstThriftReader *reader, PstThriftField *field);

gboolean pst_thrift_read_bool (PstThriftReader *reader, PstThriftField field);
gint32 pst_thrift_read_32 (PstThriftReader *reader, PstThriftField field);
gint64 pst_thrift_read_64 (PstThriftReader *reader, PstThriftField field);
PstView pst_thrift_read_binary (PstThriftReader *reader, PstThriftField field);

/* Returns the number of elements, which is at most that of the bytes left. */
gsize pst_thrift_read_list (PstThriftReader *reader, PstThriftField field, PstThriftField *element);

void pst_thrift_skip (PstThriftReader *reader, PstThriftField field);

/* Parquet's encodings share these. */

static inline gboolean
pst_varint_read (const guint8 **at, const guint8 *end, guint64 *value)
{
  *value = 0;
  for (guint shift = 0; shift < 64 && *at < end; shift += 7)
    {
      guint8 byte = *(*at)++;

      *value |= (guint64) (byte & 0x7F) << shift;
      if (byte < 0x80)
        return TRUE;
    }
  return FALSE;
}

static inline guint64
pst_zigzag_decode (guint64 value)
{
  return (value >> 1) ^ -(value & 1);
}

G_END_DECLS
