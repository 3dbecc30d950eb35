/* A compressed file is a series of frames (gzip calls them members). It is
 * whole only if it ends exactly where one of them does. */

#include "config.h"

#include "formats/pst-codec.h"

#include <glib/gi18n-lib.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define READ_BYTES (256 * PST_KIB)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

/* 128 MiB, which is what `zstd --long` and `zstd --ultra -22` use. */
#define MAX_ZSTD_WINDOW_BITS 27

typedef struct
{
  PstInput parent;
  PstCodec codec;
  PstInput *compressed;
  union
  {
    z_stream gzip;
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
  };

  PstBuffer *buffer;
  PstView unused; /* what the decompressor has not taken of the buffer */
  guint64 n_fetched_bytes;
  gboolean is_all_fetched;

  guint64 frame_start; /* in the compressed file */
  gboolean frame_has_output;
  guint64 position;
} Stream;

/* One call of a decompressor. */
typedef struct
{
  guint8 *into;
  gsize room;
  gsize n_taken;
  gsize n_given;
  gboolean ends_frame;
  gboolean exceeds_window;
  const char *problem;
} Step;

static void
step_gzip (Stream *self, Step *step)
{
  z_stream *gzip = &self->gzip;
  int status;

  gzip->next_in = (Bytef *) self->unused.data;
  gzip->avail_in = self->unused.length;
  gzip->next_out = step->into;
  gzip->avail_out = MIN (step->room, G_MAXUINT);
  status = inflate (gzip, Z_NO_FLUSH);
  step->n_taken = gzip->next_in - self->unused.data;
  step->n_given = gzip->next_out - step->into;
  step->ends_frame = status == Z_STREAM_END;
  if (step->ends_frame)
    inflateReset (gzip);
  else if (status != Z_OK && status != Z_BUF_ERROR)
    step->problem = gzip->msg != NULL ? gzip->msg : zError (status);
}

static void
step_zstd (Stream *self, Step *step)
{
  ZSTD_inBuffer in = { self->unused.data, self->unused.length };
  ZSTD_outBuffer out = { step->into, step->room };
  gsize status = ZSTD_decompressStream (self->zstd, &out, &in);

  step->n_taken = in.pos;
  step->n_given = out.pos;
  step->ends_frame = status == 0;
  step->exceeds_window = ZSTD_getErrorCode (status) == ZSTD_error_frameParameter_windowTooLarge;
  if (ZSTD_isError (status))
    step->problem = ZSTD_getErrorName (status);
}

static void
step_lz4 (Stream *self, Step *step)
{
  gsize status;

  step->n_taken = self->unused.length;
  step->n_given = step->room;
  status = LZ4F_decompress (self->lz4, step->into, &step->n_given, self->unused.data, &step->n_taken, NULL);
  step->ends_frame = status == 0;
  if (LZ4F_isError (status))
    step->problem = LZ4F_getErrorName (status);
}

static guint64
count_taken_bytes (const Stream *self)
{
  return self->n_fetched_bytes - self->unused.length;
}

/* @step either met a problem or ran out of input inside a frame. */
static gboolean
fail_step (const Stream *self, const Step *step, GError **error)
{
  const char *name = pst_codec_get_name (self->codec);

  if (step->exceeds_window)
    return pst_fail (
        error, PST_ERROR_LIMIT,
        _("The zstd data needs a window of more than %d MiB; pipe it through `zstd -dc --long=31`"),
        1 << (MAX_ZSTD_WINDOW_BITS - 20));
  if (self->frame_start > 0 && !self->frame_has_output)
    return pst_fail (
        error, PST_ERROR_MALFORMED,
        _("The %s data is whole for %zu bytes, but what follows is cut short, damaged or something else"),
        name, (gsize) self->frame_start);
  if (step->problem == NULL)
    return pst_fail (error, PST_ERROR_MALFORMED, _("The %s data is cut short after %zu bytes"), name,
                     (gsize) self->n_fetched_bytes);
  if (!self->frame_has_output)
    return pst_fail (error, PST_ERROR_MALFORMED, _("The file is damaged, or is not %s data (%s)"), name,
                     step->problem);
  return pst_fail (error, PST_ERROR_MALFORMED, _("The %s data is damaged (%s)"), name, step->problem);
}

static gboolean
fetch (Stream *self, GCancellable *cancellable, GError **error)
{
  gsize n_read;

  if (self->unused.length > 0 || self->is_all_fetched)
    return TRUE;
  if (g_cancellable_set_error_if_cancelled (cancellable, error) ||
      !self->compressed->read (self->compressed, self->n_fetched_bytes, self->buffer->data, READ_BYTES,
                               &n_read, cancellable, error))
    return FALSE;
  self->unused = (PstView){ self->buffer->data, n_read };
  self->n_fetched_bytes += n_read;
  self->is_all_fetched = n_read < READ_BYTES || self->n_fetched_bytes == self->compressed->size_bytes;
  return TRUE;
}

static gboolean
stream_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
             GCancellable *cancellable, GError **error)
{
  Stream *self = (Stream *) input;

  g_assert (offset == self->position);

  for (*n_read = 0; *n_read < length;)
    {
      Step step = { .into = into + *n_read, .room = length - *n_read };

      if (!fetch (self, cancellable, error))
        return FALSE;
      if (self->frame_start > 0 && self->frame_start == self->n_fetched_bytes)
        break;

      if (self->codec == PST_CODEC_GZIP)
        step_gzip (self, &step);
      else if (self->codec == PST_CODEC_ZSTD)
        step_zstd (self, &step);
      else
        step_lz4 (self, &step);

      self->frame_has_output |= step.n_given > 0;
      if (step.problem != NULL || (step.n_taken == 0 && step.n_given == 0 && !step.ends_frame))
        return fail_step (self, &step, error);

      self->unused.data += step.n_taken;
      self->unused.length -= step.n_taken;
      self->position += step.n_given;
      *n_read += step.n_given;
      if (step.ends_frame)
        {
          self->frame_start = count_taken_bytes (self);
          self->frame_has_output = FALSE;
        }
    }
  return TRUE;
}

static void
stream_free (PstInput *input)
{
  Stream *self = (Stream *) input;

  if (self->codec == PST_CODEC_GZIP)
    inflateEnd (&self->gzip);
  else if (self->codec == PST_CODEC_ZSTD)
    ZSTD_freeDCtx (self->zstd);
  else
    LZ4F_freeDecompressionContext (self->lz4);
  pst_input_free (self->compressed);
  pst_buffer_unref (self->buffer);
  g_free (self);
}

static gboolean
start_decompressor (Stream *self)
{
  if (self->codec == PST_CODEC_GZIP)
    return inflateInit2 (&self->gzip, GZIP_WINDOW_BITS) == Z_OK;
  if (self->codec == PST_CODEC_LZ4)
    return !LZ4F_isError (LZ4F_createDecompressionContext (&self->lz4, LZ4F_VERSION));
  self->zstd = ZSTD_createDCtx ();
  return self->zstd != NULL &&
         !ZSTD_isError (ZSTD_DCtx_setParameter (self->zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_BITS));
}

PstInput *
pst_codec_open_stream (PstCodec codec, PstInput *compressed)
{
  Stream *self;

  g_assert (pst_codec_get_extension (codec) != NULL);

  if (codec == PST_CODEC_NONE)
    return compressed;

  self = g_new0 (Stream, 1);
  self->parent = (PstInput){ .read = stream_read, .free = stream_free, .size_bytes = PST_UNKNOWN_SIZE };
  self->codec = codec;
  self->compressed = compressed;
  self->buffer = pst_buffer_new (READ_BYTES);
  if (!start_decompressor (self))
    g_error ("Cannot allocate memory for %s decompression", pst_codec_get_name (codec));
  if (compressed->size_bytes != PST_UNKNOWN_SIZE)
    pst_input_expect (compressed, 0, compressed->size_bytes);
  return &self->parent;
}
