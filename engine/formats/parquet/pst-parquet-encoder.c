/* A segment is a row group with a chunk writer for each column. This file
 * refuses what Parquet cannot hold and brings values into their stored form. */

#include "config.h"

#include "formats/parquet/pst-parquet.h"

#include "formats/parquet/pst-parquet-chunk-writer.h"

#include <glib/gi18n-lib.h>

/* Each column has one open page, so pages shrink as tables widen. */
#define OPEN_PAGES_BYTES (16 * PST_MIB)
#define MIN_PAGE_BYTES (4 * PST_KIB)

/* Snappy and LZ4 look back 64 KiB and gain nothing from larger pages, which would leave the cache. */
static const gsize max_page_bytes[] = {
  [PST_CODEC_NONE] = 64 * PST_KIB, [PST_CODEC_SNAPPY] = 64 * PST_KIB, [PST_CODEC_LZ4] = 256 * PST_KIB,
  [PST_CODEC_ZSTD] = PST_MIB,      [PST_CODEC_GZIP] = 256 * PST_KIB,
};

typedef struct
{
  PstEncoder parent;
  PstSchema *schema;
  PstCodec codec;
  gsize page_bytes;
  PstParquetLeaf *leaves;
  PstParquetHistory *histories;
} Encoder;

typedef struct
{
  PstSegment parent;
  const Encoder *encoder;
  PstParquetGroup group;
  PstParquetChunkWriter *chunks[];
} Segment;

static gboolean
check_required (const PstColumn *column, gsize n_rows, guint index, GError **error)
{
  for (gsize word = 0; column->validity != NULL && word < pst_validity_get_n_words (n_rows); word++)
    if (column->validity[word] != G_MAXUINT64)
      {
        gsize row = word * 64 + __builtin_ctzll (~column->validity[word]);

        if (row < n_rows)
          return pst_fail_at (error, PST_ERROR_VALUE, row, index,
                              _("The value is NULL, but the source declares that this column has none"));
      }
  return TRUE;
}

static gint32 *
narrow_times (const gint64 *times, gsize n_rows, PstBatch *scratch)
{
  gint32 *narrow = pst_batch_alloc (scratch, n_rows * sizeof *narrow);

  for (gsize row = 0; row < n_rows; row++)
    narrow[row] = (gint32) times[row];
  return narrow;
}

static PstUInt128 *
swap_decimals (const PstUInt128 *decimals, gsize n_rows, PstBatch *scratch)
{
  PstUInt128 *swapped = pst_batch_alloc (scratch, n_rows * sizeof *swapped);

  for (gsize row = 0; row < n_rows; row++)
    swapped[row] = pst_parquet_swap_128 (decimals[row]);
  return swapped;
}

/* Checks the batch's column @index, and sets @column to it in its leaf's storage. */
static gboolean
prepare_column (const PstParquetLeaf *leaf, const PstBatch *batch, guint index, PstColumn *column,
                PstBatch *scratch, GError **error)
{
  PstTypeId type = leaf->field->type.id;
  gsize n_rows = batch->n_rows;

  *column = batch->columns[index];
  if (!leaf->is_optional && !check_required (column, n_rows, index, error))
    return FALSE;

  if (type == PST_TYPE_TIME && leaf->storage == PST_STORAGE_32)
    {
      *column = pst_column_flatten (column, PST_STORAGE_64, n_rows, scratch);
      column->values = narrow_times (column->values, n_rows, scratch);
    }
  else if (type == PST_TYPE_DECIMAL && leaf->storage == PST_STORAGE_128)
    {
      *column = pst_column_flatten (column, PST_STORAGE_128, n_rows, scratch);
      column->values = swap_decimals (column->values, n_rows, scratch);
    }
  return TRUE;
}

/* Counts the change since @chunk had @old_bytes. Most calls change nothing, and leave the shared line alone.
 */
static void
count_working_bytes (Segment *self, const PstParquetChunkWriter *chunk, gsize old_bytes)
{
  gsize change = pst_parquet_chunk_writer_get_working_bytes (chunk) - old_bytes;

  if (change == 0)
    return;
  self->group.working_bytes += change;
  self->parent.held_bytes += change;
}

static gboolean
segment_encode (PstSegment *segment, const PstBatch *batch, guint first_column, guint n_columns,
                PstBatch *scratch, GError **error)
{
  Segment *self = (Segment *) segment;

  for (guint i = first_column; i < first_column + n_columns; i++)
    {
      const PstParquetLeaf *leaf = &self->encoder->leaves[i];
      gsize old_bytes = pst_parquet_chunk_writer_get_working_bytes (self->chunks[i]);
      PstColumn column;
      gsize width;

      if (!prepare_column (leaf, batch, i, &column, scratch, error))
        return FALSE;
      width = column.dictionary != NULL ? sizeof (guint32) : pst_storage_get_width (leaf->storage);
      for (gsize row = 0; row < batch->n_rows; row += PST_PARQUET_SLICE_ROWS)
        {
          PstColumn slice = {
            .values = (guint8 *) column.values + row * width,
            .validity = column.validity != NULL ? column.validity + row / 64 : NULL,
            .dictionary = column.dictionary,
          };
          gsize n_rows = MIN (batch->n_rows - row, PST_PARQUET_SLICE_ROWS);
          gsize n_added = pst_parquet_chunk_writer_add (self->chunks[i], &slice, n_rows);

          if (n_added < n_rows)
            return pst_fail_at (error, PST_ERROR_LIMIT, row + n_added, i,
                                _("The value is larger than the %zu MiB that can be written to Parquet"),
                                PST_MAX_VALUE_BYTES / PST_MIB);
        }
      count_working_bytes (self, self->chunks[i], old_bytes);
    }
  return TRUE;
}

static gboolean
segment_flush (PstSegment *segment, guint first_column, guint n_columns, GError **error)
{
  Segment *self = (Segment *) segment;

  for (guint i = first_column; i < first_column + n_columns; i++)
    {
      gsize old_bytes = pst_parquet_chunk_writer_get_working_bytes (self->chunks[i]);

      pst_parquet_chunk_writer_flush (self->chunks[i]);
      count_working_bytes (self, self->chunks[i], old_bytes);
    }
  return TRUE;
}

static void
segment_seal (PstSegment *segment, PstEncoded *encoded)
{
  Segment *self = (Segment *) segment;
  g_autoptr (GByteArray) summary = g_byte_array_new ();

  for (guint i = 0; i < self->group.n_chunks; i++)
    {
      PstParquetChunkSummary chunk;

      pst_parquet_chunk_writer_finish (self->chunks[i], encoded->pieces, &chunk);
      pst_parquet_summary_append (summary, &chunk);
    }
  encoded->summary = g_bytes_new (summary->data, summary->len);
}

static void
segment_free (PstSegment *segment)
{
  Segment *self = (Segment *) segment;

  for (guint i = 0; i < self->group.n_chunks; i++)
    pst_parquet_chunk_writer_free (self->chunks[i]);
  pst_parquet_arena_clear (&self->group.arena);
  g_free (self);
}

static PstSegment *
encoder_begin_segment (PstEncoder *encoder)
{
  Encoder *self = (Encoder *) encoder;
  guint n_leaves = self->schema->n_fields;
  Segment *segment = g_malloc0 (sizeof *segment + n_leaves * sizeof (PstParquetChunkWriter *));

  segment->parent = (PstSegment){ segment_encode, segment_flush, segment_seal, segment_free };
  segment->encoder = self;
  segment->group =
      (PstParquetGroup){ .codec = self->codec, .page_bytes = self->page_bytes, .n_chunks = n_leaves };
  pst_parquet_arena_init (&segment->group.arena, &segment->parent.held_bytes);
  for (guint i = 0; i < n_leaves; i++)
    {
      segment->chunks[i] =
          pst_parquet_chunk_writer_new (&self->leaves[i], &segment->group, &self->histories[i]);
      count_working_bytes (segment, segment->chunks[i], 0);
    }
  return &segment->parent;
}

static GBytes *
encoder_make_footer (PstEncoder *encoder, const PstPlacedSegment *segments, gsize n_segments)
{
  Encoder *self = (Encoder *) encoder;

  return pst_parquet_make_footer (self->leaves, self->schema->n_fields, self->codec, segments, n_segments);
}

static void
encoder_free (PstEncoder *encoder)
{
  Encoder *self = (Encoder *) encoder;

  g_bytes_unref (encoder->header);
  pst_schema_unref (self->schema);
  g_free (self->leaves);
  g_free (self->histories);
  g_free (self);
}

PstEncoder *
pst_parquet_encoder_new (PstSchema *schema, const PstFormatOptions *options, GError **error)
{
  Encoder *self;

  if (schema->n_fields == 0)
    {
      g_set_error_literal (error, PST_ERROR, PST_ERROR_UNSUPPORTED,
                           _("The source has no columns, and a Parquet file needs at least one"));
      return NULL;
    }

  self = g_new0 (Encoder, 1);
  self->parent = (PstEncoder){
    .begin_segment = encoder_begin_segment,
    .make_footer = encoder_make_footer,
    .free = encoder_free,
    .header = g_bytes_new_static (PST_PARQUET_MAGIC, strlen (PST_PARQUET_MAGIC)),
  };
  self->schema = pst_schema_ref (schema);
  self->codec = options->codec;
  self->page_bytes = max_page_bytes[options->codec];
  while (self->page_bytes > MIN_PAGE_BYTES && self->page_bytes * schema->n_fields > OPEN_PAGES_BYTES)
    self->page_bytes /= 2;
  self->leaves = g_new (PstParquetLeaf, schema->n_fields);
  self->histories = g_new0 (PstParquetHistory, schema->n_fields);
  for (guint i = 0; i < schema->n_fields; i++)
    self->leaves[i] = pst_parquet_leaf_for_field (&schema->fields[i]);
  return &self->parent;
}
