#include "config.h"

#include "transfer/pst-copy.h"

#include "transfer/pst-byte-copy.h"
#include "transfer/pst-file-sink.h"
#include "transfer/pst-infer.h"
#include "transfer/pst-origin.h"

#include <glib/gi18n-lib.h>

#define DEFAULT_FILE_BYTES 1000000000

typedef struct
{
  const PstCopyOptions *options;
  PstProgress *progress;
  PstBudget budget;
  PstFileTarget *target;
  PstSource *source;
  gboolean infers_types;
  PstGuesses guesses;
  PstMapping *mapping;
  PstUploader *uploader;
} Copy;

static void
copy_clear (Copy *copy)
{
  g_clear_pointer (&copy->uploader, pst_uploader_free);
  g_clear_pointer (&copy->mapping, pst_mapping_free);
  g_clear_object (&copy->source);
  g_clear_pointer (&copy->target, pst_file_target_free);
  g_free (copy->guesses.columns);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Copy, copy_clear)

static gboolean
open_target (Copy *copy, GCancellable *cancellable, GError **error)
{
  const PstCopyOptions *options = copy->options;
  const PstConnector *connector = pst_connector_find (options->connectors, options->target.address, error);

  if (connector == NULL)
    return FALSE;
  if (connector->open_store == NULL)
    return pst_fail (error, PST_ERROR_USAGE,
                     _("A database cannot be a target; write a Parquet or CSV file"));

  copy->target = pst_file_target_open (connector, &options->target, options->mode, cancellable, error);
  if (copy->target == NULL)
    return FALSE;
  return copy->target->folder != NULL || (options->file_bytes == 0 && options->file_rows == 0) ||
         pst_fail (error, PST_ERROR_USAGE,
                   _("--file-size and --file-rows need a folder; end the target with /"));
}

static gboolean
settle_types (Copy *copy, GCancellable *cancellable, GError **error)
{
  if (copy->infers_types)
    return pst_infer_from_every_row (copy->source, &copy->budget, copy->progress, &copy->guesses, cancellable,
                                     error);
  pst_progress_begin_pass (copy->progress, PST_PHASE_SCANNING_TYPES, PST_UNKNOWN_SIZE);
  return pst_source_settle_types (copy->source, cancellable, error);
}

static gboolean
guess_types (Copy *copy, GCancellable *cancellable, GError **error)
{
  PstTyping typing = pst_source_get_info (copy->source)->typing;

  copy->infers_types =
      typing == PST_TYPING_NONE && !copy->target->format->is_text && !copy->options->mapping.keeps_text;
  if (!copy->infers_types && typing != PST_TYPING_GUESSED)
    return TRUE;
  /* What has gone down a stream cannot be taken back for a second try. */
  if (pst_store_get_traits (copy->target->store)->is_stream)
    return settle_types (copy, cancellable, error);
  return !copy->infers_types || pst_infer_from_samples (copy->source, &copy->budget, copy->progress,
                                                        &copy->guesses, cancellable, error);
}

static PstSinkShape
get_sink_shape (const Copy *copy, const PstEncoder *encoder)
{
  const PstCopyOptions *options = copy->options;
  gboolean has_default_size =
      copy->target->folder != NULL && options->file_bytes == 0 && options->file_rows == 0;

  return (PstSinkShape){
    .is_columnar = copy->target->format->is_columnar,
    .segment_bytes = encoder->segment_bytes,
    .rows_per_file = options->file_rows,
    .file_bytes = has_default_size ? DEFAULT_FILE_BYTES : options->file_bytes,
  };
}

static gboolean
stage_files (Copy *copy, PstEncoder *encoder, GCancellable *cancellable, GError **error)
{
  guint64 size_bytes = pst_source_get_info (copy->source)->size_bytes;
  PstSinkShape shape = get_sink_shape (copy, encoder);
  g_autoptr (PstFileSink) sink = NULL;
  g_autoptr (PstPlan) plan = NULL;
  PstRingJob job;

  pst_progress_begin_pass (copy->progress, PST_PHASE_COPYING, size_bytes);
  if (copy->target->folder != NULL)
    size_bytes = shape.file_bytes != 0 ? MIN (size_bytes, shape.file_bytes) : PST_UNKNOWN_SIZE;
  copy->uploader = pst_uploader_new (copy->target->store, &copy->budget, size_bytes, copy->progress, error);
  if (copy->uploader == NULL)
    return FALSE;

  sink = pst_file_sink_new (copy->target, copy->uploader, encoder, shape.file_bytes, copy->progress);
  plan = pst_plan_new (copy->source, &shape, &copy->budget, cancellable, error);
  job =
      (PstRingJob){ copy->source, plan, copy->mapping, encoder, copy->progress, pst_file_sink_receive, sink };
  return plan != NULL && pst_file_sink_begin (sink, cancellable, error) &&
         pst_ring_run (&job, cancellable, error) && pst_file_sink_end (sink, cancellable, error);
}

static gboolean
stage_once (Copy *copy, GCancellable *cancellable, GError **error)
{
  const PstFileTarget *target = copy->target;
  g_autoptr (PstEncoder) encoder = NULL;

  copy->mapping =
      pst_mapping_new (pst_source_get_info (copy->source)->schema, copy->infers_types ? &copy->guesses : NULL,
                       target->format, &copy->options->mapping, error);
  if (copy->mapping == NULL)
    return FALSE;
  encoder = target->format->new_encoder (copy->mapping->target, &target->options, error);
  return encoder != NULL && stage_files (copy, encoder, cancellable, error);
}

static gboolean
stage (Copy *copy, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (stage_once (copy, cancellable, &failure))
    return TRUE;
  if (!g_error_matches (failure, PST_ERROR, PST_ERROR_MISFIT))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  g_debug ("Starting again with wider types, because of %s", failure->message);
  g_clear_pointer (&copy->uploader, pst_uploader_free);
  g_clear_pointer (&copy->mapping, pst_mapping_free);
  return settle_types (copy, cancellable, error) && stage_once (copy, cancellable, error);
}

static void
report_changes (const Copy *copy)
{
  const PstMapping *mapping = copy->mapping;
  gsize n_changed = copy->progress->values_changed;

  for (guint i = 0; i < mapping->n_renamed; i++)
    {
      guint index = mapping->renamed[i];

      g_message (_("Column %u, \"%s\", has no name of its own, and is written as \"%s\""), index + 1,
                    mapping->source->fields[index].name, mapping->target->fields[index].name);
    }
  if (n_changed > 0)
    g_message (g_dngettext (GETTEXT_PACKAGE, "%zu infinite value was replaced, as --infinity asks",
                            "%zu infinite values were replaced, as --infinity asks", n_changed),
               n_changed);
}

gboolean
pst_copy (const PstCopyOptions *options, PstProgress *progress, GCancellable *cancellable, GError **error)
{
  g_auto (Copy) copy = { options, progress, pst_budget_make (options->n_jobs, options->memory_bytes) };
  g_autoptr (PstOrigin) origin = NULL;

  if (!open_target (&copy, cancellable, error))
    return FALSE;
  origin = pst_origin_open (options->connectors, &options->source, cancellable, error);
  if (origin == NULL)
    return FALSE;
  if (pst_byte_copy_is_wanted (options, origin->files, copy.target))
    return pst_byte_copy (options, origin->files, copy.target, &copy.budget, progress, cancellable, error);

  if (!pst_file_target_choose_format (copy.target, &options->target, error))
    return FALSE;
  copy.source = pst_origin_open_source (origin, !copy.target->format->is_text, cancellable, error);
  g_clear_pointer (&origin, pst_origin_free);
  if (copy.source == NULL || !guess_types (&copy, cancellable, error) || !stage (&copy, cancellable, error))
    return FALSE;

  /* The source's snapshot and locks are not needed while the last blocks go out. */
  g_clear_object (&copy.source);
  if (!pst_file_target_publish (copy.target, copy.uploader, progress, cancellable, error))
    return FALSE;
  report_changes (&copy);
  return TRUE;
}
