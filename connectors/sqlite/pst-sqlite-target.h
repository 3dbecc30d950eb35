#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A file that this process may write to. Any thread may call these. */
typedef struct _PstSqliteTarget PstSqliteTarget;

/* Comes before the file is opened. If it does not exist yet, and is still empty
 * at the last release, it is removed. */
PstSqliteTarget *pst_sqlite_target_hold (const char *path);
void pst_sqlite_target_release (PstSqliteTarget *target);

/* Whether the file is held, under any of its names. */
gboolean pst_sqlite_is_target (const char *path);

G_END_DECLS
