#pragma once

#include "core/pst-input.h"

G_BEGIN_DECLS

/* Takes @input, whose first @head_length bytes have been read into @head
 * already, and returns a stream of the same text as UTF-8. */
PstInput *pst_transcode_open (PstInput *input, const char *encoding, const guint8 *head, gsize head_length);

G_END_DECLS
