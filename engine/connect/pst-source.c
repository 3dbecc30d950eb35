#include "config.h"

#include "connect/pst-source.h"

#include <glib/gi18n-lib.h>

G_DEFINE_ABSTRACT_TYPE (PstSource, pst_source, G_TYPE_OBJECT)

static void
pst_source_class_init (PstSourceClass *klass)
{
}

static void
pst_source_init (PstSource *self)
{
}

void
pst_error_add_place (GError **error, PstSource *source, guint unit, guint64 n_rows, guint64 n_lines)
{
  const PstPlace *place = error != NULL ? pst_error_get_place (*error) : NULL;
  g_autofree char *name = NULL;
  g_autoptr (GString) prefix = NULL;

  if (place == NULL)
    return;

  name = pst_source_describe_unit (source, unit);
  prefix = g_string_new (name);
  if (place->line != 0)
    g_string_append_printf (prefix, _(", line %zu"), (gsize) (n_lines + place->line));
  else if (place->row != PST_NOWHERE)
    g_string_append_printf (prefix, _(", row %zu"), (gsize) (n_rows + place->row + 1));
  if (place->column != PST_NOWHERE)
    g_string_append_printf (prefix, _(", column \"%s\""),
                                       pst_source_get_info (source)->schema->fields[place->column].name);
  /* Stores name the file themselves. */
  if (!g_str_equal (prefix->str, name) || strstr ((*error)->message, name) == NULL)
    g_prefix_error (error, "%s: ", prefix->str);
}
