#pragma once

#include "connect/pst-source.h"

G_BEGIN_DECLS

/* Holds all of a copy's readers together to a rate. Set the limits, of which 0 is none, and zero the rest. */
typedef struct
{
  guint64 rows_per_second;
  guint64 bytes_per_second;
  gboolean is_lifted; /* for now; changed only while no reader is open */

  /*< private >*/
  _Atomic gint64 paid_until_ns;
} PstThrottle;

/* Waits until rows whose reading began at the monotonic @start_us are due. Any thread may call it. */
gboolean pst_throttle_wait (PstThrottle *throttle, gint64 start_us, guint64 n_rows, guint64 n_bytes,
                            GCancellable *cancellable, GError **error);

/* Shrinks @limits, so that neither a batch nor reading ahead is a burst. */
PstReadLimits pst_throttle_shrink (const PstThrottle *throttle, PstReadLimits limits);

/* Takes @inner. @throttle outlives the result. */
PstSource *pst_throttle_wrap (PstThrottle *throttle, PstSource *inner);

G_END_DECLS
