/* Three limits stand between a column and its natural type. A key has 3072
 * bytes. A row has 65535, not counting TEXTs and BLOBs. And half an InnoDB page
 * has to hold every value that cannot move out of it, which only a TEXT, a BLOB or
 * a column of over 255 bytes can. All count four bytes for each character. So
 * the longest VARCHARs become TEXTs until the row fits. */

#include "config.h"

#include "connectors/mysql/pst-my-declare.h"

#include "connect/pst-sql.h"
#include "connectors/mysql/pst-my-statement.h"
#include "connectors/mysql/pst-my-types.h"

#define MAX_KEY_BYTES 3072
/* A little less than the limits, for headers, NULL flags and lengths. */
#define MAX_ROW_BYTES 65000
#define MAX_PAGE_ROW_BYTES 8000
#define MAX_UNMOVABLE_BYTES 255
#define MAX_KEPT_BYTES 40 /* in the page, of a value that can move */
#define POINTER_BYTES 12
#define MYSQL_MAX_SCALE 30

typedef struct
{
  PstMyType *type; /* its collation is NULL for the default */
  gboolean is_key;
  gboolean is_restored;
} Column;

static void
column_clear (gpointer column)
{
  pst_my_type_free (((Column *) column)->type);
}

static void G_GNUC_PRINTF (2, 3) set_type (Column *column, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_clear_pointer (&column->type, pst_my_type_free);
  column->type = pst_my_type_parse (sql);
  column->is_restored = FALSE;
}

static gboolean
is_string (const PstMyType *type)
{
  return type->family->kind == PST_MY_FIXED || type->family->kind == PST_MY_VARYING;
}

static gboolean
has_collation (const PstMyType *type)
{
  return type->family->id == PST_TYPE_TEXT && type->family->kind != PST_MY_TIME &&
         type->family->kind != PST_MY_OTHER;
}

static gboolean
is_stored_apart (const PstMyType *type)
{
  PstMyKind kind = type->family->kind;

  return kind == PST_MY_LARGE || kind == PST_MY_JSON || kind == PST_MY_GEOMETRY;
}

static guint
get_character_bytes (const PstMyType *type)
{
  const MARIADB_CHARSET_INFO *charset =
      type->charset != NULL ? mariadb_get_charset_by_name (type->charset) : NULL;

  return type->family->id == PST_TYPE_BINARY ? 1 : charset != NULL ? charset->char_maxlen : 4;
}

static guint64
get_row_bytes (const PstMyType *type)
{
  if (is_string (type))
    return (guint64) type->length * get_character_bytes (type) + 2;
  if (type->family->kind == PST_MY_DECIMAL)
    return type->length / 2 + 2;
  return is_stored_apart (type) ? POINTER_BYTES : type->family->size_bytes;
}

static guint64
get_page_bytes (const PstMyType *type)
{
  return is_stored_apart (type) || get_row_bytes (type) > MAX_UNMOVABLE_BYTES + 2 ? MAX_KEPT_BYTES + 1
                                                                                  : get_row_bytes (type);
}

static void
make_large (Column *column, gboolean is_binary, guint64 size_bytes)
{
  set_type (column, "%s%s",
            size_bytes == 0 || size_bytes > 0xFFFFFF ? "long"
            : size_bytes > 0xFFFF                    ? "medium"
                                                     : "",
            is_binary ? "blob" : "text");
}

static void
make_varying (Column *column, gboolean is_binary, guint length)
{
  set_type (column, is_binary ? "varbinary(%u)" : "varchar(%u)", length);
}

static void
choose_type (const PstMyServer *server, const PstField *field, Column *column)
{
  static const char *const plain[] = {
    [PST_TYPE_BOOLEAN] = "tinyint(1)",
    [PST_TYPE_INT8] = "tinyint",
    [PST_TYPE_INT16] = "smallint",
    [PST_TYPE_INT32] = "int",
    [PST_TYPE_INT64] = "bigint",
    [PST_TYPE_UINT8] = "tinyint unsigned",
    [PST_TYPE_UINT16] = "smallint unsigned",
    [PST_TYPE_UINT32] = "int unsigned",
    [PST_TYPE_UINT64] = "bigint unsigned",
    [PST_TYPE_FLOAT32] = "float",
    [PST_TYPE_FLOAT64] = "double",
    [PST_TYPE_DATE] = "date",
    [PST_TYPE_INTERVAL] = "varchar(64)",
    /* MariaDB's own type refuses a quarter of all values. */
    [PST_TYPE_UUID] = "char(36) CHARACTER SET ascii COLLATE ascii_bin",
  };
  PstType type = field->type;
  guint digits = MIN (type.scale - field->n_dropped_digits, PST_UNIT_MICRO);

  if (type.id == PST_TYPE_DECIMAL && type.scale > MYSQL_MAX_SCALE && !server->is_mariadb)
    make_varying (column, FALSE, type.precision + strlen ("-0."));
  else if (type.id == PST_TYPE_DECIMAL)
    set_type (column, "decimal(%u,%u)", type.precision, type.scale);
  else if (type.id == PST_TYPE_TIME)
    set_type (column, "time(%u)", digits);
  /* TIMESTAMP spans only 1970 to 2038. */
  else if (type.id == PST_TYPE_TIMESTAMP || type.id == PST_TYPE_TIMESTAMP_TZ)
    set_type (column, "datetime(%u)", digits);
  /* MySQL's JSON would round numbers and drop repeated keys. */
  else if (type.id == PST_TYPE_JSON)
    set_type (column, server->is_mariadb ? "json" : "longtext");
  else if (type.id != PST_TYPE_TEXT && type.id != PST_TYPE_BINARY)
    set_type (column, "%s", plain[type.id]);
  else if (field->max_length != 0)
    make_varying (column, type.id == PST_TYPE_BINARY, field->max_length);
  else
    make_large (column, type.id == PST_TYPE_BINARY, 0);
}

static gboolean
can_restore (const PstMyServer *server, const PstField *field, const PstMyType *type)
{
  /* The catalog shows a character beyond 16 bits as a question mark. */
  if (type->members != NULL && strchr (type->bare, '?') != NULL)
    return FALSE;
  if (type->family->kind == PST_MY_LARGE && field->type.id == PST_TYPE_JSON)
    return FALSE;
  /* A query's result can be longer than a column may. */
  if (is_string (type) && type->collation == NULL && type->family->kind == PST_MY_VARYING)
    return FALSE;
  if (!server->is_mariadb && type->family->kind == PST_MY_DECIMAL && type->decimals > MYSQL_MAX_SCALE)
    return FALSE;
  return server->version >= (server->is_mariadb ? type->family->since_mariadb : type->family->since_mysql);
}

/* MariaDB and MySQL each have collations of their own. @known caches the answers. */
static gboolean
drop_unknown_collation (const PstMyServer *server, PstMyType *type, GHashTable *known,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) sql = g_string_new ("DO CONVERT('' USING ");
  g_autoptr (PstResult) result = NULL;
  g_autoptr (GError) refusal = NULL;

  if (type->collation == NULL || g_hash_table_contains (known, type->collation))
    return TRUE;
  pst_my_append_name (sql, type->charset);
  pst_my_append_name (g_string_append (sql, ") COLLATE "), type->collation);
  if ((result = pst_database_execute (server->database, sql->str, NULL, 0, cancellable, &refusal)))
    g_hash_table_add (known, g_strdup (type->collation));
  else if (g_error_matches (refusal, PST_ERROR, PST_ERROR_FAILED))
    {
      g_clear_pointer (&type->charset, g_free);
      g_clear_pointer (&type->collation, g_free);
    }
  else
    {
      g_propagate_error (error, g_steal_pointer (&refusal));
      return FALSE;
    }
  return TRUE;
}

static guint64
get_key_bytes (const PstMyType *type)
{
  return is_stored_apart (type) ? G_MAXUINT32 : get_row_bytes (type) - (is_string (type) ? 2 : 0);
}

/* Columns that are too long share what the others leave. A value that needs more is refused. */
static void
fit_key (Column *columns, guint n_columns)
{
  guint share_bytes = MAX_KEY_BYTES;

  for (; share_bytes > MAX_KEPT_BYTES; share_bytes -= 4)
    {
      guint64 total_bytes = 0;

      for (guint i = 0; i < n_columns; i++)
        total_bytes += columns[i].is_key ? MIN (get_key_bytes (columns[i].type), share_bytes) : 0;
      if (total_bytes <= MAX_KEY_BYTES)
        break;
    }
  for (guint i = 0; i < n_columns; i++)
    if (columns[i].is_key && get_key_bytes (columns[i].type) > share_bytes)
      {
        gboolean is_binary = columns[i].type->family->id == PST_TYPE_BINARY;

        make_varying (&columns[i], is_binary, share_bytes / (is_binary ? 1 : 4));
      }
}

static void
fit_row (Column *columns, guint n_columns, guint64 (*measure) (const PstMyType *type), guint64 max_bytes)
{
  for (;;)
    {
      guint64 total_bytes = n_columns / 8;
      Column *longest = NULL;

      for (Column *column = columns; column < columns + n_columns; column++)
        {
          total_bytes += measure (column->type);
          if (is_string (column->type) && !column->is_key && !column->is_restored &&
              measure (column->type) > (longest != NULL ? measure (longest->type) : MAX_KEPT_BYTES + 1))
            longest = column;
        }
      if (total_bytes <= max_bytes || longest == NULL)
        return;
      make_large (longest, longest->type->family->id == PST_TYPE_BINARY, get_row_bytes (longest->type) - 2);
    }
}

static void
add_declared_field (const PstMyServer *server, const PstField *wanted, const PstMyType *type,
                    PstSchema *schema)
{
  const char *exact_collation = server->is_mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
  PstField *field = pst_my_add_field (schema, wanted->name, type->bare,
                                      has_collation (type) ? type->collation ?: exact_collation : NULL);

  field->is_nullable = wanted->is_nullable;
  /* As a time of day, its digits can be checked and rounded on the way. */
  if (wanted->type.id == PST_TYPE_TIME && type->family->kind == PST_MY_TIME)
    {
      field->type = pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MICRO);
      field->n_dropped_digits = PST_UNIT_MICRO - type->length;
      field->is_opaque = FALSE;
    }
}

PstSchema *
pst_my_declare_columns (const PstMyServer *server, const PstSchema *wanted, const char *const *key,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (GHashTable) collations = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) array = g_array_new (FALSE, TRUE, sizeof (Column));
  PstSchema *declared;
  Column *columns;

  if (!pst_sql_check_names_ignoring_case (wanted, error))
    return NULL;
  g_array_set_clear_func (array, column_clear);
  for (guint i = 0; i < wanted->n_fields; i++)
    {
      const PstField *field = &wanted->fields[i];
      Column column = { .is_key = key != NULL && g_strv_contains (key, field->name) };

      if (g_strcmp0 (wanted->engine, "mysql") == 0 && field->source_type != NULL)
        {
          column.type = pst_my_type_parse (field->source_type);
          column.is_restored = can_restore (server, field, column.type);
        }
      if (!column.is_restored)
        choose_type (server, field, &column);
      g_array_append_val (array, column);
      if (!drop_unknown_collation (server, column.type, collations, cancellable, error))
        return NULL;
    }

  columns = (Column *) array->data;
  fit_key (columns, array->len);
  fit_row (columns, array->len, get_row_bytes, MAX_ROW_BYTES);
  fit_row (columns, array->len, get_page_bytes, MAX_PAGE_ROW_BYTES);

  declared = pst_schema_new ();
  declared->engine = "mysql";
  for (guint i = 0; i < array->len; i++)
    add_declared_field (server, &wanted->fields[i], columns[i].type, declared);
  return declared;
}
