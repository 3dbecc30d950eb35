#include "config.h"

#include "connect/pst-table.h"

static void
reference_free (gpointer data)
{
  PstReference *reference = data;

  g_free (reference->sql_name);
  g_strfreev (reference->columns);
  g_strfreev (reference->referenced_columns);
  g_free (reference);
}

PstTable *
pst_table_new (const char *name, const char *sql_prefix, const char *quoted_name)
{
  PstTable *table = g_new (PstTable, 1);

  *table = (PstTable){
    .name = g_strdup (name),
    .sql_prefix = g_strdup (sql_prefix),
    .sql_name = g_strconcat (sql_prefix, quoted_name, NULL),
    .schema = pst_schema_new (),
    .column_flags = g_array_new (FALSE, FALSE, sizeof (PstColumnFlags)),
    .keys = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev),
    .references = g_ptr_array_new_with_free_func (reference_free),
    .is_transactional = TRUE,
  };
  return table;
}

void
pst_table_free (PstTable *table)
{
  g_free (table->name);
  g_free (table->sql_prefix);
  g_free (table->sql_name);
  pst_schema_unref (table->schema);
  g_array_unref (table->column_flags);
  g_ptr_array_unref (table->keys);
  g_ptr_array_unref (table->references);
  g_free (table);
}

void
pst_table_add_reference (PstTable *table, const char *sql_name, char **columns, char **referenced_columns)
{
  PstReference *reference = g_new (PstReference, 1);

  *reference = (PstReference){ g_strdup (sql_name), columns, referenced_columns };
  g_ptr_array_add (table->references, reference);
}
