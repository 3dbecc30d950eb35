#pragma once

#include "connectors/postgresql/pst-pg-snapshot.h"
#include "connectors/postgresql/pst-pg-types.h"
#include "core/pst-reader.h"

G_BEGIN_DECLS

/* Reads @what, a table or a query in parentheses, on one of @snapshot's connections.
 * @snapshot, @schema and @columns outlive it. */
PstReader *pst_pg_reader_new (PstPgSnapshot *snapshot, const char *what, const PstSchema *schema,
                              const PstPgColumn *columns, const PstReadLimits *limits,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
