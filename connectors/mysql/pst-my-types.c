#include "config.h"

#include "connectors/mysql/pst-my-types.h"

#include "connectors/mysql/pst-my-statement.h"

#define NEVER G_MAXUINT
#define MAX_DECIMAL_DIGITS 65
#define CHARSET_CLAUSE " CHARACTER SET "
#define COLLATION_CLAUSE " COLLATE "
/* Only MySQL's own library names it. */
#define MYSQL_VECTOR_COLUMN 242

/* The last stands for any other name. */
static const PstMyFamily families[] = {
  { "tinyint", PST_MY_INTEGER, PST_TYPE_INT8, 1 },
  { "smallint", PST_MY_INTEGER, PST_TYPE_INT16, 2 },
  { "mediumint", PST_MY_INTEGER, PST_TYPE_INT32, 3 },
  { "int", PST_MY_INTEGER, PST_TYPE_INT32, 4 },
  { "bigint", PST_MY_INTEGER, PST_TYPE_INT64, 8 },
  { "year", PST_MY_YEAR, PST_TYPE_INT16, 1 },
  { "bit", PST_MY_BIT, PST_TYPE_UINT64, 8 },
  { "float", PST_MY_FLOAT, PST_TYPE_FLOAT32, 4 },
  { "double", PST_MY_FLOAT, PST_TYPE_FLOAT64, 8 },
  { "decimal", PST_MY_DECIMAL, PST_TYPE_DECIMAL, 30 },
  { "date", PST_MY_DATE, PST_TYPE_DATE, 3 },
  { "datetime", PST_MY_DATETIME, PST_TYPE_TIMESTAMP, 8 },
  { "timestamp", PST_MY_DATETIME, PST_TYPE_TIMESTAMP_TZ, 7 },
  { "time", PST_MY_TIME, PST_TYPE_TEXT, 6 },
  { "char", PST_MY_FIXED, PST_TYPE_TEXT },
  { "binary", PST_MY_FIXED, PST_TYPE_BINARY },
  { "varchar", PST_MY_VARYING, PST_TYPE_TEXT },
  { "varbinary", PST_MY_VARYING, PST_TYPE_BINARY },
  { "tinytext", PST_MY_LARGE, PST_TYPE_TEXT, 0xFF },
  { "text", PST_MY_LARGE, PST_TYPE_TEXT, 0xFFFF },
  { "mediumtext", PST_MY_LARGE, PST_TYPE_TEXT, 0xFFFFFF },
  { "longtext", PST_MY_LARGE, PST_TYPE_TEXT },
  { "tinyblob", PST_MY_LARGE, PST_TYPE_BINARY, 0xFF },
  { "blob", PST_MY_LARGE, PST_TYPE_BINARY, 0xFFFF },
  { "mediumblob", PST_MY_LARGE, PST_TYPE_BINARY, 0xFFFFFF },
  { "longblob", PST_MY_LARGE, PST_TYPE_BINARY },
  { "enum", PST_MY_ENUM, PST_TYPE_TEXT, 2 },
  { "set", PST_MY_SET, PST_TYPE_TEXT, 8 },
  { "json", PST_MY_JSON, PST_TYPE_JSON },
  { "geometry", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "point", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "linestring", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "polygon", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "multipoint", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "multilinestring", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "multipolygon", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "geometrycollection", PST_MY_GEOMETRY, PST_TYPE_BINARY },
  { "geomcollection", PST_MY_GEOMETRY, PST_TYPE_BINARY, 0, NEVER },
  { "vector", PST_MY_GEOMETRY, PST_TYPE_BINARY, 0, 110701, 90000 },
  { "uuid", PST_MY_OTHER, PST_TYPE_UUID, 16, 100700, NEVER },
  { "inet4", PST_MY_OTHER, PST_TYPE_TEXT, 4, 101000, NEVER },
  { "inet6", PST_MY_OTHER, PST_TYPE_TEXT, 16, 100500, NEVER },
  { NULL, PST_MY_OTHER, PST_TYPE_TEXT, 0, NEVER, NEVER },
};

/* Reads 'a','b''c' up to the closing bracket. */
static GStrv
parse_members (const char **cursor)
{
  static const char escapes[] = "0nr", meanings[] = "\0\n\r";
  g_autoptr (GStrvBuilder) members = g_strv_builder_new ();
  const char *c = *cursor;

  while (*c == '\'')
    {
      g_autoptr (GString) member = g_string_new (NULL);

      for (c++; *c != '\0' && (c[0] != '\'' || c[1] == '\''); c++)
        {
          const char *escape = NULL;

          if ((*c == '\'' || *c == '\\') && c[1] != '\0')
            escape = strchr (escapes, *++c);
          g_string_append_c (member, escape != NULL ? meanings[escape - escapes] : *c);
        }
      g_strv_builder_add (members, member->str);
      c += *c == '\'';
      c += *c == ',';
    }
  *cursor = c;
  return g_strv_builder_end (members);
}

static char *
find_word_after (const char *text, const char *clause)
{
  const char *found = strstr (text, clause);

  return found != NULL ? g_strndup (found + strlen (clause), strcspn (found + strlen (clause), " ")) : NULL;
}

PstMyType *
pst_my_type_parse (const char *sql)
{
  PstMyType *type = g_new0 (PstMyType, 1);
  g_autofree char *name = g_ascii_strdown (sql, (gssize) strcspn (sql, "( "));
  const char *rest = sql + strlen (name);
  const char *charset_clause;
  char *end;

  for (type->family = families; type->family->name != NULL && !g_str_equal (type->family->name, name);)
    type->family++;
  type->decimals = -1;
  if (*rest == '(' && *++rest == '\'')
    type->members = parse_members (&rest);
  else if (g_ascii_isdigit (*rest))
    {
      type->length = g_ascii_strtoull (rest, &end, 10);
      type->decimals = *end == ',' ? (gint) g_ascii_strtoull (end + 1, NULL, 10) : -1;
    }
  charset_clause = strstr (rest, CHARSET_CLAUSE);
  type->bare = charset_clause != NULL ? g_strndup (sql, charset_clause - sql) : g_strdup (sql);
  type->is_unsigned = strstr (rest, " unsigned") != NULL;
  type->charset = find_word_after (rest, CHARSET_CLAUSE);
  type->collation = find_word_after (rest, COLLATION_CLAUSE);
  return type;
}

void
pst_my_type_free (PstMyType *type)
{
  g_free (type->bare);
  g_strfreev (type->members);
  g_free (type->charset);
  g_free (type->collation);
  g_free (type);
}

gboolean
pst_my_type_is_utf8 (const PstMyType *type)
{
  return type->charset != NULL && g_str_has_prefix (type->charset, "utf8");
}

static void
describe_type (const PstMyType *type, PstField *field)
{
  guint scale = MAX (type->decimals, 0);

  field->type = pst_type (type->family->id);
  switch (type->family->kind)
    {
    case PST_MY_INTEGER:
      field->type.id += type->is_unsigned ? PST_TYPE_UINT8 - PST_TYPE_INT8 : 0;
      break;
    case PST_MY_BIT:
      field->type.id = type->length == 1   ? PST_TYPE_BOOLEAN
                       : type->length < 64 ? PST_TYPE_INT64
                                           : PST_TYPE_UINT64;
      break;
    case PST_MY_DECIMAL:
      field->is_opaque = MAX (type->length, scale) > PST_DECIMAL_MAX_PRECISION;
      field->type = field->is_opaque ? pst_type (PST_TYPE_TEXT)
                                     : pst_type_decimal (MAX (MAX (type->length, scale), 1), scale);
      break;
    case PST_MY_DATETIME:
      field->type.scale = PST_UNIT_MICRO;
      field->n_dropped_digits = PST_UNIT_MICRO - MIN (type->length, PST_UNIT_MICRO);
      break;
    case PST_MY_FIXED:
    case PST_MY_VARYING:
      field->max_length = type->length;
      break;
    case PST_MY_LARGE:
      field->max_length = type->family->size_bytes;
      field->length_is_bytes = field->max_length != 0 && pst_my_type_is_utf8 (type);
      break;
    case PST_MY_TIME:
    case PST_MY_ENUM:
    case PST_MY_SET:
    case PST_MY_OTHER:
      field->is_opaque = field->type.id == PST_TYPE_TEXT;
      break;
    case PST_MY_YEAR:
    case PST_MY_FLOAT:
    case PST_MY_DATE:
    case PST_MY_JSON:
    case PST_MY_GEOMETRY:
      break;
    }
}

PstField *
pst_my_add_field (PstSchema *schema, const char *name, const char *sql, const char *collation)
{
  PstField *field = pst_schema_add (schema, name, pst_type (PST_TYPE_TEXT));
  g_autoptr (PstMyType) type = NULL;

  if (collation == NULL || strchr (collation, '_') == NULL)
    field->source_type = g_strdup (sql);
  else
    field->source_type = g_strdup_printf ("%s" CHARSET_CLAUSE "%.*s" COLLATION_CLAUSE "%s", sql,
                                          (int) strcspn (collation, "_"), collation, collation);
  type = pst_my_type_parse (field->source_type);
  describe_type (type, field);
  return field;
}

static char *
get_attribute (const MYSQL_FIELD *column, enum mariadb_field_attr_t which)
{
  MARIADB_CONST_STRING value;

  return mariadb_field_attr (&value, column, which) == 0 && value.length > 0
             ? g_strndup (value.str, value.length)
             : NULL;
}

gboolean
pst_my_is_marked_json (const MYSQL_FIELD *column)
{
  g_autofree char *format = get_attribute (column, MARIADB_FIELD_ATTR_FORMAT_NAME);

  return g_strcmp0 (format, "json") == 0;
}

/* The length of an expression is the server's guess, and no promise. */
static char *
spell_string_type (const MYSQL_FIELD *column)
{
  gboolean is_binary = column->charsetnr == PST_MY_BINARY_CHARSET && column->type != MYSQL_TYPE_NULL;

  if ((column->type != MYSQL_TYPE_VAR_STRING && column->type != MYSQL_TYPE_STRING) ||
      column->org_name_length == 0)
    return g_strdup (is_binary ? "longblob" : "longtext");
  return g_strdup_printf (is_binary ? "varbinary(%lu)" : "varchar(%lu)",
                          column->length / (is_binary ? 1 : 4));
}

static char *
spell_result_type (const MYSQL_FIELD *column)
{
  const char *sign = (column->flags & UNSIGNED_FLAG) != 0 ? " unsigned" : "";
  guint digits = MIN (column->decimals, PST_UNIT_MICRO);

  switch ((int) column->type)
    {
    case MYSQL_TYPE_TINY:
      return g_strconcat ("tinyint", sign, NULL);
    case MYSQL_TYPE_SHORT:
      return g_strconcat ("smallint", sign, NULL);
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return g_strconcat ("int", sign, NULL);
    case MYSQL_TYPE_LONGLONG:
      return g_strconcat ("bigint", sign, NULL);
    case MYSQL_TYPE_YEAR:
      return g_strdup ("year");
    case MYSQL_TYPE_BIT:
      return g_strdup_printf ("bit(%lu)", column->length);
    case MYSQL_TYPE_FLOAT:
      return g_strdup ("float");
    case MYSQL_TYPE_DOUBLE:
      return g_strdup ("double");
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return g_strdup_printf ("decimal(%lu,%u)",
                              CLAMP (column->length - (column->decimals > 0) - (*sign == '\0'),
                                     MAX (column->decimals, 1), MAX_DECIMAL_DIGITS),
                              column->decimals);
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      return g_strdup ("date");
    case MYSQL_TYPE_DATETIME:
      return g_strdup_printf ("datetime(%u)", digits);
    case MYSQL_TYPE_TIMESTAMP:
      return g_strdup_printf ("timestamp(%u)", digits);
    case MYSQL_TYPE_TIME:
      return g_strdup_printf ("time(%u)", digits);
    case MYSQL_TYPE_JSON:
      return g_strdup ("json");
    case MYSQL_TYPE_GEOMETRY:
      return g_strdup ("geometry");
    case MYSQL_VECTOR_COLUMN:
      return g_strdup ("longblob");
    default:
      return get_attribute (column, MARIADB_FIELD_ATTR_DATA_TYPE_NAME) ?: spell_string_type (column);
    }
}

PstField *
pst_my_add_result_field (PstSchema *schema, const MYSQL_FIELD *column)
{
  g_autofree char *sql = spell_result_type (column);
  g_autofree char *name = g_utf8_make_valid (column->name, -1);

  return pst_my_add_field (schema, name, sql, NULL);
}
