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
  GError *failure; /* of the latest attempt */

  /*< private >*/
  guint n_failures;
  gint64 first_failure_us;
} PstRetry;

/* Consumes the failure. Pauses and returns TRUE if it was PST_ERROR_TRANSIENT
 * and patience remains: 75 seconds, or PENSTOCK_RETRY_SECONDS. Otherwise it sets
 * @error, never to PST_ERROR_TRANSIENT, so that retries do not multiply. */
gboolean pst_retry_wait (PstRetry *retry, GCancellable *cancellable, GError **error);

G_END_DECLS
