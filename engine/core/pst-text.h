#pragma once

#include "core/pst-isa.h"
#include "core/pst-type.h"

G_BEGIN_DECLS

/* All read up to PST_PADDING bytes past the end, and nothing before the start. */

/* Unlike g_utf8_validate(), this takes NUL for a character, and runs at memory speed. */
PST_DECLARE_KERNEL (gboolean, pst_text_is_utf8, (const guint8 *data, gsize length));

/* How many of @views come before the first that is not UTF-8. */
PST_DECLARE_KERNEL (gsize, pst_text_count_utf8, (const PstView *views, gsize n_views));

PST_DECLARE_KERNEL (gsize, pst_text_count_byte, (const guint8 *data, gsize length, guint8 byte));

G_END_DECLS
