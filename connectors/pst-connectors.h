#pragma once

#include "connect/pst-connector.h"

G_BEGIN_DECLS

/* Every connector, NULL-terminated, for pst_connector_find(). */
extern const PstConnector *const pst_connectors[];

G_END_DECLS
