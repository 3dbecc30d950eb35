#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Makes a library call that cannot be interrupted, such as a name look-up, on a
 * thread of its own. Returns TRUE once it has ended, and @data is the caller's
 * again. On cancellation, or after @timeout_ms unless that is -1, returns FALSE
 * and leaves the call behind; @abandon then frees @data when it does end. */
gboolean pst_call_blocking (void (*call) (gpointer data), gpointer data, GDestroyNotify abandon,
                            int timeout_ms, GCancellable *cancellable, GError **error);

G_END_DECLS
