#pragma once

#include "connect/pst-connector.h"

G_BEGIN_DECLS

/* A store is one storage account, and a name in it is CONTAINER/BLOB. */
extern const PstConnector pst_azure_storage_connector;

G_END_DECLS
