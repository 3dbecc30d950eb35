#pragma once

#include "connect/pst-store.h"

G_BEGIN_DECLS

/* One ranged read, retries included, that runs on a shared pool of I/O threads.
 * It has one owner, whose @store and @object outlive it. */
typedef struct _PstFetch PstFetch;

PstFetch *pst_fetch_start (PstStore *store, const PstObject *object, guint64 offset, guint8 *into,
                           gsize length);

/* Waits for the bytes. Cancelling ends the fetch for good. */
gboolean pst_fetch_wait (PstFetch *self, GCancellable *cancellable, GError **error);

/* Interrupts the read; afterwards nothing writes to its memory. */
void pst_fetch_free (PstFetch *self);

G_END_DECLS
