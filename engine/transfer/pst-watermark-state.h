#pragma once

#include "transfer/pst-watermark-scale.h"

G_BEGIN_DECLS

/* What one incremental copy leaves for the next. Any position may be PST_POSITION_NONE. */
typedef struct
{
  char *column; /* as the source spells it */
  PstScale scale;
  PstPosition mark;  /* the greatest value that was believed */
  PstPosition start; /* of the window, all of whose rows are accounted for below */

  GStrv identity;    /* the columns that the hashes cover, besides the position */
  PstBuffer *hashes; /* of guint64, ascending: one for each row */
  gsize n_hashes;

  /* Rows that were too many to hash: those up to the cut, and those without a position. */
  PstPosition cut;
  guint64 n_at_cut;
  guint64 n_unplaced; /* 0 if they are hashed */
} PstWatermarkState;

PstWatermarkState *pst_watermark_state_new (void);
void pst_watermark_state_free (PstWatermarkState *state);

/* Lines of ASCII. */
GBytes *pst_watermark_state_serialize (const PstWatermarkState *state);

/* @shown says where it is kept. */
PstWatermarkState *pst_watermark_state_parse (GBytes *bytes, const char *shown, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstWatermarkState, pst_watermark_state_free)

G_END_DECLS
