#pragma once

#include "connect/pst-http.h"

G_BEGIN_DECLS

/* The Authorization header of Shared Key for @message, whose other headers are complete. */
char *pst_blob_sign (SoupMessage *message, const char *account_name, GBytes *key);

/* The value of a Content-MD5 header, or NULL where policy forbids MD5. */
char *pst_blob_checksum (GBytes *bytes, GError **error);

G_END_DECLS
