#pragma once

#include "core/pst-isa.h"

G_BEGIN_DECLS

/* Both read up to PST_PADDING bytes past the end, and nothing before the start. */

/* Unlike g_utf8_validate(), this takes NUL for a character, and runs at memory speed. */
PST_DECLARE_KERNEL (gboolean, pst_text_is_utf8, (const guint8 *data, gsize length));

PST_DECLARE_KERNEL (gsize, pst_text_count_byte, (const guint8 *data, gsize length, guint8 byte));

G_END_DECLS
