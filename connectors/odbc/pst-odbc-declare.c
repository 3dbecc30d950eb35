/* The columns of a new table. An engine that is not known gets what its driver
 * lists. The known drivers' lists are of no use for that: they leave out zones and
 * fractions, and offer names that the server lacks. */

#include "config.h"

#include "connectors/odbc/pst-odbc-declare.h"

#include "connectors/odbc/pst-odbc-catalog.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>

#define POSTGRESQL_MAX_VARCHAR 10485760
/* In characters of four bytes: an index has 3072 bytes, and a row's short values share 8126. */
#define MYSQL_KEY_CHARACTERS 700
#define MYSQL_ROW_CHARACTERS 1500
#define MYSQL_OFF_PAGE_CHARACTERS 64
#define MYSQL_ALL_CHARACTERS 12000
#define SQLITE_EXACT_DIGITS 15
#define USUAL_KEY_CHARACTERS 250

/* The columns of SQLGetTypeInfo. */
enum
{
  TYPE_NAME,
  TYPE_SQL_TYPE,
  TYPE_MAX_SIZE,
  TYPE_PARAMETERS = 5,
  TYPE_IS_UNSIGNED = 9,
  TYPE_IS_MONEY,
  TYPE_IS_IDENTITY,
  TYPE_MAX_SCALE = 14,
};

/* By PstSyntax, from PostgreSQL's on. */
static const char *const names[][3] = {
  [PST_TYPE_BOOLEAN] = { "boolean", "tinyint(1)", "BOOLEAN" },
  [PST_TYPE_INT8] = { "smallint", "tinyint", "INTEGER" },
  [PST_TYPE_INT16] = { "smallint", "smallint", "INTEGER" },
  [PST_TYPE_INT32] = { "integer", "int", "INTEGER" },
  [PST_TYPE_INT64] = { "bigint", "bigint", "INTEGER" },
  [PST_TYPE_UINT8] = { "smallint", "tinyint unsigned", "INTEGER" },
  [PST_TYPE_UINT16] = { "integer", "smallint unsigned", "INTEGER" },
  [PST_TYPE_UINT32] = { "bigint", "int unsigned", "INTEGER" },
  [PST_TYPE_UINT64] = { "numeric(20,0)", "bigint unsigned", "TEXT" },
  [PST_TYPE_FLOAT32] = { "real", "float", "REAL" },
  [PST_TYPE_FLOAT64] = { "double precision", "double", "REAL" },
  [PST_TYPE_DECIMAL] = { "numeric", "decimal", "DECIMAL" },
  [PST_TYPE_TEXT] = { "text", "longtext", "TEXT" },
  [PST_TYPE_BINARY] = { "bytea", "longblob", "BLOB" },
  [PST_TYPE_DATE] = { "date", "date", "DATE" },
  [PST_TYPE_TIME] = { "time# without time zone", "time#", "TIME#" },
  [PST_TYPE_TIMESTAMP] = { "timestamp# without time zone", "datetime#", "TIMESTAMP#" },
  [PST_TYPE_TIMESTAMP_TZ] = { "timestamp# with time zone", "datetime#", "TIMESTAMPTZ#" },
  [PST_TYPE_INTERVAL] = { "interval", "varchar(80)", "TEXT" },
  [PST_TYPE_UUID] = { "uuid", "char(36)", "TEXT" },
  [PST_TYPE_JSON] = { "json", "longtext", "TEXT" },
};

typedef struct
{
  PstOdbcConnection *connection;
  PstSchema *declared;
  guint n_key_columns;
  PstResult *types;      /* for an engine that is not known */
  const char *collation; /* MySQL's that tells all texts apart */
  guint n_row_characters;
  guint n_characters;
} Design;

static char *
name_mysql_string (Design *self, const PstField *field, gboolean is_key)
{
  guint32 length = field->max_length;
  guint in_row = length < MYSQL_OFF_PAGE_CHARACTERS ? length : 0;

  if (is_key && (length == 0 || length > MYSQL_KEY_CHARACTERS))
    length = MYSQL_KEY_CHARACTERS / self->n_key_columns;
  else if (!is_key && (length == 0 || self->n_characters + length > MYSQL_ALL_CHARACTERS ||
                       self->n_row_characters + in_row > MYSQL_ROW_CHARACTERS))
    return NULL;
  self->n_characters += length;
  self->n_row_characters += in_row;
  return g_strdup_printf (field->type.id == PST_TYPE_BINARY ? "varbinary(%u)" : "varchar(%u)", length);
}

static char *
name_known_type (Design *self, const PstField *field, gboolean is_key)
{
  PstSyntax syntax = self->connection->dialect.syntax;
  PstType type = field->type;
  const char *name = names[type.id][syntax - PST_SYNTAX_POSTGRESQL];
  guint n_digits = type.scale - field->n_dropped_digits;
  g_autofree char *digits = NULL;
  GString *spelled;
  char *sized;

  if (type.id == PST_TYPE_DECIMAL && syntax == PST_SYNTAX_SQLITE && type.precision > SQLITE_EXACT_DIGITS)
    return g_strdup ("TEXT");
  if (type.id == PST_TYPE_DECIMAL)
    return g_strdup_printf ("%s(%u,%u)", name, type.precision, type.scale);
  if (syntax == PST_SYNTAX_MYSQL && pst_type_get_storage (type) == PST_STORAGE_VIEW &&
      (sized = name_mysql_string (self, field, is_key)) != NULL)
    return sized;
  if (syntax == PST_SYNTAX_POSTGRESQL && type.id == PST_TYPE_TEXT && field->max_length > 0 &&
      !field->length_is_bytes && field->max_length <= POSTGRESQL_MAX_VARCHAR)
    return g_strdup_printf ("character varying(%u)", field->max_length);

  if (syntax == PST_SYNTAX_SQLITE ? n_digits > PST_UNIT_MICRO
                                  : n_digits < PST_UNIT_MICRO || syntax == PST_SYNTAX_MYSQL)
    digits =
        g_strdup_printf ("(%u)", syntax == PST_SYNTAX_SQLITE ? n_digits : MIN (n_digits, PST_UNIT_MICRO));
  spelled = g_string_new (name);
  g_string_replace (spelled, "#", digits != NULL ? digits : "", 1);
  return g_string_free (spelled, FALSE);
}

static void
add_known (Design *self, const PstField *field, gboolean is_key)
{
  g_autofree char *base = name_known_type (self, field, is_key);
  gboolean has_collation = self->collation != NULL && pst_odbc_matches ("char|text", base);
  g_autofree char *declared =
      g_strconcat (base, has_collation ? " CHARACTER SET utf8mb4 COLLATE " : NULL, self->collation, NULL);

  pst_odbc_type_map (self->connection,
                     &(PstOdbcDescription){ field->name, declared, base, field->is_nullable }, FALSE,
                     self->declared);
}

static gboolean
has_type (PstOdbcConnection *connection, const char *type, GCancellable *cancellable)
{
  g_autofree char *create = g_strdup_printf ("CREATE TEMPORARY TABLE _penstock_type (c %s)", type);
  g_autoptr (PstResult) result = NULL;

  if (connection->dialect.syntax == PST_SYNTAX_SQLITE)
    return pst_odbc_matches ("^[a-z0-9_ ]*(\\([0-9, ]+\\))?$", type);
  if (connection->dialect.syntax == PST_SYNTAX_POSTGRESQL)
    return (result = pst_odbc_query (connection, "SELECT pg_catalog.to_regtype(?)", &type, 1, cancellable,
                                     NULL)) &&
           pst_result_get (result, 0, 0) != NULL;
  result =
      pst_odbc_query (connection, "SET @penstock_type = ?", (const char *[]){ create }, 1, cancellable, NULL);
  return result != NULL &&
         pst_odbc_run (connection, "PREPARE _penstock_type FROM @penstock_type", cancellable, NULL);
}

/* Adds the source's own type, if it is here too and holds the same values. */
static gboolean
restore (Design *self, const PstField *field, gboolean is_key, GCancellable *cancellable)
{
  PstSyntax syntax = self->connection->dialect.syntax;
  g_autoptr (PstSchema) trial = pst_schema_new ();
  PstType type;

  if (field->source_type == NULL ||
      (is_key && syntax == PST_SYNTAX_MYSQL &&
       pst_odbc_matches ("^[a-z]*(text|blob|json)", field->source_type)) ||
      !has_type (self->connection, field->source_type, cancellable))
    return FALSE;
  pst_odbc_type_map (
      self->connection,
      &(PstOdbcDescription){ field->name, field->source_type, field->source_type, field->is_nullable }, FALSE,
      trial);
  type = trial->fields[0].type;
  if (syntax == PST_SYNTAX_SQLITE && type.id != field->type.id)
    return FALSE;
  /* A domain's name does not show what it holds. */
  pst_schema_add_copy (self->declared, syntax == PST_SYNTAX_POSTGRESQL && trial->fields[0].is_opaque
                                           ? field
                                           : &trial->fields[0]);
  return TRUE;
}

char *
pst_odbc_spell_listed_type (const PstResult *types, const char *name, gint64 size, gint64 n_decimals)
{
  g_autofree char *sizes = NULL;
  GString *spelled = g_string_new (name);
  const char *parameters = NULL;

  g_string_replace (spelled, " identity", "", 1);
  for (guint row = 0; row < pst_result_get_n_rows (types) && parameters == NULL; row++)
    if (g_ascii_strcasecmp (pst_result_get (types, row, TYPE_NAME), spelled->str) == 0)
      parameters = pst_result_get (types, row, TYPE_PARAMETERS);

  if (parameters == NULL || *parameters == '\0' || pst_odbc_matches ("float|double|real|int$|integer", name))
    return g_string_free (spelled, FALSE);
  if (pst_odbc_matches ("time", name))
    sizes = g_strdup_printf ("(%d)", (int) n_decimals);
  else if (strchr (parameters, ',') != NULL)
    sizes = g_strdup_printf ("(%d,%d)", (int) size, (int) n_decimals);
  else
    sizes = size > 0 ? g_strdup_printf ("(%d)", (int) size) : g_strdup ("(max)");
  if (g_string_replace (spelled, "()", sizes, 1) == 0)
    g_string_append (spelled, sizes);
  return g_string_free (spelled, FALSE);
}

/* Drivers list the closest first. A @size of 0 asks for the largest. */
static gint
find_listed (const PstResult *types, SQLSMALLINT sql_type, gint64 size, gint64 n_decimals)
{
  gint found = -1;

  for (guint row = 0; row < pst_result_get_n_rows (types); row++)
    {
      gint64 max_size = pst_odbc_result_get_number (types, row, TYPE_MAX_SIZE);

      if (pst_odbc_result_get_number (types, row, TYPE_SQL_TYPE) != sql_type ||
          pst_odbc_result_get_number (types, row, TYPE_IS_UNSIGNED) == SQL_TRUE ||
          pst_odbc_matches ("identity|serial|counter|money|currency|unsigned|xml|sysname|enum|^set|zone|tz$",
                            pst_result_get (types, row, TYPE_NAME)) ||
          (max_size > 0 && max_size < size) ||
          pst_odbc_result_get_number (types, row, TYPE_MAX_SCALE) < n_decimals)
        continue;
      if (found < 0 || (size == 0 && max_size > pst_odbc_result_get_number (types, found, TYPE_MAX_SIZE)))
        found = (gint) row;
    }
  return found;
}

/* Adds the first of the @choices, which end with 0, that the driver lists with those sizes. */
static gboolean
add_first_listed (Design *self, const PstField *field, const SQLSMALLINT *choices, gint64 size,
                  gint64 n_decimals)
{
  for (; *choices != 0; choices++)
    {
      gboolean is_sized = *choices != SQL_SMALLINT && *choices != SQL_INTEGER && *choices != SQL_BIGINT;
      gint row = find_listed (self->types, *choices, is_sized ? size : 1, n_decimals);
      PstOdbcDescription description = { field->name, NULL, NULL,      field->is_nullable,
                                         *choices,    size, n_decimals };
      g_autofree char *declared = NULL;

      if (row < 0)
        continue;
      description.base = pst_result_get (self->types, row, TYPE_NAME);
      if (size == 0)
        description.size = pst_odbc_result_get_number (self->types, row, TYPE_MAX_SIZE);
      description.declared = declared =
          pst_odbc_spell_listed_type (self->types, description.base, description.size, n_decimals);
      pst_odbc_type_map (self->connection, &description, FALSE, self->declared);
      return TRUE;
    }
  return FALSE;
}

#define CHOICES(...) ((const SQLSMALLINT[]){ __VA_ARGS__, 0 })

/* A length is in UTF-16 units in some engines, and in bytes in others. */
static gboolean
add_listed_text (Design *self, const PstField *field, gint64 length)
{
  return (length > 0 && (add_first_listed (self, field, CHOICES (SQL_WVARCHAR), 2 * length, 0) ||
                         add_first_listed (self, field, CHOICES (SQL_VARCHAR), 4 * length, 0))) ||
         add_first_listed (self, field,
                           CHOICES (SQL_WLONGVARCHAR, SQL_LONGVARCHAR, SQL_WVARCHAR, SQL_VARCHAR), 0, 0);
}

static gboolean
add_listed_value (Design *self, const PstField *field)
{
  static const SQLSMALLINT integers[] = {
    SQL_SMALLINT, SQL_INTEGER, SQL_BIGINT, SQL_DECIMAL, SQL_NUMERIC, 0
  };
  guint n_decimals = field->type.scale - field->n_dropped_digits;

  switch (field->type.id)
    {
    case PST_TYPE_BOOLEAN:
      return add_first_listed (self, field, CHOICES (SQL_BIT), 1, 0) ||
             add_first_listed (self, field, integers, 1, 0);
    case PST_TYPE_INT8:
    case PST_TYPE_UINT8:
    case PST_TYPE_INT16:
      return add_first_listed (self, field, integers, 5, 0);
    case PST_TYPE_UINT16:
    case PST_TYPE_INT32:
      return add_first_listed (self, field, integers + 1, 10, 0);
    case PST_TYPE_UINT32:
    case PST_TYPE_INT64:
      return add_first_listed (self, field, integers + 2, 19, 0);
    case PST_TYPE_UINT64:
      return add_first_listed (self, field, integers + 3, 20, 0);
    case PST_TYPE_DECIMAL:
      return add_first_listed (self, field, integers + 3, field->type.precision, n_decimals);
    case PST_TYPE_FLOAT32:
      return add_first_listed (self, field, CHOICES (SQL_REAL, SQL_DOUBLE, SQL_FLOAT), 1, 0);
    case PST_TYPE_FLOAT64:
      return add_first_listed (self, field, CHOICES (SQL_DOUBLE, SQL_FLOAT), 1, 0);
    case PST_TYPE_DATE:
      return add_first_listed (self, field, CHOICES (SQL_TYPE_DATE, SQL_TYPE_TIMESTAMP), 1, 0);
    case PST_TYPE_TIME:
      return add_first_listed (self, field, CHOICES (SQL_TYPE_TIME), 1, n_decimals);
    case PST_TYPE_TIMESTAMP:
    case PST_TYPE_TIMESTAMP_TZ:
      return add_first_listed (self, field, CHOICES (SQL_TYPE_TIMESTAMP), 1, n_decimals);
    case PST_TYPE_UUID:
      return add_first_listed (self, field, CHOICES (SQL_GUID), 1, 0);
    case PST_TYPE_TEXT:
    case PST_TYPE_BINARY:
    case PST_TYPE_INTERVAL:
    case PST_TYPE_JSON:
      break;
    }
  return FALSE;
}

/* What the engine has no type for is spelled out. */
static gboolean
add_listed (Design *self, const PstField *field, gboolean is_key, GError **error)
{
  gint64 length = field->max_length == 0 && is_key ? USUAL_KEY_CHARACTERS : field->max_length;
  g_autofree char *name = pst_type_to_string (field->type);

  if (pst_type_get_storage (field->type) != PST_STORAGE_VIEW)
    length = (gint64) pst_print_get_max_length (field->type);
  if (field->type.id == PST_TYPE_BINARY
          ? (length > 0 && add_first_listed (self, field, CHOICES (SQL_VARBINARY), length, 0)) ||
                add_first_listed (self, field, CHOICES (SQL_LONGVARBINARY, SQL_VARBINARY), 0, 0)
          : add_listed_value (self, field) || add_listed_text (self, field, length))
    return TRUE;
  return pst_fail (
      error, PST_ERROR_UNSUPPORTED,
      _("The ODBC driver lists no type for column \"%s\", which is %s; create the table first, and "
                     "use --mode append"),
         field->name, name);
}

static gboolean
check_distinct (PstOdbcConnection *connection, const PstSchema *wanted, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  PstSyntax syntax = connection->dialect.syntax;
  gboolean keeps_case =
      syntax == PST_SYNTAX_POSTGRESQL ||
      (syntax == PST_SYNTAX_STANDARD &&
       pst_odbc_connection_get_number (connection, SQL_QUOTED_IDENTIFIER_CASE) == SQL_IC_SENSITIVE);

  for (guint i = 0; i < wanted->n_fields; i++)
    {
      char *name = wanted->fields[i].name;
      char *folded = keeps_case ? g_strdup (name)
                                : (syntax == PST_SYNTAX_SQLITE ? g_ascii_strdown : g_utf8_strdown) (name, -1);
      const char *other = g_hash_table_lookup (seen, folded);

      g_hash_table_insert (seen, folded, name);
      if (other != NULL)
        return pst_fail (
            error, PST_ERROR_FAILED,
            _("The database takes \"%s\" and \"%s\" for the same name; change one with --rename"), other,
               name);
    }
  return TRUE;
}

PstSchema *
pst_odbc_declare_columns (PstOdbcConnection *connection, const PstSchema *wanted, const char *const *key,
                          GCancellable *cancellable, GError **error)
{
  g_autofree char *dbms_name = pst_odbc_connection_get_text (connection, SQL_DBMS_NAME);
  gboolean is_known = connection->dialect.syntax != PST_SYNTAX_STANDARD;
  gboolean is_same_engine = is_known && g_strcmp0 (wanted->engine, connection->dialect.name) == 0;
  g_autoptr (PstResult) types =
      is_known ? NULL : pst_odbc_catalog_list_types (connection, cancellable, error);
  g_autoptr (PstSchema) declared = pst_schema_new ();
  Design design = { connection, declared, key != NULL ? g_strv_length ((GStrv) key) : 0, types };

  if ((!is_known && types == NULL) || !check_distinct (connection, wanted, error))
    return NULL;
  if (connection->dialect.syntax == PST_SYNTAX_MYSQL)
    design.collation = pst_odbc_matches ("MariaDB", dbms_name) ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";

  declared->engine = connection->dialect.name;
  for (guint i = 0; i < wanted->n_fields; i++)
    {
      const PstField *field = &wanted->fields[i];
      gboolean is_key = key != NULL && g_strv_contains (key, field->name);

      if (is_same_engine && restore (&design, field, is_key, cancellable))
        continue;
      if (is_known)
        add_known (&design, field, is_key);
      else if (!add_listed (&design, field, is_key, error))
        return NULL;
    }
  return g_steal_pointer (&declared);
}
