/* Finds the rows that a server refuses, and gets the others in. */

#pragma once

#include "transfer/pst-table-load.h"

G_BEGIN_DECLS

typedef struct
{
  PstDatabase *database;
  /* Sends the rows from @first up to @end. A refusal's place may count from @first. */
  gboolean (*attempt) (gpointer data, guint64 first, guint64 end, GCancellable *cancellable, GError **error);
  /* Fails to end the search. */
  gboolean (*refuse) (gpointer data, guint64 row, const GError *cause, GCancellable *cancellable,
                      GError **error);
  gpointer data;
} PstSifting;

gboolean pst_savepoint_set (PstDatabase *database, GCancellable *cancellable, GError **error);
gboolean pst_savepoint_release (PstDatabase *database, GCancellable *cancellable, GError **error);
gboolean pst_savepoint_renew (PstDatabase *database, GCancellable *cancellable, GError **error);
/* Rolls back to the savepoint, which stays, after the refusal @cause. */
gboolean pst_savepoint_undo (PstDatabase *database, const GError *cause, GCancellable *cancellable,
                             GError **error);

/* Goes through the rows from @first up to @end, in order. A savepoint is set
 * before and after. @failure, which it takes, is the refusal that those rows have
 * just met together; or NULL to start by trying them. */
gboolean pst_sifting_run (const PstSifting *sifting, guint64 first, guint64 end, GError *failure,
                          GCancellable *cancellable, GError **error);

G_END_DECLS
