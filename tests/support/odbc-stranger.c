/* Linked against a real driver, whose functions unixODBC then finds through
 * this library. Only the engine's name is changed. */

#include <dlfcn.h>
#include <sql.h>
#include <sqlucode.h>

SQLRETURN
SQLGetInfoW (SQLHDBC connection, SQLUSMALLINT info, SQLPOINTER value, SQLSMALLINT size, SQLSMALLINT *length)
{
  __typeof__ (SQLGetInfoW) *real = dlsym (RTLD_NEXT, "SQLGetInfoW");
  SQLRETURN status = real (connection, info, value, size, length);

  if (info == SQL_DBMS_NAME && SQL_SUCCEEDED (status))
    *(SQLWCHAR *) value = 'X';
  return status;
}
