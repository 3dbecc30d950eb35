#pragma once

#include "connect/pst-connector.h"
#include "transfer/pst-mapping.h"
#include "transfer/pst-parcel.h"
#include "transfer/pst-progress.h"

G_BEGIN_DECLS

/* What becomes of a bad row: it goes to the reject file, or fails the copy.
 * Any thread may call these. Each row that is diverted counts in rows_skipped. */
typedef struct _PstRejects PstRejects;

/* Whether there is a reject file. If not, the first bad row is the end. */
gboolean pst_rejects_are_kept (const PstRejects *rejects);

/* Diverts @row of @parcel for @cause, whose column is one of the mapping's
 * target, or nowhere. Without a file, or past the limit, it fails instead, with
 * the source's name, the row or line, the column, the value and the cause. */
gboolean pst_rejects_add (PstRejects *rejects, const PstParcel *parcel, guint row, const GError *cause,
                          GError **error);

/* The same for a row that was read back from a staging table: @cells has the
 * text of each of the mapping's target columns, or NULL, and @source_row counts from 0. */
gboolean pst_rejects_add_staged (PstRejects *rejects, const char *const *cells, guint unit,
                                 guint64 source_row, const GError *cause, GError **error);

G_END_DECLS
