/* How our types map to PostgreSQL's. The first two are as in PstDatabaseClass. */

#pragma once

#include "connectors/postgresql/pst-pg-connection.h"
#include "core/pst-schema.h"

G_BEGIN_DECLS

PstSchema *pst_pg_declare_columns (PstPgConnection *connection, const PstSchema *wanted,
                                   const char *const *key, GCancellable *cancellable, GError **error);

void pst_pg_fit_column (const PstSchema *wanted, guint index, PstField *column);

/* The closest type that every server has. With @counts_bytes, lengths there are not in characters. */
char *pst_pg_choose_type (const PstField *field, gboolean is_key, gboolean counts_bytes);

G_END_DECLS
