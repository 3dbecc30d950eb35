#pragma once

#include "connectors/mysql/pst-my-snapshot.h"
#include "core/pst-reader.h"

G_BEGIN_DECLS

/* Prepares @select, to be read or only to be described. */
MYSQL_STMT *pst_my_prepare (PstMyConnection *connection, const char *select, GCancellable *cancellable,
                            GError **error);

/* A connection of @snapshot that is ready for a statement. */
PstMyConnection *pst_my_acquire_ready (PstMySnapshot *snapshot, GCancellable *cancellable, GError **error);

/* @places has a gint for each column of @select: its field in @schema, or -1. Both outlive the reader. */
PstReader *pst_my_reader_new (PstMySnapshot *snapshot, const char *select, const PstSchema *schema,
                              const GArray *places, const PstReadLimits *limits, GCancellable *cancellable,
                              GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MYSQL_STMT, mysql_stmt_close)

G_END_DECLS
