/* What the server's error numbers mean for a copy. */

#pragma once

#include "core/pst-error.h"

G_BEGIN_DECLS

/* Whether the connection is of no more use after that error. */
gboolean pst_my_code_ends_connection (guint code);

/* Whether that error or warning says that a value was refused, or stored as another. */
gboolean pst_my_code_is_about_value (guint code);

/* Whether that warning says that a result is incomplete. */
gboolean pst_my_code_cuts_result (guint code);

/* Sets @error from what the server or the library said. Returns FALSE. */
gboolean pst_my_fail (GError **error, guint code, const char *sql_state, const char *message);

G_END_DECLS
