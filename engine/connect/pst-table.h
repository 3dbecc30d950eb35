#pragma once

#include "core/pst-schema.h"

G_BEGIN_DECLS

typedef enum
{
  PST_COLUMN_HAS_DEFAULT = 1 << 0, /* it may be left out, even if it is NOT NULL */
  PST_COLUMN_IS_IDENTITY = 1 << 1, /* numbered by the server, but a load may give values */
  PST_COLUMN_IS_COMPUTED = 1 << 2, /* it cannot be written */
} PstColumnFlags;

/* A foreign key that points at a table. */
typedef struct
{
  char *sql_name; /* of the table that has it, which may be the same one */
  char **columns;
  char **referenced_columns;
} PstReference;

/* A table, as a target needs to know it. */
typedef struct
{
  gboolean exists;
  char *name;       /* by itself, as it is or would be stored */
  char *sql_prefix; /* its schema in SQL with the dot, or "" */
  char *sql_name;   /* the prefix and the quoted name */

  /* Each field has the type in which a loader takes the column's values. It is
   * as narrow as the column, as far as a PstField can say so. */
  PstSchema *schema;
  GArray *column_flags;     /* of PstColumnFlags, one for each field */
  GPtrArray *keys;          /* of GStrv: the column names of each unique key */
  gboolean has_primary_key; /* which is then the first */
  GPtrArray *references;    /* of PstReference */
  gboolean is_view;
  gboolean is_transactional;
} PstTable;

/* Without columns or keys, transactional, and not existing. */
PstTable *pst_table_new (const char *name, const char *sql_prefix, const char *quoted_name);
void pst_table_free (PstTable *table);

/* Takes both lists. */
void pst_table_add_reference (PstTable *table, const char *sql_name, char **columns,
                              char **referenced_columns);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstTable, pst_table_free)

G_END_DECLS
