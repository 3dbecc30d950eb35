#pragma once

#include "core/pst-schema.h"

#include <mysql.h>

G_BEGIN_DECLS

typedef enum
{
  PST_MY_INTEGER,
  PST_MY_YEAR,
  PST_MY_BIT,
  PST_MY_FLOAT,
  PST_MY_DECIMAL,
  PST_MY_DATE,
  PST_MY_DATETIME, /* TIMESTAMP too */
  PST_MY_TIME,
  PST_MY_FIXED,   /* CHAR and BINARY */
  PST_MY_VARYING, /* VARCHAR and VARBINARY */
  PST_MY_LARGE,   /* the TEXTs and BLOBs */
  PST_MY_ENUM,
  PST_MY_SET,
  PST_MY_JSON,
  PST_MY_GEOMETRY,
  PST_MY_OTHER,
} PstMyKind;

/* What all columns of one type's name have in common. */
typedef struct
{
  const char *name;
  PstMyKind kind;
  PstTypeId id;
  guint32 size_bytes;  /* of a value at most, where no length is declared */
  guint since_mariadb; /* the versions that have it; G_MAXUINT for none */
  guint since_mysql;
} PstMyFamily;

/* A column's type in SQL, taken apart. */
typedef struct
{
  const PstMyFamily *family;
  char *bare;    /* the SQL without the character set */
  guint length;  /* the first number in brackets, or 0 */
  gint decimals; /* the second, or -1 */
  gboolean is_unsigned;
  GStrv members;   /* of an ENUM or SET */
  char *charset;   /* or NULL */
  char *collation; /* or NULL */
} PstMyType;

/* @sql is as SHOW COLUMNS has it, perhaps followed by CHARACTER SET and COLLATE. */
PstMyType *pst_my_type_parse (const char *sql);
void pst_my_type_free (PstMyType *type);

/* Whether the bytes of its text are UTF-8 as they are. */
gboolean pst_my_type_is_utf8 (const PstMyType *type);

/* Adds a field for a column of type @sql, whose @collation may be NULL. A TIME
 * is opaque text, since it need not be a time of day. */
PstField *pst_my_add_field (PstSchema *schema, const char *name, const char *sql, const char *collation);

/* The same for a column of a query's result. */
PstField *pst_my_add_result_field (PstSchema *schema, const MYSQL_FIELD *column);

/* MariaDB keeps JSON as text, and marks it only in results. */
gboolean pst_my_is_marked_json (const MYSQL_FIELD *column);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstMyType, pst_my_type_free)

G_END_DECLS
