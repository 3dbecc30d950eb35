#include "config.h"

#include "core/pst-schema.h"

PstSchema *
pst_schema_new (void)
{
  return g_atomic_rc_box_new0 (PstSchema);
}

PstSchema *
pst_schema_ref (PstSchema *schema)
{
  return g_atomic_rc_box_acquire (schema);
}

static void
schema_clear (gpointer data)
{
  PstSchema *schema = data;

  for (guint i = 0; i < schema->n_fields; i++)
    {
      g_free (schema->fields[i].name);
      g_free (schema->fields[i].source_type);
    }
  g_free (schema->fields);
}

void
pst_schema_unref (PstSchema *schema)
{
  g_atomic_rc_box_release_full (schema, schema_clear);
}

PstSchema *
pst_schema_copy (const PstSchema *schema)
{
  PstSchema *copy = pst_schema_new ();

  for (guint i = 0; i < schema->n_fields; i++)
    {
      const PstField *from = &schema->fields[i];
      PstField *to = pst_schema_add (copy, from->name, from->type);

      to->is_nullable = from->is_nullable;
      to->source_type = g_strdup (from->source_type);
      to->max_length = from->max_length;
    }
  return copy;
}

PstField *
pst_schema_add (PstSchema *schema, const char *name, PstType type)
{
  guint n_fields = schema->n_fields++;

  /* The array doubles whenever its length reaches a power of two. */
  if ((n_fields & (n_fields - 1)) == 0)
    schema->fields = g_renew (PstField, schema->fields, MAX (1, 2 * n_fields));
  schema->fields[n_fields] = (PstField){ .name = g_strdup (name), .type = type, .is_nullable = TRUE };
  return &schema->fields[n_fields];
}
