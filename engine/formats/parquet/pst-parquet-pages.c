#include "config.h"

#include "formats/parquet/pst-parquet-pages.h"

#include "formats/parquet/pst-snappy-encoder.h"
#include "formats/parquet/pst-thrift-writer.h"

#define SMALL_SLAB_BYTES (256 * PST_KIB)
#define LARGE_SLAB_BYTES (2 * PST_MIB)

/* The page header, and the start of a Snappy block. */
#define MAX_HEAD_BYTES 64

/* Snappy is slowest on pages where it finds little. After one that saves less
 * than a twentieth, the next few are not searched. */
#define MIN_SAVING_DIVISOR 20
#define N_PASSED_PAGES 8
#define MAX_PASSED_BYTES (512 * PST_KIB)

/* On numbers and short codes, the encoder here is little faster than the library, and misses matches. */
#define MIN_PROSE_VALUE_BYTES 24

#define SNAPPY_LITERAL_WITH_32_BIT_LENGTH (63 << 2)

void
pst_parquet_arena_init (PstParquetArena *arena, _Atomic gsize *held_bytes)
{
  *arena = (PstParquetArena){ .held_bytes = held_bytes };
  g_mutex_init (&arena->mutex);
}

void
pst_parquet_arena_clear (PstParquetArena *arena)
{
  g_clear_pointer (&arena->slab, pst_buffer_unref);
  g_mutex_clear (&arena->mutex);
}

static PstBuffer *
arena_add_buffer_locked (PstParquetArena *arena, gsize capacity)
{
  PstBuffer *buffer = pst_buffer_new (capacity);

  arena->total_bytes += buffer->capacity;
  *arena->held_bytes += buffer->capacity;
  return buffer;
}

/* Returns memory for the caller to fill. */
static GBytes *
arena_take (PstParquetArena *arena, gsize length)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&arena->mutex);
  gsize slab_bytes = arena->total_bytes < LARGE_SLAB_BYTES / 2 ? SMALL_SLAB_BYTES : LARGE_SLAB_BYTES;

  if (arena->slab == NULL || length > arena->slab->capacity - arena->n_taken_bytes)
    {
      if (length > slab_bytes / 4)
        {
          g_autoptr (PstBuffer) buffer = arena_add_buffer_locked (arena, length);

          return pst_buffer_slice (buffer, 0, length);
        }
      g_clear_pointer (&arena->slab, pst_buffer_unref);
      arena->slab = arena_add_buffer_locked (arena, slab_bytes);
      arena->n_taken_bytes = 0;
    }
  arena->n_taken_bytes += length;
  return pst_buffer_slice (arena->slab, arena->n_taken_bytes - length, length);
}

static gsize
write_header (const PstParquetPage *page, gsize stored_bytes, guint8 *into)
{
  PstThriftWriter writer = { .at = into };
  gboolean is_data = page->type == PST_PARQUET_DATA_PAGE;

  pst_thrift_write_i32 (&writer, 1, page->type);
  pst_thrift_write_i32 (&writer, 2, (gint64) page->body.length);
  pst_thrift_write_i32 (&writer, 3, (gint64) stored_bytes);
  pst_thrift_begin_struct (&writer, is_data ? 5 : 7);
  pst_thrift_write_i32 (&writer, 1, (gint64) page->n_values);
  pst_thrift_write_i32 (&writer, 2, page->encoding);
  if (is_data)
    {
      pst_thrift_write_i32 (&writer, 3, PST_PARQUET_RLE); /* definition levels */
      pst_thrift_write_i32 (&writer, 4, PST_PARQUET_RLE); /* repetition levels */
    }
  pst_thrift_end_struct (&writer);
  pst_thrift_end_struct (&writer);
  return writer.at - into;
}

/* What makes a Snappy block of the @length bytes that follow it. */
static gsize
write_snappy_literal_prefix (gsize length, guint8 *into)
{
  guint32 last = length - 1;
  guint8 *at = pst_varint_write (into, length);

  *at++ = SNAPPY_LITERAL_WITH_32_BIT_LENGTH;
  return (guint8 *) mempcpy (at, &last, sizeof last) - into;
}

static void
store (PstParquetPages *pages, const PstParquetPage *page, PstView prefix, PstView rest)
{
  guint8 header[MAX_HEAD_BYTES];
  gsize header_bytes = write_header (page, prefix.length + rest.length, header);
  gsize length = header_bytes + prefix.length + rest.length;
  GBytes *piece = arena_take (pages->arena, length);
  guint8 *at = (guint8 *) g_bytes_get_data (piece, NULL);

  at = mempcpy (at, header, header_bytes);
  at = mempcpy (at, prefix.data, prefix.length);
  memcpy (at, rest.data, rest.length);

  pages->uncompressed_bytes += header_bytes + page->body.length;
  pages->stored_bytes += length;
  if (page->type == PST_PARQUET_DICTIONARY_PAGE)
    pages->dictionary_stored_bytes = length;
  g_ptr_array_insert (pages->pieces, page->type == PST_PARQUET_DICTIONARY_PAGE ? 0 : -1, piece);
}

void
pst_parquet_pages_add (PstParquetPages *pages, const PstParquetPage *page)
{
  g_autoptr (PstBuffer) compressed = NULL;
  gsize length = page->body.length;
  gsize compressed_length;

  if (pages->codec == PST_CODEC_NONE)
    {
      store (pages, page, pst_view_empty (), page->body);
      return;
    }
  if (length <= pages->n_bytes_to_pass && page->type == PST_PARQUET_DATA_PAGE)
    {
      guint8 prefix[MAX_HEAD_BYTES];

      pages->n_bytes_to_pass -= length;
      store (pages, page, (PstView){ prefix, write_snappy_literal_prefix (length, prefix) }, page->body);
      return;
    }

  compressed = pst_buffer_new (pst_codec_get_bound (pages->codec, length));
  if (pages->codec == PST_CODEC_SNAPPY && length >= page->n_values * MIN_PROSE_VALUE_BYTES)
    compressed_length = PST_KERNEL (pst_snappy_encode) (page->body.data, length, compressed->data);
  else
    compressed_length = pst_codec_compress (pages->codec, page->body.data, length, compressed->data);
  store (pages, page, pst_view_empty (), (PstView){ compressed->data, compressed_length });
  pages->n_bytes_to_pass = 0;
  if (pages->codec == PST_CODEC_SNAPPY && page->type == PST_PARQUET_DATA_PAGE &&
      compressed_length > length - length / MIN_SAVING_DIVISOR)
    pages->n_bytes_to_pass = MIN (N_PASSED_PAGES * length, MAX_PASSED_BYTES);
}
