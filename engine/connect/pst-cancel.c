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
