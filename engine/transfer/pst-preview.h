#pragma once

#include "transfer/pst-endpoint.h"
#include "transfer/pst-mapping.h"

G_BEGIN_DECLS

/* Either a database's tables, or a table's columns and first rows. */
typedef struct
{
  GPtrArray *tables; /* of PstTableEntry; NULL for the other kind */

  PstSchema *schema; /* with the types that a copy would start from */
  GPtrArray *keys;   /* as in PstTable; NULL unless it is a database's table */
  gboolean has_primary_key;
  GPtrArray *cells; /* row after row, each a GBytes of text, or NULL */
  guint64 n_rows;   /* in the whole source: an estimate, or PST_UNKNOWN_SIZE */
} PstPreview;

PstPreview *pst_preview_new (const PstConnector *const *connectors, const PstEndpoint *endpoint,
                             guint max_rows, GCancellable *cancellable, GError **error);
void pst_preview_free (PstPreview *preview);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstPreview, pst_preview_free)

G_END_DECLS
