/* The one place that decides whether, and when, a failed request is made again:
 *
 *   PstRetry retry = { 0 };
 *
 *   while (!attempt (..., &retry.failure))
 *     if (!pst_retry_wait (&retry, cancellable, error))
 *       return FALSE;
 */

#pragma once

#include "core/pst-error.h"

G_BEGIN_DECLS

typedef struct
{
  GError *failure;        /* of the latest attempt */
  guint patience_seconds; /* 0 for 75; PENSTOCK_RETRY_SECONDS overrides it */

  /*< private >*/
  guint n_failures;
  gint64 first_failure_us;
} PstRetry;

/* Consumes the failure. Pauses and returns TRUE if it was PST_ERROR_TRANSIENT
 * and patience remains. Otherwise it sets
 * @error, never to PST_ERROR_TRANSIENT, so that retries do not multiply. */
gboolean pst_retry_wait (PstRetry *retry, GCancellable *cancellable, GError **error);

/* Only the pause, which doubles with each failure in a row. */
gboolean pst_retry_pause (guint n_failures, GCancellable *cancellable, GError **error);

G_END_DECLS
