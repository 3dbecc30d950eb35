#pragma once

#include "connect/pst-source.h"

G_BEGIN_DECLS

/* Which rows to read: exactly one of table and query is set. */
typedef struct
{
  const char *table; /* as the user typed it, perhaps with a schema or quotes */
  const char *query;
  /* The target keeps everything as text. A column whose type would refuse some
   * of its values, as a decimal refuses NaN, should then arrive as text. */
  gboolean target_is_text;
} PstSelection;

typedef struct
{
  char *name;       /* in a form that PstSelection takes */
  const char *kind; /* translated: table, view, ... */
  guint64 n_rows;   /* an estimate, or PST_UNKNOWN_SIZE */
} PstTableEntry;

PstTableEntry *pst_table_entry_new (const char *name, const char *kind, guint64 n_rows);
void pst_table_entry_free (PstTableEntry *entry);

#define PST_TYPE_DATABASE (pst_database_get_type ())
G_DECLARE_DERIVABLE_TYPE (PstDatabase, pst_database, PST, DATABASE, GObject)

/* Used by one thread at a time. */
struct _PstDatabaseClass
{
  GObjectClass parent_class;

  /* PstTableEntries, sorted by name. */
  GPtrArray *(*list_tables) (PstDatabase *database, GCancellable *cancellable, GError **error);
  /* The source may outlive @database and @selection. */
  PstSource *(*open_source) (PstDatabase *database, const PstSelection *selection, GCancellable *cancellable,
                             GError **error);
};

static inline GPtrArray *
pst_database_list_tables (PstDatabase *database, GCancellable *cancellable, GError **error)
{
  return PST_DATABASE_GET_CLASS (database)->list_tables (database, cancellable, error);
}

static inline PstSource *
pst_database_open_source (PstDatabase *database, const PstSelection *selection, GCancellable *cancellable,
                          GError **error)
{
  return PST_DATABASE_GET_CLASS (database)->open_source (database, selection, cancellable, error);
}

G_END_DECLS
