#pragma once

#include "transfer/pst-sink.h"
#include "transfer/pst-table-target.h"

G_BEGIN_DECLS

/* A table target as a sink. @options outlives it. */
PstSink *pst_table_sink_open (PstDatabase *database, const PstTableOptions *options,
                              GCancellable *cancellable, GError **error);

const PstTable *pst_table_sink_get_table (PstSink *sink);

/* @hook runs in the transaction that publishes the rows. */
void pst_table_sink_set_commit_hook (PstSink *sink, PstCommitHook hook, gpointer data);

G_END_DECLS
