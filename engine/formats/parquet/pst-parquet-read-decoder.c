#include "config.h"

#include "formats/parquet/pst-parquet-read-decoder.h"

#include "core/pst-simd.h"

#define N_LENGTHS_AHEAD 256

/* Lengths that were set aside from the start of a page, so that its bytes can be streamed. */
typedef struct
{
  GBytes *bytes;
  PstDeltas deltas;
  guint32 ahead[N_LENGTHS_AHEAD];
} Lengths;

/* DELTA_BYTE_ARRAY, or without prefixes DELTA_LENGTH_BYTE_ARRAY. */
struct _PstDeltaArrays
{
  Lengths prefixes;
  Lengths suffixes;
  gsize next;
  gsize n_ahead;
  PstBuffer *previous;
  gsize previous_length;
};

static gboolean
set_lengths_aside (Lengths *lengths, PstPageStream *pages, gsize max_values, GError **error)
{
  PstView bytes;

  /* Only walking through them tells where they end. If that is the end of the window, it may be too early. */
  while (TRUE)
    {
      PstDeltas walk;
      gboolean is_whole = PST_KERNEL (pst_deltas_init) (&walk, pages->ahead) && walk.n_left <= max_values &&
                          PST_KERNEL (pst_deltas_read) (&walk, NULL, 4, walk.n_left);

      bytes.length = walk.at - pages->ahead.data;
      if (is_whole && (bytes.length < pages->ahead.length || pages->n_pending == 0))
        break;
      if (pages->n_pending == 0)
        return pst_parquet_fail_values (error);
      if (!pst_page_stream_need (pages, pages->ahead.length + MIN (pages->ahead.length + 1, pages->n_pending),
                                 error))
        return FALSE;
    }

  lengths->bytes = pst_page_stream_set_aside (pages, bytes.length, error);
  bytes.data = g_bytes_get_data (lengths->bytes, NULL);
  return PST_KERNEL (pst_deltas_init) (&lengths->deltas, bytes);
}

static gboolean
read_lengths_ahead (PstDeltaArrays *arrays)
{
  arrays->next = 0;
  arrays->n_ahead = MIN (arrays->suffixes.deltas.n_left, N_LENGTHS_AHEAD);
  return arrays->n_ahead > 0 &&
         PST_KERNEL (pst_deltas_read) (&arrays->suffixes.deltas, arrays->suffixes.ahead, 4,
                                       arrays->n_ahead) &&
         (arrays->prefixes.bytes == NULL ||
          PST_KERNEL (pst_deltas_read) (&arrays->prefixes.deltas, arrays->prefixes.ahead, 4,
                                        arrays->n_ahead));
}

/* Replaces each suffix in @views with the whole value. They follow each other from @text on. */
static void
add_prefixes (PstDeltaArrays *arrays, const guint32 *prefixes, PstView *views, gsize n_values, guint8 *text)
{
  const guint8 *previous = arrays->previous->data;

  for (gsize i = 0; i < n_values; i++)
    {
      if (prefixes[i] <= 32)
        memmove (text, previous, 32);
      else
        memcpy (text, previous, prefixes[i]);
      pst_copy_padded (text + prefixes[i], views[i].data, views[i].length);
      views[i] = (PstView){ text, prefixes[i] + views[i].length };
      previous = text;
      text += views[i].length;
    }
  pst_buffer_reserve (&arrays->previous, 0, arrays->previous_length);
  memcpy (arrays->previous->data, previous, arrays->previous_length);
}

static gboolean
read_delta_arrays (PstParquetDecoder *decoder, gsize *n_values, gsize budget_bytes, PstView *views,
                   PstBatch *batch, GError **error)
{
  PstDeltaArrays *arrays = decoder->arrays;
  PstPageStream *pages = decoder->pages;
  gboolean is_fixed = decoder->leaf->physical == PST_PARQUET_FIXED_LEN_BYTE_ARRAY;
  const guint32 *prefixes;
  const guint32 *suffixes;
  gsize total_bytes = 0;
  gsize n_wanted;
  gsize n;

  if (arrays->next == arrays->n_ahead && !read_lengths_ahead (arrays))
    return pst_parquet_fail_values (error);
  prefixes = arrays->prefixes.ahead + arrays->next;
  suffixes = arrays->suffixes.ahead + arrays->next;
  n_wanted = MIN (*n_values, arrays->n_ahead - arrays->next);
  if (!pst_page_stream_need (pages, suffixes[0], error))
    return FALSE;

  for (n = 0; n < n_wanted && suffixes[n] <= pages->ahead.length && total_bytes < budget_bytes; n++)
    {
      gsize length = (gsize) prefixes[n] + suffixes[n];

      if (prefixes[n] > arrays->previous_length || (is_fixed && length != decoder->leaf->raw_width))
        return pst_parquet_fail_values (error);
      views[n] = (PstView){ pst_view_take (&pages->ahead, suffixes[n]), suffixes[n] };
      arrays->previous_length = length;
      total_bytes += length;
    }
  if (arrays->prefixes.bytes != NULL)
    add_prefixes (arrays, prefixes, views, n, pst_batch_alloc (batch, total_bytes));
  arrays->next += n;
  *n_values = n;
  return TRUE;
}

static gboolean
read_plain_arrays (PstPageStream *pages, gsize *n_values, gsize budget_bytes, PstView *views, GError **error)
{
  if (!pst_page_stream_need (pages, 4, error) ||
      !pst_page_stream_need (pages, 4 + (gsize) pst_load_32 (pages->ahead.data), error))
    return FALSE;
  *n_values = PST_KERNEL (pst_byte_arrays_split) (&pages->ahead, views, *n_values, budget_bytes);
  return TRUE;
}

static gconstpointer
read_arrays (PstParquetDecoder *decoder, gsize *n_values, gsize budget_bytes, gpointer out, PstBatch *batch,
             GError **error)
{
  PstView *views = out;

  if (decoder->arrays != NULL)
    *n_values = MIN (*n_values, N_LENGTHS_AHEAD);
  if (!decoder->leaf->is_view)
    views = pst_batch_alloc (batch, *n_values * sizeof (PstView));
  if (decoder->arrays != NULL ? !read_delta_arrays (decoder, n_values, budget_bytes, views, batch, error)
                              : !read_plain_arrays (decoder->pages, n_values, budget_bytes, views, error))
    return NULL;
  return decoder->leaf->physical == PST_PARQUET_BYTE_ARRAY ? (gconstpointer) views : views[0].data;
}

gconstpointer
pst_parquet_decoder_read (PstParquetDecoder *decoder, gsize *n_values, gsize budget_bytes, gpointer out,
                          PstBatch *batch, GError **error)
{
  const PstParquetReadLeaf *leaf = decoder->leaf;
  PstPageStream *pages = decoder->pages;
  gboolean is_valid = TRUE;

  if (decoder->arrays != NULL || leaf->physical == PST_PARQUET_BYTE_ARRAY)
    return read_arrays (decoder, n_values, budget_bytes, out, batch, error);

  *n_values = MIN (*n_values, MAX (budget_bytes / leaf->raw_width, 1));
  if (decoder->encoding == PST_PARQUET_PLAIN && leaf->physical != PST_PARQUET_BOOLEAN)
    {
      if (!pst_page_stream_need (pages, leaf->raw_width, error))
        return NULL;
      *n_values = MIN (*n_values, pages->ahead.length / leaf->raw_width);
      return pst_view_take (&pages->ahead, *n_values * leaf->raw_width);
    }

  /* Checked before anything is allocated for them. */
  if (decoder->encoding == PST_PARQUET_BYTE_STREAM_SPLIT &&
      *n_values > decoder->stream_bytes - decoder->n_streamed)
    {
      pst_parquet_fail_values (error);
      return NULL;
    }
  if (leaf->raw_width != leaf->width || leaf->is_view)
    out = pst_batch_alloc (batch, *n_values * leaf->raw_width);

  if (leaf->physical == PST_PARQUET_BOOLEAN)
    is_valid = PST_KERNEL (pst_runs_read) (&decoder->runs, out, *n_values, 2);
  else if (decoder->encoding == PST_PARQUET_DELTA_BINARY_PACKED)
    is_valid = PST_KERNEL (pst_deltas_read) (&decoder->deltas, out, leaf->raw_width, *n_values);
  else
    PST_KERNEL (pst_streams_join)
  (out, pages->ahead.data + decoder->n_streamed, decoder->stream_bytes, leaf->raw_width, *n_values);
  decoder->n_streamed += *n_values;
  return is_valid || pst_parquet_fail_values (error) ? out : NULL;
}

static gboolean
suits (PstParquetEncoding encoding, PstParquetPhysical physical)
{
  switch (encoding)
    {
    case PST_PARQUET_PLAIN:
    case PST_PARQUET_PLAIN_DICTIONARY:
    case PST_PARQUET_RLE_DICTIONARY:
      return TRUE;
    case PST_PARQUET_RLE:
      return physical == PST_PARQUET_BOOLEAN;
    case PST_PARQUET_DELTA_BINARY_PACKED:
      return physical == PST_PARQUET_INT32 || physical == PST_PARQUET_INT64;
    case PST_PARQUET_DELTA_LENGTH_BYTE_ARRAY:
    case PST_PARQUET_DELTA_BYTE_ARRAY:
      return physical >= PST_PARQUET_BYTE_ARRAY;
    case PST_PARQUET_BYTE_STREAM_SPLIT:
      return physical != PST_PARQUET_BOOLEAN && physical != PST_PARQUET_BYTE_ARRAY;
    case PST_PARQUET_BIT_PACKED:
      break;
    }
  return FALSE;
}

/* For the encodings that are compact, or cannot be read front to back. A page of NULLs may lack even their
 * headers, so faults show only when a value is asked for. */
static void
begin_whole (PstParquetDecoder *decoder, PstView bytes)
{
  decoder->runs = pst_runs_new (pst_view_empty (), 1);
  if (decoder->encoding == PST_PARQUET_PLAIN)
    {
      decoder->runs.packed = bytes.data;
      decoder->runs.n_left = 8 * bytes.length;
    }
  else if (decoder->encoding == PST_PARQUET_RLE && bytes.length >= 4)
    decoder->runs =
        pst_runs_new ((PstView){ bytes.data + 4, MIN (pst_load_32 (bytes.data), bytes.length - 4) }, 1);
  else if (decoder->encoding == PST_PARQUET_RLE_DICTIONARY && bytes.length >= 1 && bytes.data[0] <= 32)
    decoder->runs = pst_runs_new ((PstView){ bytes.data + 1, bytes.length - 1 }, bytes.data[0]);
  else if (decoder->encoding == PST_PARQUET_DELTA_BINARY_PACKED &&
           !PST_KERNEL (pst_deltas_init) (&decoder->deltas, bytes))
    decoder->deltas.n_left = 0;

  decoder->stream_bytes =
      bytes.length % decoder->leaf->raw_width == 0 ? bytes.length / decoder->leaf->raw_width : 0;
  decoder->n_streamed = 0;
}

gboolean
pst_parquet_decoder_begin (PstParquetDecoder *decoder, PstParquetEncoding encoding, gsize n_values,
                           GError **error)
{
  PstPageStream *pages = decoder->pages;

  pst_parquet_decoder_clear (decoder);
  if (!suits (encoding, decoder->leaf->physical))
    return pst_fail (error, PST_ERROR_UNSUPPORTED,
                     _("A page has encoding number %d, which is unknown or not for this type"),
                     (int) encoding);
  decoder->encoding = encoding == PST_PARQUET_PLAIN_DICTIONARY ? PST_PARQUET_RLE_DICTIONARY : encoding;

  if (encoding == PST_PARQUET_DELTA_LENGTH_BYTE_ARRAY || encoding == PST_PARQUET_DELTA_BYTE_ARRAY)
    {
      decoder->arrays = g_new0 (PstDeltaArrays, 1);
      decoder->arrays->previous = pst_buffer_new (0);
      return pages->ahead.length + pages->n_pending == 0 ||
             ((encoding == PST_PARQUET_DELTA_LENGTH_BYTE_ARRAY ||
               set_lengths_aside (&decoder->arrays->prefixes, pages, n_values, error)) &&
              set_lengths_aside (&decoder->arrays->suffixes, pages, n_values, error));
    }
  if (encoding == PST_PARQUET_PLAIN && decoder->leaf->physical != PST_PARQUET_BOOLEAN)
    return TRUE;

  if (!pst_page_stream_need_rest (pages, error))
    return FALSE;
  begin_whole (decoder, pages->ahead);
  return TRUE;
}

void
pst_parquet_decoder_clear (PstParquetDecoder *decoder)
{
  if (decoder->arrays == NULL)
    return;
  g_clear_pointer (&decoder->arrays->prefixes.bytes, g_bytes_unref);
  g_clear_pointer (&decoder->arrays->suffixes.bytes, g_bytes_unref);
  pst_buffer_unref (decoder->arrays->previous);
  g_clear_pointer (&decoder->arrays, g_free);
}
