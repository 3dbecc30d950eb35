#pragma once

#include "core/pst-error.h"

G_BEGIN_DECLS

/* The one statement in a user's @query, in parentheses and without its
 * semicolons, ready to stand inside another. @has_backslash_escapes tells that
 * standard_conforming_strings is off. */
char *pst_pg_query_enclose (const char *query, gboolean has_backslash_escapes, GError **error);

G_END_DECLS
