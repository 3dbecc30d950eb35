#pragma once

#include "connect/pst-connector.h"

G_BEGIN_DECLS

#define PST_TYPE_PG_DATABASE (pst_pg_database_get_type ())
G_DECLARE_FINAL_TYPE (PstPgDatabase, pst_pg_database, PST, PG_DATABASE, PstDatabase)

extern const PstConnector pst_pg_connector;

G_END_DECLS
