#include "config.h"

#include "connectors/mysql/pst-my-errors.h"

#include <errmsg.h>
#include <glib/gi18n-lib.h>
#include <mysqld_error.h>

/* From 3000 on the two servers number their errors differently, and the library names only MariaDB's. */
#define MYSQL_INVALID_JSON_TEXT 3140
#define MYSQL_JSON_TOO_DEEP 3157
#define MYSQL_WRONG_SRID 3643
#define MYSQL_CHECK_VIOLATED 3819
#define MYSQL_CANNOT_CONVERT_STRING 3854
#define MYSQL_IMPOSSIBLE_CONVERSION 3988

gboolean
pst_my_code_ends_connection (guint code)
{
  switch (code)
    {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case CR_SSL_CONNECTION_ERROR:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_SERVER_SHUTDOWN:
    case ER_CONNECTION_KILLED:
      return TRUE;
    default:
      return code >= ER_NET_READ_ERROR_FROM_PIPE && code <= ER_NET_WRITE_INTERRUPTED;
    }
}

gboolean
pst_my_code_is_about_value (guint code)
{
  switch (code)
    {
    case ER_BAD_NULL_ERROR:
    case ER_DUP_ENTRY:
    case ER_TOO_BIG_ROWSIZE:
    case ER_WARN_NULL_TO_NOTNULL:
    case ER_WARN_DATA_OUT_OF_RANGE:
    case WARN_DATA_TRUNCATED:
    case ER_TRUNCATED_WRONG_VALUE:
    case ER_WARN_INVALID_TIMESTAMP:
    case ER_INVALID_CHARACTER_STRING:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
    case ER_ILLEGAL_VALUE_FOR_TYPE:
    case ER_VIEW_CHECK_FAILED:
    case ER_DATA_TOO_LONG:
    case ER_CANT_CREATE_GEOMETRY_OBJECT:
    case ER_NO_PARTITION_FOR_GIVEN_VALUE:
    case ER_SIGNAL_EXCEPTION:
    case ER_CANNOT_CONVERT_CHARACTER:
    case MYSQL_INVALID_JSON_TEXT:
    case MYSQL_JSON_TOO_DEEP:
    case MYSQL_WRONG_SRID:
    case MYSQL_CHECK_VIOLATED:
    case MYSQL_CANNOT_CONVERT_STRING:
    case MYSQL_IMPOSSIBLE_CONVERSION:
      return TRUE;
    default:
      return pst_my_code_cuts_result (code);
    }
}

gboolean
pst_my_code_cuts_result (guint code)
{
  return code == ER_CUT_VALUE_GROUP_CONCAT || code == ER_WARN_ALLOWED_PACKET_OVERFLOWED ||
         code == 1931 /* LIMIT ROWS EXAMINED, whose name has changed */;
}

static PstErrorCode
classify (guint code, const char *sql_state)
{
  switch (code)
    {
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_TABLE_DEF_CHANGED:
      return PST_ERROR_TRANSIENT;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_PROCACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_OPTION_PREVENTS_STATEMENT:
      return PST_ERROR_DENIED;
    case ER_BAD_DB_ERROR:
    case ER_NO_SUCH_TABLE:
      return PST_ERROR_NOT_FOUND;
    case ER_TABLE_EXISTS_ERROR:
      return PST_ERROR_EXISTS;
    case ER_NET_PACKET_TOO_LARGE:
    case CR_NET_PACKET_TOO_LARGE:
      return PST_ERROR_LIMIT;
    default:
      return pst_my_code_is_about_value (code) || g_str_has_prefix (sql_state, "22") ||
                     g_str_has_prefix (sql_state, "23")
                 ? PST_ERROR_VALUE
                 : PST_ERROR_FAILED;
    }
}

gboolean
pst_my_fail (GError **error, guint code, const char *sql_state, const char *message)
{
  g_autofree char *shown = g_utf8_make_valid (message, -1);

  /* Messages quote values, which may hold what would steer a terminal. */
  for (char *c = shown; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      *c = ' ';
  if (pst_my_code_ends_connection (code))
    return pst_fail (error, PST_ERROR_TRANSIENT, _("The connection to the server was lost: %s (error %u)"),
                     shown, code);
  return pst_fail (error, classify (code, sql_state), _("%s (error %u)"), shown, code);
}
