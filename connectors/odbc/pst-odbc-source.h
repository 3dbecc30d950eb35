#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

#define PST_TYPE_ODBC_SOURCE (pst_odbc_source_get_type ())
G_DECLARE_FINAL_TYPE (PstOdbcSource, pst_odbc_source, PST, ODBC_SOURCE, PstSource)

/* Reads over connections of its own, like @database. */
PstSource *pst_odbc_source_new (PstDatabase *database, const PstSelection *selection,
                                GCancellable *cancellable, GError **error);

G_END_DECLS
