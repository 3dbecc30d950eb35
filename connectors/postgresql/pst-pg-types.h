/* How PostgreSQL's types map to ours. */

#pragma once

#include "core/pst-schema.h"

G_BEGIN_DECLS

/* What a column's values look like in a binary COPY stream, and so how to decode them. */
typedef enum
{
  PST_PG_WIRE_BOOL,
  PST_PG_WIRE_INT16,
  PST_PG_WIRE_32, /* whatever needs only its bytes swapped */
  PST_PG_WIRE_64,
  PST_PG_WIRE_MONEY,
  PST_PG_WIRE_DECIMAL_32, /* numeric, by the storage it goes to */
  PST_PG_WIRE_DECIMAL_64,
  PST_PG_WIRE_DECIMAL_128,
  PST_PG_WIRE_NUMERIC_TEXT,
  PST_PG_WIRE_DATE,
  PST_PG_WIRE_TIMESTAMP,
  PST_PG_WIRE_INTERVAL,
  PST_PG_WIRE_UUID,
  PST_PG_WIRE_BYTES,
  PST_PG_WIRE_JSONB,
} PstPgWire;

/* How the server is asked for a column. */
typedef enum
{
  PST_PG_FETCH_BINARY,
  PST_PG_FETCH_CAST,   /* as text, through ::text */
  PST_PG_FETCH_OUTPUT, /* as text, for types whose ::text differs from what psql shows */
} PstPgFetch;

/* What the catalog says about a type, after looking through any domains. */
typedef struct
{
  guint32 oid;
  gint32 modifier;
  gboolean is_enum;
  gboolean has_text_cast;
} PstPgBaseType;

typedef struct
{
  gboolean target_is_text;
  guint money_scale; /* the currency's, by lc_monetary */
} PstPgTypeOptions;

typedef struct
{
  PstPgWire wire;
  PstPgFetch fetch;
  gboolean has_octet_length;
} PstPgColumn;

/* Sets the type and length of @field. */
PstPgColumn pst_pg_type_map (const PstPgBaseType *base, const PstPgTypeOptions *options, PstField *field);

/* Appends the expression that fetches @column, whose name in SQL is @reference. */
void pst_pg_column_append_fetch (const PstPgColumn *column, const char *reference, GString *sql);

/* Appends one for the bytes that its value takes outside the column's slots. */
void pst_pg_column_append_size (const PstPgColumn *column, const char *reference, GString *sql);

G_END_DECLS
