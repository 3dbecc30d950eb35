#pragma once

#include "transfer/pst-destination.h"

G_BEGIN_DECLS

/* A copy's dealings with its target's watermarks. Without --watermark, all that is
 * left of them is to forget those of a table that is made anew. The calls come in this order. */
typedef struct _PstIncrement PstIncrement;

/* Refuses what does not go with a watermark, as far as that is known before connecting. */
gboolean pst_increment_check_options (const PstCopyOptions *options, GError **error);

/* Finds where the last copy ended. @destination outlives the result. */
PstIncrement *pst_increment_open (const PstOrigin *origin, PstDestination *destination, PstSink *sink,
                                  const PstBudget *budget, GCancellable *cancellable, GError **error);
void pst_increment_free (PstIncrement *increment);

/* A translated sentence that says from where rows are copied, or NULL without a watermark. */
char *pst_increment_describe (const PstIncrement *increment);

/* Narrows @selection to the rows that may be new. It then borrows from the increment. */
void pst_increment_narrow (PstIncrement *increment, PstSelection *selection);

/* Takes @source, even if it fails, and drops the rows that were copied before. The increment outlives the
 * result. */
PstSource *pst_increment_wrap (PstIncrement *increment, PstSource *source, GError **error);

/* @source is the result of wrap(), and has been read to its end. */
gboolean pst_increment_finish (PstIncrement *increment, PstSource *source, const PstProgress *progress,
                               GError **error);

/* Publishes @sink and the new watermark as one. */
gboolean pst_increment_publish (PstIncrement *increment, PstSink *sink, PstProgress *progress,
                                GCancellable *cancellable, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstIncrement, pst_increment_free)

G_END_DECLS
