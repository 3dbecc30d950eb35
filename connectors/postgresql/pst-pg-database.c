#include "config.h"

#include "connectors/postgresql/pst-pg-database.h"

#include "connect/pst-sql.h"
#include "connectors/postgresql/pst-pg-source.h"

struct _PstPgDatabase
{
  PstDatabase parent_instance;

  PstPgAddress *address;
  PstPgConnection *connection; /* NULL after a source has taken it */
};

G_DEFINE_FINAL_TYPE (PstPgDatabase, pst_pg_database, PST_TYPE_DATABASE)

static gboolean
ensure_connection (PstPgDatabase *self, GCancellable *cancellable, GError **error)
{
  if (self->connection == NULL)
    self->connection = pst_pg_connection_open (self->address, cancellable, error);
  return self->connection != NULL;
}

static GPtrArray *
pst_pg_database_list_tables (PstDatabase *database, GCancellable *cancellable, GError **error)
{
  PstPgDatabase *self = PST_PG_DATABASE (database);

  if (!ensure_connection (self, cancellable, error))
    return NULL;
  return pst_pg_catalog_list_tables (self->connection, cancellable, error);
}

static PstSource *
pst_pg_database_open_source (PstDatabase *database, const PstSelection *selection, GCancellable *cancellable,
                             GError **error)
{
  PstPgDatabase *self = PST_PG_DATABASE (database);
  g_autoptr (PstPgRelation) relation = NULL;

  if (!ensure_connection (self, cancellable, error))
    return NULL;
  if (selection->table != NULL)
    {
      if (!pst_pg_catalog_find_relation (self->connection, selection->table, &relation, cancellable, error))
        return NULL;
      if (relation == NULL)
        {
          pst_sql_report_missing_table (database, selection->table, cancellable, error);
          return NULL;
        }
    }
  return pst_pg_source_new (self->address, g_steal_pointer (&self->connection), selection, relation,
                            cancellable, error);
}

static void
pst_pg_database_finalize (GObject *object)
{
  PstPgDatabase *self = PST_PG_DATABASE (object);

  g_clear_pointer (&self->connection, pst_pg_connection_close);
  g_clear_pointer (&self->address, pst_pg_address_unref);
  G_OBJECT_CLASS (pst_pg_database_parent_class)->finalize (object);
}

static void
pst_pg_database_class_init (PstPgDatabaseClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = pst_pg_database_finalize;
  PST_DATABASE_CLASS (klass)->list_tables = pst_pg_database_list_tables;
  PST_DATABASE_CLASS (klass)->open_source = pst_pg_database_open_source;
}

static void
pst_pg_database_init (PstPgDatabase *self)
{
}

static gboolean
accepts (const char *address)
{
  return g_str_has_prefix (address, "postgresql://") || g_str_has_prefix (address, "postgres://");
}

static PstDatabase *
open_database (const char *address, const PstConnectOptions *options, GCancellable *cancellable,
               GError **error)
{
  g_autoptr (PstPgDatabase) self = g_object_new (PST_TYPE_PG_DATABASE, NULL);

  self->address = pst_pg_address_new (address, options->password, error);
  if (self->address == NULL || !ensure_connection (self, cancellable, error))
    return NULL;
  return PST_DATABASE (g_steal_pointer (&self));
}

const PstConnector pst_pg_connector = { .name = "postgresql",
                                        .accepts = accepts,
                                        .open_database = open_database };
