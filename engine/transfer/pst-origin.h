#pragma once

#include "transfer/pst-endpoint.h"
#include "transfer/pst-file-set.h"

G_BEGIN_DECLS

/* Where a transfer's rows come from, found but not yet read: files or a database. */
typedef struct
{
  const PstEndpoint *endpoint;
  PstFileSet *files;
  PstDatabase *database;
} PstOrigin;

/* @endpoint outlives the origin and its sources. */
PstOrigin *pst_origin_open (const PstConnector *const *connectors, const PstEndpoint *endpoint,
                            GCancellable *cancellable, GError **error);
void pst_origin_free (PstOrigin *origin);

/* With @needs_types the source may be read more than once, to find them. */
PstSource *pst_origin_open_source (PstOrigin *origin, gboolean needs_types, GCancellable *cancellable,
                                   GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstOrigin, pst_origin_free)

G_END_DECLS
