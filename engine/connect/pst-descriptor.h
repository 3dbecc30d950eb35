#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* pread() and pwrite() that go on until they are done, or at the end of the file. On failure errno is set. */

gboolean pst_descriptor_read (int descriptor, guint64 offset, guint8 *into, gsize length, gsize *n_read);
gboolean pst_descriptor_write (int descriptor, guint64 offset, const guint8 *from, gsize length);

G_END_DECLS
