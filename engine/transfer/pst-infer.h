/* Types for a source that has only text. */

#pragma once

#include "transfer/pst-ring.h"

G_BEGIN_DECLS

/* Both replace @guesses's columns, which the caller frees with g_free().
 * If @columns names some, the guesses for the others mean nothing. */

/* Looks at the first rows of parts across the source, or at every row if they disagree. */
gboolean pst_infer_from_samples (PstSource *source, char **columns, const PstBudget *budget,
                                 PstProgress *progress, PstGuesses *guesses, GCancellable *cancellable,
                                 GError **error);

gboolean pst_infer_from_every_row (PstSource *source, char **columns, const PstBudget *budget,
                                   PstProgress *progress, PstGuesses *guesses, GCancellable *cancellable,
                                   GError **error);

G_END_DECLS
