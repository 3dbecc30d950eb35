#include "config.h"

#include "transfer/pst-byte-copy.h"

#include "transfer/pst-folder.h"

#include <glib/gi18n-lib.h>

#define CHUNK_BYTES (256 * PST_KIB)

static gboolean
have_same_settings (const PstEndpoint *a, const PstEndpoint *b)
{
  return g_strcmp0 (a->format, b->format) == 0 && g_strcmp0 (a->compression, b->compression) == 0 &&
         g_strcmp0 (a->separator, b->separator) == 0 && g_strcmp0 (a->quote, b->quote) == 0 &&
         g_strcmp0 (a->escape, b->escape) == 0 && g_strcmp0 (a->null_text, b->null_text) == 0 &&
         g_strcmp0 (a->encoding, b->encoding) == 0 && g_strcmp0 (a->skipped_lines, b->skipped_lines) == 0 &&
         a->header == b->header;
}

static gboolean
changes_rows (const PstCopyOptions *options)
{
  const PstMappingOptions *mapping = &options->mapping;

  return mapping->columns != NULL || mapping->renames != NULL || mapping->types != NULL ||
         mapping->infinity != PST_INFINITY_REFUSE || options->rejects.address != NULL ||
         options->is_dry_run || options->watermark != NULL || options->max_rows_per_second != 0 ||
         options->max_bytes_per_second != 0;
}

static gboolean
is_binary (const PstCopyOptions *options)
{
  return pst_endpoint_is_binary (&options->source) || pst_endpoint_is_binary (&options->target);
}

gboolean
pst_byte_copy_is_wanted (const PstCopyOptions *options, const PstFileSet *files, const PstFileTarget *target)
{
  const PstStoreTraits *from = files != NULL ? pst_store_get_traits (files->store) : NULL;
  const PstStoreTraits *to = target != NULL ? pst_store_get_traits (target->store) : NULL;
  const char *name = files != NULL ? ((const PstObject *) files->objects->pdata[0])->name : NULL;
  PstFileKind source_kind, target_kind;

  if (is_binary (options))
    return TRUE;
  if (files == NULL || target == NULL || changes_rows (options) || !files->is_one_file ||
      target->folder != NULL || from->is_stream || to->is_stream ||
      !have_same_settings (&options->source, &options->target))
    return FALSE;

  source_kind = pst_file_kind_from_name (name);
  target_kind = pst_file_kind_from_name (target->name);
  if (source_kind.format == NULL && options->source.format == NULL)
    return g_strcmp0 (strrchr (pst_name_get_base (name), '.'),
                      strrchr (pst_name_get_base (target->name), '.')) == 0;
  return (from->is_remote || to->is_remote) && source_kind.format == target_kind.format &&
         source_kind.codec == target_kind.codec && source_kind.separator == target_kind.separator;
}

/* Reads the source from start to end, and uploads whatever passes. */
typedef struct
{
  PstInput parent;
  PstInput *input;
  PstUploader *uploader;
  PstProgress *progress;
  guint64 offset;
} Tee;

static gboolean
tee_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
          GCancellable *cancellable, GError **error)
{
  Tee *tee = (Tee *) input;

  g_assert (offset == tee->offset);
  if (!tee->input->read (tee->input, offset, into, length, n_read, cancellable, error))
    return FALSE;
  tee->offset += *n_read;
  tee->progress->bytes_read = tee->offset;
  return pst_uploader_write (tee->uploader, into, *n_read, cancellable, error);
}

/* It lives on the stack, and outlives the reader that it is given to. */
static void
tee_keep (PstInput *input)
{
}

static gboolean
count_text_rows (PstTableFile *file, Tee *tee, GCancellable *cancellable, GError **error)
{
  PstReadLimits limits = { .batch_rows = 4096, .batch_bytes = CHUNK_BYTES, .reader_bytes = PST_MIB };
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (PstPart));
  g_autoptr (PstBatch) batch = pst_batch_new (file->schema->n_fields);
  g_autoptr (PstReader) reader = NULL;

  file->plan (file, G_MAXUINT64, parts);
  reader = file->open_part (file, &tee->parent, &g_array_index (parts, PstPart, 0), &limits, error);
  do
    {
      pst_batch_reset (batch);
      if (reader == NULL || !reader->read (reader, batch, cancellable, error) ||
          !pst_batch_check_flaws (batch, batch->n_rows, error))
        return FALSE;
      tee->progress->rows_read += batch->n_rows;
    }
  while (batch->n_rows > 0);
  return TRUE;
}

static gboolean
count_rows (const PstEndpoint *endpoint, PstFileSet *files, Tee *tee, GCancellable *cancellable,
            GError **error)
{
  const PstObject *object = files->objects->pdata[0];
  g_autofree char *shown = pst_store_describe (files->store, object->name);
  g_autoptr (PstTableFile) file = NULL;
  g_autoptr (GError) failure = NULL;
  PstFormatOptions options;
  const PstFormat *format = pst_endpoint_choose_format (endpoint, pst_file_kind_from_name (object->name),
                                                        shown, FALSE, &options, error);
  PstInput *input = format != NULL ? pst_store_open (files->store, object, CHUNK_BYTES, error) : NULL;
  const PstPlace *place;

  if (input == NULL)
    return FALSE;
  file = format->open (input, &options, cancellable, &failure);
  if (file != NULL && !format->is_text)
    tee->progress->rows_read = file->n_rows;
  else if (file != NULL)
    count_text_rows (file, tee, cancellable, &failure);

  /* What Penstock cannot decode it can still move. */
  if (failure == NULL || g_error_matches (failure, PST_ERROR, PST_ERROR_UNSUPPORTED))
    return TRUE;
  if (!g_error_matches (failure, PST_ERROR, PST_ERROR_MALFORMED))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  place = pst_error_get_place (failure);
  if (place->line != 0)
    g_prefix_error (&failure, _("line %zu: "), (gsize) place->line);
  return pst_fail (error, PST_ERROR_MALFORMED,
                   _("%s: %s. To move the file as it is, give --source-format binary"), shown,
                      failure->message);
}

static gboolean
drain (Tee *tee, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstBuffer) chunk = pst_buffer_new (CHUNK_BYTES);

  for (gsize n_read = CHUNK_BYTES; n_read == CHUNK_BYTES;)
    if (!tee_read (&tee->parent, tee->offset, chunk->data, CHUNK_BYTES, &n_read, cancellable, error))
      return FALSE;
  return TRUE;
}

gboolean
pst_byte_copy (const PstCopyOptions *options, PstFileSet *files, PstFileTarget *target,
               const PstBudget *budget, PstProgress *progress, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstUploader) uploader = NULL;
  g_autoptr (PstInput) input = NULL;
  const PstObject *object;
  gboolean is_table;
  Tee tee;

  if (changes_rows (options))
    return pst_fail (error, PST_ERROR_USAGE,
                     _("The binary format has no rows or columns for these options to work on"));
  if (files == NULL || files->objects->len > 1 || target == NULL || target->folder != NULL)
    return pst_fail (error, PST_ERROR_USAGE, _("The binary format copies one file to one file"));

  object = files->objects->pdata[0];
  is_table = !is_binary (options) &&
             (options->source.format != NULL || pst_file_kind_from_name (object->name).format != NULL);
  pst_progress_begin_pass (progress, PST_PHASE_COPYING, object->size_bytes);
  uploader = pst_uploader_new (target->store, budget, object->size_bytes, progress, error);
  input = uploader != NULL ? pst_store_open (files->store, object, budget->reader_bytes, error) : NULL;
  if (input == NULL || !pst_file_target_begin_file (target, uploader, 0, cancellable, error))
    return FALSE;

  if (object->size_bytes != PST_UNKNOWN_SIZE)
    pst_input_expect (input, 0, object->size_bytes);
  tee = (Tee){ { tee_read, NULL, tee_keep, PST_UNKNOWN_SIZE }, input, uploader, progress };
  if ((is_table && !count_rows (&options->source, files, &tee, cancellable, error)) ||
      !drain (&tee, cancellable, error))
    return FALSE;
  progress->rows_written = progress->rows_read;
  return pst_file_target_publish (target, uploader, progress, cancellable, error);
}
