#pragma once

#include "transfer/pst-watermark-state.h"

G_BEGIN_DECLS

/* Follows the rows of one pass, in any order, to find the next watermark and
 * the hashes of the rows near it. One thread at a time calls it. */
typedef struct _PstWindow PstWindow;

/* It keeps at most @max_rows hashes. Rows at or below @cut, which may be none, are only counted. */
PstWindow *pst_window_new (gsize max_rows, PstPosition cut, gboolean counts_unplaced);
void pst_window_free (PstWindow *window);

/* Comes once, before the first row that has a position. @from is the least that any will have. */
void pst_window_set_scale (PstWindow *window, PstScale scale, PstPosition overlap, PstPosition mark,
                           PstPosition from);

/* Takes note of some rows. Returns whether one of them may end up in the window, so that add() has to follow.
 */
gboolean pst_window_observe (PstWindow *window, const PstPosition *positions, guint n_rows);
void pst_window_add (PstWindow *window, const PstPosition *positions, const guint64 *hashes, guint n_rows);

/* Fills in the positions, hashes and counts. */
void pst_window_finish (PstWindow *window, PstWatermarkState *state);

G_END_DECLS
