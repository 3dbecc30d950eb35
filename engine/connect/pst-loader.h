#pragma once

#include "core/pst-batch.h"
#include "core/pst-error.h"

G_BEGIN_DECLS

/* Puts rows into one table, on its database's connection and thread. Between a
 * flush and the next write, and after any failure, no statement is under way, so
 * the connection can run others and the loader can be used again.
 *
 * The transfer has checked what the PstFields say: NULLs, lengths, digits. The
 * loader refuses whatever else the engine would change or cannot hold. A refusal,
 * its own or the server's, is PST_ERROR_VALUE, after which the caller rolls back
 * the rows since the last flush. Its place has the column and the row, counted
 * from the last flush, as far as they are known for sure. */
typedef struct _PstLoader PstLoader;
struct _PstLoader
{
  /* Sends or buffers the rows, and keeps no pointer into @batch. Columns may have dictionaries. */
  gboolean (*write) (PstLoader *loader, const PstBatch *batch, GCancellable *cancellable, GError **error);
  /* Returns once the server has taken every row that was written, unchanged. */
  gboolean (*flush) (PstLoader *loader, GCancellable *cancellable, GError **error);
  /* Abandons a statement that is under way. */
  void (*free) (PstLoader *loader);
};

static inline void
pst_loader_free (PstLoader *loader)
{
  loader->free (loader);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstLoader, pst_loader_free)

G_END_DECLS
