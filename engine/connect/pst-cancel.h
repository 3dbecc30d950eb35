#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Cancels @child along with @parent, which may be NULL, until the result is
 * passed to g_cancellable_disconnect (@parent, ...). */
gulong pst_cancellable_link (GCancellable *parent, GCancellable *child);

/* Waits for that monotonic time. */
gboolean pst_sleep_until (gint64 end_us, GCancellable *cancellable, GError **error);

/* Cancels @cancellable after that time, from a thread of its own, until the deadline is freed. */
typedef GSource PstDeadline;

PstDeadline *pst_deadline_new (GCancellable *cancellable, guint timeout_ms);
void pst_deadline_free (PstDeadline *deadline);

G_END_DECLS
