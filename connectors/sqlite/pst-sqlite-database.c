#include "config.h"

#include "connectors/sqlite/pst-sqlite-database.h"

#include "connect/pst-sql.h"
#include "connectors/sqlite/pst-sqlite-catalog.h"
#include "connectors/sqlite/pst-sqlite-source.h"

#include <glib/gi18n-lib.h>

struct _PstSqliteDatabase
{
  PstDatabase parent_instance;

  char *path;
  PstSqliteConnection *connection;
};

G_DEFINE_FINAL_TYPE (PstSqliteDatabase, pst_sqlite_database, PST_TYPE_DATABASE)

static GPtrArray *
pst_sqlite_database_list_tables (PstDatabase *database, GCancellable *cancellable, GError **error)
{
  PstSqliteConnection *connection = PST_SQLITE_DATABASE (database)->connection;

  pst_sqlite_connection_watch (connection, cancellable);
  return pst_sqlite_catalog_list_tables (connection, error);
}

static PstSource *
pst_sqlite_database_open_source (PstDatabase *database, const PstSelection *selection,
                                 GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  PstSource *source =
      pst_sqlite_source_new (PST_SQLITE_DATABASE (database)->path, selection, cancellable, &failure);

  if (selection->table != NULL && g_error_matches (failure, PST_ERROR, PST_ERROR_NOT_FOUND))
    pst_sql_report_missing_table (database, selection->table, cancellable, error);
  else if (failure != NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return source;
}

static void
pst_sqlite_database_finalize (GObject *object)
{
  PstSqliteDatabase *self = PST_SQLITE_DATABASE (object);

  g_clear_pointer (&self->connection, pst_sqlite_connection_close);
  g_free (self->path);
  G_OBJECT_CLASS (pst_sqlite_database_parent_class)->finalize (object);
}

static void
pst_sqlite_database_class_init (PstSqliteDatabaseClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = pst_sqlite_database_finalize;
  PST_DATABASE_CLASS (klass)->list_tables = pst_sqlite_database_list_tables;
  PST_DATABASE_CLASS (klass)->open_source = pst_sqlite_database_open_source;
}

static void
pst_sqlite_database_init (PstSqliteDatabase *self)
{
}

static gboolean
accepts (const char *address)
{
  return g_regex_match_simple ("^sqlite:|^(?![a-z][a-z0-9+.-]*://).*\\.(db|sqlite3?)\\z", address,
                               G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static const char *
skip_prefix (const char *text, const char *prefix)
{
  return g_ascii_strncasecmp (text, prefix, strlen (prefix)) == 0 ? text + strlen (prefix) : text;
}

static PstDatabase *
open_database (const char *address, const PstConnectOptions *options, GCancellable *cancellable,
               GError **error)
{
  g_autoptr (PstSqliteDatabase) self = g_object_new (PST_TYPE_SQLITE_DATABASE, NULL);

  self->path = g_strdup (skip_prefix (skip_prefix (address, "sqlite://"), "sqlite:"));
  if (*self->path == '\0')
    g_set_error (error, PST_ERROR, PST_ERROR_USAGE,
                 _("The SQLite address names no file; write sqlite:PATH"));
  else
    self->connection = pst_sqlite_connection_open (self->path, cancellable, error);
  return self->connection != NULL ? PST_DATABASE (g_steal_pointer (&self)) : NULL;
}

const PstConnector pst_sqlite_connector = { .name = "sqlite",
                                            .accepts = accepts,
                                            .open_database = open_database };
