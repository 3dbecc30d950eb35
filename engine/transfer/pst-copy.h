#pragma once

#include "transfer/pst-endpoint.h"
#include "transfer/pst-folder.h"
#include "transfer/pst-mapping.h"

G_BEGIN_DECLS

/* Numbers that are 0 are chosen by Penstock. */
typedef struct
{
  const PstConnector *const *connectors;
  PstEndpoint source;
  PstEndpoint target;
  PstMode mode;
  PstMappingOptions mapping;

  guint n_jobs;
  gsize memory_bytes;
  guint64 file_bytes; /* in a folder */
  guint64 file_rows;
} PstCopyOptions;

/* Copies every row and publishes the target, or fails and leaves it as it was.
 * Blocks its thread. Whatever else the user should know goes to g_message(). */
gboolean pst_copy (const PstCopyOptions *options, PstProgress *progress, GCancellable *cancellable,
                   GError **error);

G_END_DECLS
