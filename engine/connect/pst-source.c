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

char *
pst_source_describe_place (PstSource *source, guint unit, const PstPlace *place, guint64 n_rows,
                           guint64 n_lines)
{
  GString *text = g_string_new (NULL);
  g_autofree char *name = pst_source_describe_unit (source, unit);

  g_string_append (text, name);
  if (place->line != 0)
    g_string_append_printf (text, _(", line %zu"), (gsize) (n_lines + place->line));
  else if (place->row != PST_NOWHERE)
    g_string_append_printf (text, _(", row %zu"), (gsize) (n_rows + place->row + 1));
  if (place->column != PST_NOWHERE)
    g_string_append_printf (text, _(", column \"%s\""),
                            pst_source_get_info (source)->schema->fields[place->column].name);
  return g_string_free (text, FALSE);
}

void
pst_error_add_place (GError **error, PstSource *source, guint unit, guint64 n_rows, guint64 n_lines)
{
  const PstPlace *place = error != NULL ? pst_error_get_place (*error) : NULL;
  g_autofree char *prefix =
      place != NULL ? pst_source_describe_place (source, unit, place, n_rows, n_lines) : NULL;

  /* Stores name the file themselves. */
  if (prefix != NULL && strstr ((*error)->message, prefix) == NULL)
    g_prefix_error (error, "%s: ", prefix);
}
