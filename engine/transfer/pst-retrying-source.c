#include "config.h"

#include "transfer/pst-retrying-source.h"

#include "connect/pst-retry.h"
#include "transfer/pst-source-wrapper.h"

#include <glib/gi18n-lib.h>
#include <stdatomic.h>

/* Without a new row in between. Their pauses add up to under a second: a
 * snapshot does not survive a longer outage, and the copy has to start again. */
#define MAX_RETRIES 4

#define PST_TYPE_RETRYING_SOURCE (pst_retrying_source_get_type ())
G_DECLARE_FINAL_TYPE (PstRetryingSource, pst_retrying_source, PST, RETRYING_SOURCE, PstSourceWrapper)

struct _PstRetryingSource
{
  PstSourceWrapper parent_instance;

  _Atomic gboolean has_told_user;
};

G_DEFINE_FINAL_TYPE (PstRetryingSource, pst_retrying_source, PST_TYPE_SOURCE_WRAPPER)

typedef struct
{
  PstReaderWrapper wrapper; /* has no inner reader before the first read, and after a failure */
  PstRetryingSource *source;
  PstPart part;
  PstReadLimits limits;
  guint64 n_given;
  guint64 n_to_skip;
} Reader;

static void
drop_first_rows (PstBatch *batch, const PstSchema *schema, guint n_dropped)
{
  guint n_kept = batch->n_rows - n_dropped;
  guint32 *rows = pst_batch_alloc (batch, n_kept * sizeof (guint32));

  for (guint i = 0; i < n_kept; i++)
    rows[i] = n_dropped + i;
  pst_batch_keep_rows (batch, schema, rows, n_kept);
}

static gboolean
read_once (Reader *self, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  PstSource *inner = pst_source_wrapper_get_inner (self->source);
  PstPlace *place;

  if (self->wrapper.inner == NULL)
    {
      self->n_to_skip = self->n_given;
      self->wrapper.inner = pst_source_open_part (inner, &self->part, &self->limits, cancellable, error);
      if (self->wrapper.inner == NULL)
        return FALSE;
    }
  while (pst_reader_wrapper_read (&self->wrapper, batch, cancellable, error))
    {
      if (self->n_to_skip == 0 || batch->n_rows > self->n_to_skip)
        {
          if (self->n_to_skip > 0)
            drop_first_rows (batch, pst_source_get_info (inner)->schema, self->n_to_skip);
          self->n_to_skip = 0;
          self->n_given += batch->n_rows;
          return TRUE;
        }
      if (batch->n_rows == 0)
        return pst_fail (error, PST_ERROR_CHANGED, "The part has fewer rows than before");
      self->n_to_skip -= batch->n_rows;
      pst_batch_reset (batch);
    }

  place = pst_error_get_place (*error);
  if (place != NULL && place->row != PST_NOWHERE)
    place->row -= MIN (place->row, self->n_to_skip);
  return FALSE;
}

/* Any other failure to get back to where the reader was means that the snapshot is gone. */
static gboolean
is_own_fault (const Reader *self, const GError *failure)
{
  return failure->domain != PST_ERROR ||
         (self->wrapper.inner != NULL && failure->code != PST_ERROR_TRANSIENT &&
          (self->n_to_skip == 0 || failure->code == PST_ERROR_VALUE || failure->code == PST_ERROR_MISFIT));
}

static gboolean
recover (Reader *self, PstBatch *batch, const GError *loss, GCancellable *cancellable, GError **error)
{
  for (guint n_failures = 1; n_failures <= MAX_RETRIES; n_failures++)
    {
      g_autoptr (GError) failure = NULL;

      pst_batch_reset (batch);
      g_clear_pointer (&self->wrapper.inner, pst_reader_free);
      if (!pst_retry_pause (n_failures, cancellable, error))
        return FALSE;
      if (read_once (self, batch, cancellable, &failure))
        {
          if (!atomic_exchange (&self->source->has_told_user, TRUE))
            g_message (_("Carrying on with a new connection. %s"), loss->message);
          return TRUE;
        }
      if (is_own_fault (self, failure))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      g_debug ("Cannot read the part again: %s", failure->message);
    }
  g_propagate_error (error, g_error_copy (loss));
  return FALSE;
}

static gboolean
reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (read_once ((Reader *) reader, batch, cancellable, &failure))
    return TRUE;
  if (g_error_matches (failure, PST_ERROR, PST_ERROR_TRANSIENT))
    return recover ((Reader *) reader, batch, failure, cancellable, error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static PstReader *
pst_retrying_source_open_part (PstSource *source, const PstPart *part, const PstReadLimits *limits,
                               GCancellable *cancellable, GError **error)
{
  Reader *self = g_new (Reader, 1);

  *self = (Reader){ { { reader_read, pst_reader_wrapper_free, .found_start = PST_UNKNOWN_SIZE } },
                    PST_RETRYING_SOURCE (source),
                    *part,
                    *limits };
  return &self->wrapper.parent;
}

static void
pst_retrying_source_class_init (PstRetryingSourceClass *klass)
{
  PST_SOURCE_CLASS (klass)->open_part = pst_retrying_source_open_part;
}

static void
pst_retrying_source_init (PstRetryingSource *self)
{
}

PstSource *
pst_retrying_source_wrap (PstSource *inner)
{
  return pst_source_get_info (inner)->is_repeatable ? pst_source_wrapper_new (PST_TYPE_RETRYING_SOURCE, inner)
                                                    : inner;
}
