#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

/* MariaDB or MySQL, whatever it is reached through. */
typedef struct
{
  PstDatabase *database;
  gboolean is_mariadb;
  guint version; /* 10.11.2 is 101102 */
} PstMyServer;

/* As PstDatabaseClass.declare_columns(). */
PstSchema *pst_my_declare_columns (const PstMyServer *server, const PstSchema *wanted, const char *const *key,
                                   GCancellable *cancellable, GError **error);

G_END_DECLS
