#pragma once

#include "connect/pst-store.h"

G_BEGIN_DECLS

/* What pst_store_open() gives for a store that makes a request for each range. */
PstInput *pst_remote_input_new (PstStore *store, const PstObject *object, gsize read_ahead_bytes);

G_END_DECLS
