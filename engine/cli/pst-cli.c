#include "config.h"

#include "cli/pst-cli.h"

#include <glib/gi18n.h>
#include <stdio.h>

GOptionContext *
pst_cli_new_context (const char *parameters, const char *summary, const char *examples)
{
  GOptionContext *context = g_option_context_new (parameters);
  g_autofree char *description = g_strconcat (
      _("Addresses:\n"
        "  orders.parquet  orders.csv.gz  exports/  'exports/*.csv'   a file, folder or glob\n"
        "  -                                                          standard input or output\n"
        "  postgresql://USER@HOST/DATABASE\n"
        "  sqlite:PATH\n"
        "  'https://ACCOUNT.blob.core.windows.net/CONTAINER/PATH?SAS'\n"
        "  abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH\n"
        "  az://CONTAINER/PATH                                        with AZURE_STORAGE_* variables\n"),
         "\n", examples, NULL);

  g_option_context_set_summary (context, summary);
  g_option_context_set_description (context, description);
  return context;
}

void
pst_source_flags_add (PstSourceFlags *flags, GOptionContext *context)
{
  /* clang-format off */
  const GOptionEntry entries[] = {
    { "table", 't', 0, G_OPTION_ARG_FILENAME, &flags->table, N_("Read this table or view"), N_("NAME") },
    { "query", 0, 0, G_OPTION_ARG_FILENAME, &flags->query, N_("Read the result of this query"), N_("SQL") },
    { "source-format", 0, 0, G_OPTION_ARG_STRING, &flags->format,
      N_("csv, parquet or binary, if the name does not tell"), N_("FORMAT") },
    { "separator", 0, 0, G_OPTION_ARG_FILENAME, &flags->separator,
      N_("CSV: between fields (default ,); tab for a tab"), N_("CHAR") },
    { "quote", 0, 0, G_OPTION_ARG_FILENAME, &flags->quote,
      N_("CSV: around values (default \"), or none"), N_("CHAR") },
    { "escape", 0, 0, G_OPTION_ARG_FILENAME, &flags->escape,
      N_("CSV: before a quote in a value (default: the quote)"), N_("CHAR") },
    { "no-header", 0, 0, G_OPTION_ARG_NONE, &flags->has_no_header,
      N_("CSV: the first line is a row, not the names"), NULL },
    { "null", 0, 0, G_OPTION_ARG_FILENAME, &flags->null_text,
      N_("CSV: unquoted text that means NULL (default: nothing)"), N_("TEXT") },
    { "encoding", 0, 0, G_OPTION_ARG_STRING, &flags->encoding,
      N_("CSV: the character set (default UTF-8)"), N_("NAME") },
    { "skip-lines", 0, 0, G_OPTION_ARG_STRING, &flags->skipped_lines,
      N_("CSV: lines above the header to pass over"), N_("N") },
    { NULL },
  };
  /* clang-format on */

  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
}

PstEndpoint
pst_source_flags_get_endpoint (const PstSourceFlags *flags, const char *address)
{
  return (PstEndpoint){
    .address = address,
    .table = flags->table,
    .query = flags->query,
    .format = flags->format,
    .separator = flags->separator,
    .quote = flags->quote,
    .escape = flags->escape,
    .null_text = flags->null_text,
    .encoding = flags->encoding,
    .skipped_lines = flags->skipped_lines,
    .header = flags->has_no_header ? PST_HEADER_ABSENT : PST_HEADER_DEFAULT,
  };
}

void
pst_source_flags_clear (PstSourceFlags *flags)
{
  g_free (flags->table);
  g_free (flags->query);
  g_free (flags->format);
  g_free (flags->separator);
  g_free (flags->quote);
  g_free (flags->escape);
  g_free (flags->null_text);
  g_free (flags->encoding);
  g_free (flags->skipped_lines);
}

gboolean
pst_cli_parse (GOptionContext *context, char ***arguments, guint n_operands, GError **error)
{
  g_autoptr (GError) failure = NULL;
  guint n_found;

  if (!g_option_context_parse_strv (context, arguments, &failure))
    return pst_fail (error, PST_ERROR_USAGE, _("%s; see \"%s --help\""), failure->message, g_get_prgname ());

  /* GLib leaves the -- in place if an operand starts with a dash. */
  for (char **argument = *arguments; *argument != NULL; argument++)
    if (g_str_equal (*argument, "--"))
      {
        g_free (*argument);
        memmove (argument, argument + 1, (g_strv_length (argument + 1) + 1) * sizeof *argument);
        break;
      }

  n_found = g_strv_length (*arguments) - 1;
  if (n_found < n_operands)
    return pst_fail (error, PST_ERROR_USAGE,
                     _("An address is missing; see \"%s --help\""), g_get_prgname ());
  return n_found == n_operands ||
         pst_fail (
             error, PST_ERROR_USAGE,
             _("There are too many addresses; put a glob in quotes, so that the shell leaves it alone"));
}

int
pst_cli_report (const GError *error)
{
  g_printerr ("penstock: %s\n", error->message);
  return g_error_matches (error, PST_ERROR, PST_ERROR_USAGE) ? PST_EXIT_USAGE : PST_EXIT_FAILED;
}

void
pst_cli_print_json (JsonBuilder *builder)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json_builder_end_object (builder));
  g_autofree char *text = json_to_string (root, FALSE);

  /* JSON is UTF-8 whatever the locale, which g_print() would convert it to. */
  puts (text);
}
