/* How our types map to SQLite's declared ones. */

#pragma once

#include "core/pst-error.h"
#include "core/pst-schema.h"

G_BEGIN_DECLS

/* Adds the field in which a column of that @declared type takes its values. In a
 * column that turns text into numbers, only an opaque field may hold other text. */
PstField *pst_sqlite_add_column (PstSchema *schema, const char *name, const char *declared);

gboolean pst_sqlite_is_integer_type (const char *declared);

/* Both are as in PstDatabaseClass. */
PstSchema *pst_sqlite_declare_columns (const PstSchema *wanted, GError **error);
void pst_sqlite_fit_column (const PstSchema *wanted, guint index, PstField *column);

G_END_DECLS
