#include "config.h"

#include "cli/pst-cli.h"
#include "cli/pst-job.h"
#include "connectors/pst-connectors.h"
#include "transfer/pst-preview.h"

#include <glib/gi18n.h>

#define MAX_CELL_WIDTH 40
#define MAX_ROWS 100000

typedef struct
{
  PstEndpoint endpoint;
  gint max_rows;
  PstPreview *preview;
} Command;

static gboolean
run_preview (gpointer data, GCancellable *cancellable, GError **error)
{
  Command *command = data;

  command->preview =
      pst_preview_new (pst_connectors, &command->endpoint, command->max_rows, cancellable, error);
  return command->preview != NULL;
}

static guint
get_character_width (gunichar character)
{
  return g_unichar_iszerowidth (character) ? 0 : 1 + g_unichar_iswide (character);
}

static guint
get_width (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += get_character_width (g_utf8_get_char (text));
  return width;
}

/* Data must not be able to move the cursor or recolour the terminal. */
static char *
make_cell (const char *text, gsize length, guint max_width)
{
  g_autofree char *valid =
      g_utf8_make_valid (text != NULL ? text : "", (gssize) MIN (length, 16 * (gsize) max_width));
  GString *cell = g_string_new (NULL);
  const char *at = valid;

  for (guint width = 0; *at != '\0' && width < max_width; at = g_utf8_next_char (at))
    {
      gunichar character = g_utf8_get_char (at);

      if (g_unichar_iscntrl (character))
        character = character < ' ' ? 0x2400 + character : 0xFFFD;
      g_string_append_unichar (cell, character);
      width += get_character_width (character);
    }
  return g_string_free (g_string_append (cell, *at != '\0' ? "…" : ""), FALSE);
}

static void
add_text (GPtrArray *cells, const char *text)
{
  g_ptr_array_add (cells, make_cell (text, strlen (text), G_MAXUINT16));
}

/* Prints the cells, of which the first @n_columns are headings, and empties the array. */
static void
print_table (GPtrArray *cells, guint n_columns)
{
  g_autofree guint *widths = g_new0 (guint, n_columns);

  for (guint column = 0; column < n_columns; column++)
    for (guint i = column; i < cells->len; i += n_columns)
      widths[column] = MAX (widths[column], get_width (cells->pdata[i]));

  for (guint first = 0; first < cells->len; first += n_columns)
    {
      g_autoptr (GString) line = g_string_new (NULL);

      for (guint i = 0; i < n_columns; i++)
        g_string_append_printf (line, "%s%*s", (char *) cells->pdata[first + i],
                                (int) (widths[i] - get_width (cells->pdata[first + i]) + 2), "");
      g_print ("%s\n", g_strchomp (line->str));
    }
  g_ptr_array_set_size (cells, 0);
}

static void
print_tables (const PstPreview *preview, GPtrArray *cells)
{
  add_text (cells, _("TABLE"));
  add_text (cells, _("KIND"));
  add_text (cells, _("ROWS (ESTIMATE)"));
  for (guint i = 0; i < preview->tables->len; i++)
    {
      const PstTableEntry *table = preview->tables->pdata[i];

      add_text (cells, table->name);
      add_text (cells, table->kind);
      g_ptr_array_add (cells, table->n_rows != PST_UNKNOWN_SIZE
                                  ? g_strdup_printf ("%'zu", (gsize) table->n_rows)
                                  : g_strdup (""));
    }
  print_table (cells, 3);
}

static void
print_rows (const PstPreview *preview, GPtrArray *cells)
{
  const PstSchema *schema = preview->schema;

  add_text (cells, _("COLUMN"));
  add_text (cells, _("TYPE"));
  add_text (cells, "");
  add_text (cells, "");
  for (guint i = 0; i < schema->n_fields; i++)
    {
      const PstField *field = &schema->fields[i];
      g_autofree char *origin =
          field->source_type != NULL ? g_strdup_printf (_("from %s"), field->source_type) : g_strdup ("");

      add_text (cells, field->name);
      g_ptr_array_add (cells, pst_type_to_string (field->type));
      add_text (cells, field->is_nullable ? "" : "NOT NULL");
      add_text (cells, origin);
    }
  print_table (cells, 4);
  if (preview->cells->len == 0)
    return;

  g_print ("\n");
  for (guint i = 0; i < schema->n_fields; i++)
    add_text (cells, schema->fields[i].name);
  for (guint i = 0; i < preview->cells->len; i++)
    {
      GBytes *value = preview->cells->pdata[i];

      g_ptr_array_add (cells, value != NULL ? make_cell (g_bytes_get_data (value, NULL),
                                                         g_bytes_get_size (value), MAX_CELL_WIDTH)
                                            : g_strdup ("NULL"));
    }
  print_table (cells, schema->n_fields);
}

static void
add_tables_to_json (const PstPreview *preview, JsonBuilder *json)
{
  json_builder_begin_array (json_builder_set_member_name (json, "tables"));
  for (guint i = 0; i < preview->tables->len; i++)
    {
      const PstTableEntry *table = preview->tables->pdata[i];

      json_builder_begin_object (json);
      pst_json_add_string (json, "name", table->name);
      pst_json_add_string (json, "kind", table->kind);
      pst_json_add_count (json, "estimatedRows", table->n_rows);
      json_builder_end_object (json);
    }
  json_builder_end_array (json);
}

static void
add_rows_to_json (const PstPreview *preview, JsonBuilder *json)
{
  const PstSchema *schema = preview->schema;

  json_builder_begin_array (json_builder_set_member_name (json, "columns"));
  for (guint i = 0; i < schema->n_fields; i++)
    {
      g_autofree char *type = pst_type_to_string (schema->fields[i].type);

      json_builder_begin_object (json);
      pst_json_add_string (json, "name", schema->fields[i].name);
      pst_json_add_string (json, "type", type);
      pst_json_add_string (json, "sourceType", schema->fields[i].source_type);
      json_builder_add_boolean_value (json_builder_set_member_name (json, "nullable"),
                                      schema->fields[i].is_nullable);
      json_builder_end_object (json);
    }
  json_builder_end_array (json);

  pst_json_add_count (json, "estimatedRows", preview->n_rows);
  json_builder_begin_array (json_builder_set_member_name (json, "rows"));
  for (guint first = 0; first < preview->cells->len; first += schema->n_fields)
    {
      json_builder_begin_array (json);
      for (guint i = 0; i < schema->n_fields; i++)
        {
          GBytes *value = preview->cells->pdata[first + i];
          gsize length = value != NULL ? g_bytes_get_size (value) : 0;
          g_autofree char *text =
              g_utf8_make_valid (length > 0 ? g_bytes_get_data (value, NULL) : "", (gssize) length);

          json_builder_add_string_value (json, value != NULL ? text : NULL);
        }
      json_builder_end_array (json);
    }
  json_builder_end_array (json);
}

static void
print_preview (const PstPreview *preview, gboolean prints_json)
{
  g_autoptr (GPtrArray) cells = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (JsonBuilder) json = NULL;

  if (!prints_json)
    {
      (preview->tables != NULL ? print_tables : print_rows) (preview, cells);
      return;
    }
  json = json_builder_begin_object (json_builder_new ());
  (preview->tables != NULL ? add_tables_to_json : add_rows_to_json) (preview, json);
  pst_cli_print_json (json);
}

int
pst_command_show (char ***arguments)
{
  g_auto (PstSourceFlags) flags = { NULL };
  g_autoptr (GError) error = NULL;
  Command command = { .max_rows = 10 };
  gboolean prints_json = FALSE;
  /* clang-format off */
  const GOptionEntry entries[] = {
    { "rows", 'n', 0, G_OPTION_ARG_INT, &command.max_rows,
      N_("How many rows to show (default 10)"), N_("N") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &prints_json, N_("Print a JSON object"), NULL },
    { NULL },
  };
  /* clang-format on */
  g_autoptr (GOptionContext) context = pst_cli_new_context (
      _("SOURCE"), _("List a database's tables, or show the columns and first rows of a table or file."),
                       _("Examples:\n"
                             "  penstock show postgresql://localhost/shop\n"
                             "  penstock show postgresql://localhost/shop --table orders\n"
                             "  penstock show orders.parquet\n"));

  pst_source_flags_add (&flags, context);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (pst_cli_parse (context, arguments, 1, &error) && (command.max_rows < 0 || command.max_rows > MAX_ROWS))
    g_set_error (&error, PST_ERROR, PST_ERROR_USAGE, _("--rows takes a number from 0 to %u"), MAX_ROWS);
  if (error != NULL)
    return pst_cli_report (error);

  command.endpoint = pst_source_flags_get_endpoint (&flags, (*arguments)[1]);
  if (!pst_job_run (&(PstJob){ run_preview, NULL, &command, &command.endpoint, TRUE }, &error))
    return pst_cli_report (error);
  print_preview (command.preview, prints_json);
  pst_preview_free (command.preview);
  return EXIT_SUCCESS;
}
