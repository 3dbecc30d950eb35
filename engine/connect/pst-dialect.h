#pragma once

#include "core/pst-batch.h"

G_BEGIN_DECLS

/* How one engine's SQL differs. All statements are generated from this, once. */
typedef struct
{
  const char *name; /* postgresql, mysql, sqlite or standard */
  char opening_quote;
  char closing_quote;
  guint max_name_bytes;          /* 0 for no limit */
  gboolean numbers_placeholders; /* $1 and $2, not ? */

  gboolean has_transactional_ddl;
  gboolean has_savepoints;
  guint max_writers; /* connections that can load at once; 0 for no limit */

  gboolean has_infinity;    /* in dates and timestamps */
  gboolean has_zoned_types; /* otherwise instants are kept in UTC, in the types of wall clocks */
  gboolean has_nul_in_text;
} PstDialect;

/* The standard's for a name that is not known. A connector may copy it and change what its driver knows
 * better. */
const PstDialect *pst_dialect_find (const char *name);

void pst_dialect_append_name (const PstDialect *dialect, GString *sql, const char *name);

/* Appends a constant that equals @text, which is a value of @type as pst_print_column() spells it. */
void pst_dialect_append_literal (const PstDialect *dialect, GString *sql, PstType type, PstView text);

G_END_DECLS
