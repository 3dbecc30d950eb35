#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

#define PST_WATERMARK_TABLE "penstock_watermarks"

/* The watermarks of one target table, which are rows of a table beside it. */
typedef struct _PstWatermarkTable PstWatermarkTable;

/* Changes nothing. @source_id is NULL for a copy that has no watermark, and
 * makes all others void. */
PstWatermarkTable *pst_watermark_table_open (PstDatabase *database, const PstTable *target,
                                             const char *source_id, GCancellable *cancellable,
                                             GError **error);
void pst_watermark_table_free (PstWatermarkTable *table);

/* Whether the target exists and has rows. If not, its watermarks are void. */
gboolean pst_watermark_table_has_rows (const PstWatermarkTable *table);
gboolean pst_watermark_table_has_void_states (const PstWatermarkTable *table);

/* Sets *@state to what the last copy from this source left, or to NULL. */
gboolean pst_watermark_table_read (PstWatermarkTable *table, PstDatabase *database, GBytes **state,
                                   GCancellable *cancellable, GError **error);

/* Creates the table if it is missing. A rehearsal only finds out, where it can, whether that would work. */
gboolean pst_watermark_table_create (PstWatermarkTable *table, PstDatabase *database, gboolean is_rehearsal,
                                     GCancellable *cancellable, GError **error);

/* Inside the rows' transaction: removes what is void, and writes @state unless it is
 * NULL. PST_ERROR_CHANGED if another copy from this source has written one since open(). */
gboolean pst_watermark_table_commit (PstWatermarkTable *table, PstDatabase *database, GBytes *state,
                                     GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstWatermarkTable, pst_watermark_table_free)

G_END_DECLS
