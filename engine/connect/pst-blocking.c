#include "config.h"

#include "connect/pst-blocking.h"

#include <glib/gi18n-lib.h>
#include <stdatomic.h>

typedef struct
{
  void (*call) (gpointer data);
  gpointer data;
  GDestroyNotify abandon;
  GCancellable *ended; /* only as something to poll */
  /* Set by the first of the two threads to finish. The second owns the job. */
  atomic_bool is_left;
} Job;

static void
job_free (Job *job)
{
  g_object_unref (job->ended);
  g_free (job);
}

static gpointer
run_job (gpointer data)
{
  Job *job = data;
  g_autoptr (GCancellable) ended = g_object_ref (job->ended);

  job->call (job->data);
  if (atomic_exchange (&job->is_left, TRUE))
    {
      job->abandon (job->data);
      job_free (job);
    }
  g_cancellable_cancel (ended);
  return NULL;
}

gboolean
pst_call_blocking (void (*call) (gpointer data), gpointer data, GDestroyNotify abandon, int timeout_ms,
                   GCancellable *cancellable, GError **error)
{
  Job *job = g_new (Job, 1);
  GPollFD events[2];
  gboolean is_cancellable = g_cancellable_make_pollfd (cancellable, &events[1]);
  GThread *thread;

  *job = (Job){ .call = call, .data = data, .abandon = abandon, .ended = g_cancellable_new () };
  g_cancellable_make_pollfd (job->ended, &events[0]);
  thread = g_thread_new ("blocking-call", run_job, job);
  while (g_poll (events, is_cancellable ? 2 : 1, timeout_ms) < 0)
    continue;
  g_cancellable_release_fd (job->ended);
  if (is_cancellable)
    g_cancellable_release_fd (cancellable);

  if (atomic_exchange (&job->is_left, TRUE))
    {
      g_thread_join (thread);
      job_free (job);
      return TRUE;
    }
  g_thread_unref (thread);
  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, _("The server did not answer in time"));
  return FALSE;
}
