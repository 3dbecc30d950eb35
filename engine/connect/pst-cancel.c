#include "config.h"

#include "connect/pst-cancel.h"

static void
cancel_child (GCancellable *parent, GCancellable *child)
{
  g_cancellable_cancel (child);
}

gulong
pst_cancellable_link (GCancellable *parent, GCancellable *child)
{
  return parent != NULL ? g_cancellable_connect (parent, G_CALLBACK (cancel_child), child, NULL) : 0;
}

gboolean
pst_sleep_until (gint64 end_us, GCancellable *cancellable, GError **error)
{
  GPollFD cancellation;
  gboolean has_fd = g_cancellable_make_pollfd (cancellable, &cancellation);

  for (gint64 left_us;
       (left_us = end_us - g_get_monotonic_time ()) > 0 && !g_cancellable_is_cancelled (cancellable);)
    g_poll (&cancellation, has_fd ? 1 : 0, (int) MIN ((left_us + 999) / 1000, G_MAXINT));
  if (has_fd)
    g_cancellable_release_fd (cancellable);
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static gpointer
watch_deadlines (gpointer context)
{
  for (;;)
    g_main_context_iteration (context, TRUE);
  return NULL;
}

static gpointer
start_watching (gpointer unused)
{
  GMainContext *context = g_main_context_new ();

  g_thread_unref (g_thread_new ("pst-deadlines", watch_deadlines, context));
  return context;
}

static gboolean
expire (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_REMOVE;
}

PstDeadline *
pst_deadline_new (GCancellable *cancellable, guint timeout_ms)
{
  static GOnce context = G_ONCE_INIT;
  GSource *source = g_timeout_source_new (timeout_ms);

  g_source_set_callback (source, expire, g_object_ref (cancellable), g_object_unref);
  g_source_attach (source, g_once (&context, start_watching, NULL));
  return source;
}

void
pst_deadline_free (PstDeadline *deadline)
{
  g_source_destroy (deadline);
  g_source_unref (deadline);
}
