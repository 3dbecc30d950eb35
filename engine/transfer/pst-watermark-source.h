#pragma once

#include "connect/pst-source.h"
#include "transfer/pst-watermark-state.h"

G_BEGIN_DECLS

typedef struct
{
  const char *column;
  const char *overlap; /* as the user typed it, or NULL */
  GStrv key;           /* the columns that identify a row; NULL, or one that is not there, for all */
  gboolean may_repeat; /* a row that is given again does no harm */
  gsize max_hashes;

  PstWatermarkState *previous; /* an empty one for a first copy */
  PstPosition from;            /* rows below it are old */
} PstWatermarkRule;

/* Takes @inner, even if it fails, and gives only its new rows. Each plan starts
 * a pass, in which every part is read once. @rule outlives the source. */
PstSource *pst_watermark_source_new (PstSource *inner, const PstWatermarkRule *rule, GError **error);

/* After a whole pass: what the next copy has to know. Fails if new rows may have been taken for old ones. */
PstWatermarkState *pst_watermark_source_finish (PstSource *source, GError **error);

G_END_DECLS
