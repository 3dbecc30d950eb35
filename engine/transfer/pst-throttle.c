/* Each batch books the time that it takes at the permitted rate, after all earlier
 * bookings, and is held back until that has passed. So nothing is ever ahead of
 * the rate, and time in which nobody read is not saved up for a burst. */

#include "config.h"

#include "transfer/pst-throttle.h"

#include "connect/pst-cancel.h"
#include "transfer/pst-source-wrapper.h"

#include <stdatomic.h>

#define NS_PER_SECOND 1000000000
#define BATCHES_PER_SECOND 20
#define MIN_BATCH_BYTES 64
#define MIN_READER_BYTES PST_MIB
/* A gap this short is made up for, so that oversleeping and encoding do not lower the rate. */
#define SLACK_NS (NS_PER_SECOND / BATCHES_PER_SECOND)

static gint64
get_cost_ns (guint64 amount, guint64 rate)
{
  return rate != 0 ? (gint64) (((PstUInt128) amount * NS_PER_SECOND + rate - 1) / rate) : 0;
}

gboolean
pst_throttle_wait (PstThrottle *throttle, gint64 start_us, guint64 n_rows, guint64 n_bytes,
                   GCancellable *cancellable, GError **error)
{
  gint64 cost_ns = MAX (get_cost_ns (n_rows, throttle->rows_per_second),
                        get_cost_ns (n_bytes, throttle->bytes_per_second));
  gint64 before_ns = throttle->paid_until_ns;
  gint64 due_ns;

  if (cost_ns == 0)
    return TRUE;
  do
    due_ns = (before_ns != 0 ? MAX (before_ns, start_us * 1000 - SLACK_NS) : start_us * 1000) + cost_ns;
  while (!atomic_compare_exchange_weak (&throttle->paid_until_ns, &before_ns, due_ns));
  return pst_sleep_until (due_ns / 1000, cancellable, error);
}

PstReadLimits
pst_throttle_shrink (const PstThrottle *throttle, PstReadLimits limits)
{
  guint64 n_rows = throttle->rows_per_second;
  guint64 n_bytes = throttle->bytes_per_second;

  if (n_rows != 0)
    limits.batch_rows = MIN (limits.batch_rows, MAX (n_rows / BATCHES_PER_SECOND, 1));
  if (n_bytes != 0)
    {
      limits.batch_bytes = MIN (limits.batch_bytes, MAX (n_bytes / BATCHES_PER_SECOND, MIN_BATCH_BYTES));
      limits.reader_bytes = MIN (limits.reader_bytes, MAX (n_bytes, MIN_READER_BYTES));
    }
  return limits;
}

#define PST_TYPE_THROTTLED_SOURCE (pst_throttled_source_get_type ())
G_DECLARE_FINAL_TYPE (PstThrottledSource, pst_throttled_source, PST, THROTTLED_SOURCE, PstSourceWrapper)

struct _PstThrottledSource
{
  PstSourceWrapper parent_instance;

  PstThrottle *throttle;
};

G_DEFINE_FINAL_TYPE (PstThrottledSource, pst_throttled_source, PST_TYPE_SOURCE_WRAPPER)

typedef struct
{
  PstReaderWrapper wrapper;
  PstThrottle *throttle;
} Reader;

static gboolean
reader_read (PstReader *reader, PstBatch *batch, GCancellable *cancellable, GError **error)
{
  Reader *self = (Reader *) reader;
  gint64 start_us = g_get_monotonic_time ();

  return pst_reader_wrapper_read (&self->wrapper, batch, cancellable, error) &&
         pst_throttle_wait (self->throttle, start_us, batch->n_rows, batch->size_bytes, cancellable, error);
}

static PstReader *
pst_throttled_source_open_part (PstSource *source, const PstPart *part, const PstReadLimits *limits,
                                GCancellable *cancellable, GError **error)
{
  PstThrottle *throttle = PST_THROTTLED_SOURCE (source)->throttle;
  PstReadLimits shrunk = throttle->is_lifted ? *limits : pst_throttle_shrink (throttle, *limits);
  PstReader *inner =
      pst_source_open_part (pst_source_wrapper_get_inner (source), part, &shrunk, cancellable, error);
  Reader *self;

  if (inner == NULL || throttle->is_lifted)
    return inner;
  self = g_new (Reader, 1);
  *self = (Reader){ { { reader_read, pst_reader_wrapper_free }, inner }, throttle };
  return &self->wrapper.parent;
}

static void
pst_throttled_source_class_init (PstThrottledSourceClass *klass)
{
  PST_SOURCE_CLASS (klass)->open_part = pst_throttled_source_open_part;
}

static void
pst_throttled_source_init (PstThrottledSource *self)
{
}

PstSource *
pst_throttle_wrap (PstThrottle *throttle, PstSource *inner)
{
  PstThrottledSource *self;

  if (throttle->rows_per_second == 0 && throttle->bytes_per_second == 0)
    return inner;
  self = pst_source_wrapper_new (PST_TYPE_THROTTLED_SOURCE, inner);
  self->throttle = throttle;
  return PST_SOURCE (self);
}
