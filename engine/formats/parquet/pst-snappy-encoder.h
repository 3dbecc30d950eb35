#pragma once

#include "core/pst-isa.h"

G_BEGIN_DECLS

/* Writes one Snappy block, and returns its length. @into has room for
 * snappy_max_compressed_length(). Neither side needs padding. */
PST_DECLARE_KERNEL (gsize, pst_snappy_encode, (const guint8 *from, gsize length, guint8 *into));

G_END_DECLS
