#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Adds what the usual option files say to every client. Names get hyphens for
 * their underscores, and an option without a value gets "1". */
void pst_my_read_option_files (GHashTable *settings);

G_END_DECLS
