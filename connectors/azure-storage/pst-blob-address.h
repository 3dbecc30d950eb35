#pragma once

#include "connectors/azure-storage/pst-blob-account.h"

G_BEGIN_DECLS

/* @environment is as g_get_environ() gives it. */
gboolean pst_blob_address_is_known (const char *address, char **environment);

/* The account that @address lies in, with the address's own SAS or else the
 * credential that @environment holds for it. *@path is CONTAINER/BLOB, decoded. */
PstBlobAccount *pst_blob_address_resolve (const char *address, char **environment, char **path,
                                          GError **error);

G_END_DECLS
