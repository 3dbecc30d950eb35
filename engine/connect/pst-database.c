#include "config.h"

#include "connect/pst-database.h"

G_DEFINE_ABSTRACT_TYPE (PstDatabase, pst_database, G_TYPE_OBJECT)

static void
pst_database_class_init (PstDatabaseClass *klass)
{
}

static void
pst_database_init (PstDatabase *self)
{
}

PstTableEntry *
pst_table_entry_new (const char *name, const char *kind, guint64 n_rows)
{
  PstTableEntry *entry = g_new (PstTableEntry, 1);

  *entry = (PstTableEntry){ .name = g_strdup (name), .kind = kind, .n_rows = n_rows };
  return entry;
}

void
pst_table_entry_free (PstTableEntry *entry)
{
  g_free (entry->name);
  g_free (entry);
}

PstResult *
pst_result_new (void)
{
  PstResult *result = g_new (PstResult, 1);

  *result = (PstResult){ g_ptr_array_new_with_free_func (g_free), g_ptr_array_new_with_free_func (g_free) };
  return result;
}

void
pst_result_free (PstResult *result)
{
  g_ptr_array_unref (result->names);
  g_ptr_array_unref (result->cells);
  g_free (result);
}

GStrv
pst_result_get_group (const PstResult *result, guint first_row, guint column)
{
  g_autoptr (GStrvBuilder) cells = g_strv_builder_new ();
  const char *group = pst_result_get (result, first_row, 0);

  for (guint row = first_row;
       row < pst_result_get_n_rows (result) && g_str_equal (pst_result_get (result, row, 0), group); row++)
    g_strv_builder_add (cells, pst_result_get (result, row, column));
  return g_strv_builder_end (cells);
}

void
pst_table_add_keys (PstTable *table, const PstResult *result)
{
  for (guint row = 0; row < pst_result_get_n_rows (result);)
    {
      GStrv key = pst_result_get_group (result, row, 1);

      g_ptr_array_add (table->keys, key);
      row += g_strv_length (key);
    }
}
