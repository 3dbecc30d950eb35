#include "config.h"

#include "connect/pst-retry.h"

#include "connect/pst-cancel.h"

#include <glib/gi18n-lib.h>
#include <stdatomic.h>

#define DEFAULT_PATIENCE_SECONDS 75
#define MIN_ATTEMPTS 3 /* one that timed out may have used up all the patience */
#define FIRST_PAUSE_MS 50
#define MAX_PAUSE_MS 8000
#define NOTICE_SECONDS 5

static gint64
get_patience_seconds (const PstRetry *retry)
{
  const char *text = g_getenv ("PENSTOCK_RETRY_SECONDS");
  gint64 seconds;

  if (text != NULL && g_ascii_string_to_signed (text, 10, 0, G_MAXINT32, &seconds, NULL))
    return seconds;
  return retry->patience_seconds != 0 ? retry->patience_seconds : DEFAULT_PATIENCE_SECONDS;
}

/* The random half keeps requests that failed together from returning together. */
gboolean
pst_retry_pause (guint n_failures, GCancellable *cancellable, GError **error)
{
  int longest_ms = MIN (FIRST_PAUSE_MS << MIN (n_failures - 1, 16), MAX_PAUSE_MS);
  gint64 pause_ms = g_random_int_range (longest_ms / 2, longest_ms + 1);

  return pst_sleep_until (g_get_monotonic_time () + pause_ms * 1000, cancellable, error);
}

gboolean
pst_retry_wait (PstRetry *retry, GCancellable *cancellable, GError **error)
{
  static atomic_bool has_told_user;
  g_autoptr (GError) failure = g_steal_pointer (&retry->failure);
  gint64 now_us = g_get_monotonic_time ();
  gint64 failing_seconds;

  if (!g_error_matches (failure, PST_ERROR, PST_ERROR_TRANSIENT))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }

  if (retry->n_failures++ == 0)
    retry->first_failure_us = now_us;
  failing_seconds = (now_us - retry->first_failure_us) / G_USEC_PER_SEC;
  if (retry->n_failures >= MIN_ATTEMPTS && failing_seconds >= get_patience_seconds (retry))
    return pst_fail (error, PST_ERROR_FAILED, _("%s; gave up after %u attempts"), failure->message,
                     retry->n_failures);

  if (failing_seconds >= NOTICE_SECONDS && !atomic_exchange (&has_told_user, TRUE))
    g_message (_("%s; still trying"), failure->message);
  return pst_retry_pause (retry->n_failures, cancellable, error);
}
