#pragma once

#include "connectors/mysql/pst-my-connection.h"

G_BEGIN_DECLS

/* An index that keeps whole values in order. */
typedef struct
{
  char *name;
  GStrv columns;
  gboolean is_identifying; /* unique, and without NULLs */
} PstMyIndex;

typedef struct
{
  PstTable *table;
  char *label;
  gboolean is_innodb;
  gboolean is_clustered; /* the rows are stored in the first of the indexes */
  guint64 data_bytes;
  guint64 row_bytes;  /* on average, as stored */
  GPtrArray *indexes; /* of PstMyIndex */
} PstMyRelation;

/* @typed is the name as the user gave it. Succeeds for a table that does not exist, too. */
PstMyRelation *pst_my_catalog_describe (PstMyConnection *connection, const char *typed,
                                        GCancellable *cancellable, GError **error);
void pst_my_relation_free (PstMyRelation *relation);

/* Adds the foreign keys that point at the table. */
gboolean pst_my_catalog_add_references (PstMyConnection *connection, PstTable *table,
                                        GCancellable *cancellable, GError **error);

GPtrArray *pst_my_catalog_list_tables (PstMyConnection *connection, GCancellable *cancellable,
                                       GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstMyRelation, pst_my_relation_free)

G_END_DECLS
