#include "config.h"

#include "connect/pst-fetch.h"

#include "connect/pst-cancel.h"

#define MAX_THREADS 64

typedef enum
{
  STATE_QUEUED,
  STATE_RUNNING,
  STATE_OVER,
} State;

/* Counted, because the pool's queue may still point to it when its owner has left. */
struct _PstFetch
{
  PstStore *store;
  const PstObject *object;
  guint64 offset;
  guint8 *into;
  gsize length;
  GCancellable *cancellable;

  GMutex mutex;
  GCond is_over;
  State state;
  GError *error;
};

static void
clear_fetch (gpointer data)
{
  PstFetch *self = data;

  g_object_unref (self->cancellable);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->is_over);
  g_clear_error (&self->error);
}

static void
run_if_queued (PstFetch *self)
{
  g_mutex_lock (&self->mutex);
  if (self->state == STATE_QUEUED)
    {
      self->state = STATE_RUNNING;
      g_mutex_unlock (&self->mutex);
      if (!g_cancellable_set_error_if_cancelled (self->cancellable, &self->error))
        pst_store_read (self->store, self->object, self->offset, self->into, self->length, self->cancellable,
                        &self->error);
      g_mutex_lock (&self->mutex);
      self->state = STATE_OVER;
      g_cond_signal (&self->is_over);
    }
  g_mutex_unlock (&self->mutex);
}

/* The owner does the work itself sooner than wait behind other readers' guesses. */
static void
finish (PstFetch *self)
{
  run_if_queued (self);
  g_mutex_lock (&self->mutex);
  while (self->state != STATE_OVER)
    g_cond_wait (&self->is_over, &self->mutex);
  g_mutex_unlock (&self->mutex);
}

static void
run_in_pool (gpointer fetch, gpointer unused)
{
  run_if_queued (fetch);
  g_atomic_rc_box_release_full (fetch, clear_fetch);
}

static gpointer
create_pool (gpointer unused)
{
  return g_thread_pool_new (run_in_pool, NULL, MAX_THREADS, FALSE, NULL);
}

PstFetch *
pst_fetch_start (PstStore *store, const PstObject *object, guint64 offset, guint8 *into, gsize length)
{
  static GOnce pool = G_ONCE_INIT;
  PstFetch *self = g_atomic_rc_box_new0 (PstFetch);

  g_mutex_init (&self->mutex);
  g_cond_init (&self->is_over);
  self->store = store;
  self->object = object;
  self->offset = offset;
  self->into = into;
  self->length = length;
  self->cancellable = g_cancellable_new ();
  g_thread_pool_push (g_once (&pool, create_pool, NULL), g_atomic_rc_box_acquire (self), NULL);
  return self;
}

gboolean
pst_fetch_wait (PstFetch *self, GCancellable *cancellable, GError **error)
{
  gulong link = pst_cancellable_link (cancellable, self->cancellable);

  finish (self);
  g_cancellable_disconnect (cancellable, link);
  if (self->error == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->error));
  return FALSE;
}

void
pst_fetch_free (PstFetch *self)
{
  g_cancellable_cancel (self->cancellable);
  finish (self);
  g_atomic_rc_box_release_full (self, clear_fetch);
}
