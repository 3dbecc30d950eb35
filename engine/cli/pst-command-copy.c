#include "config.h"

#include "cli/pst-cli.h"
#include "cli/pst-job.h"
#include "cli/pst-meter.h"
#include "connectors/pst-connectors.h"
#include "transfer/pst-copy.h"

#include <glib/gi18n.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct
{
  PstSourceFlags source;
  PstSourceFlags target; /* what differs from the source's */
  gboolean target_has_header;
  char *mode, *compression, *infinity;
  char *n_jobs, *memory, *file_size, *file_rows;
  char **types;
  gboolean keeps_text, prints_json, is_quiet;
} Flags;

typedef struct
{
  PstCopyOptions options;
  PstProgress progress;

  GMutex terminal_mutex; /* guards the rest */
  PstMeter meter;
  GPtrArray *notices;
} Command;

static void
flags_clear (Flags *flags)
{
  pst_source_flags_clear (&flags->source);
  pst_source_flags_clear (&flags->target);
  g_free (flags->mode);
  g_free (flags->compression);
  g_free (flags->infinity);
  g_free (flags->n_jobs);
  g_free (flags->memory);
  g_free (flags->file_size);
  g_free (flags->file_rows);
  g_strfreev (flags->types);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Flags, flags_clear)

static GOptionContext *
new_context (Flags *flags)
{
  /* clang-format off */
  const GOptionEntry entries[] = {
    { "mode", 'm', 0, G_OPTION_ARG_STRING, &flags->mode,
      N_("create (default), replace, or append to a folder"), N_("MODE") },
    { "target-format", 0, 0, G_OPTION_ARG_STRING, &flags->target.format,
      N_("csv or parquet; a folder gets parquet, a pipe csv"), N_("FORMAT") },
    { "compression", 'c', 0, G_OPTION_ARG_STRING, &flags->compression,
      N_("snappy (Parquet's default), lz4, zstd, gzip or none"), N_("NAME") },
    { "file-size", 0, 0, G_OPTION_ARG_STRING, &flags->file_size,
      N_("In a folder, the largest file (default 1GB)"), N_("SIZE") },
    { "file-rows", 0, 0, G_OPTION_ARG_STRING, &flags->file_rows,
      N_("In a folder, the rows in each file"), N_("N") },
    { "type", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->types,
      N_("Give a column this type; may be repeated"), N_("COLUMN=TYPE") },
    { "all-text", 0, 0, G_OPTION_ARG_NONE, &flags->keeps_text, N_("Infer no types from CSV"), NULL },
    { "infinity", 0, 0, G_OPTION_ARG_STRING, &flags->infinity,
      N_("For infinite dates: refuse (default), null or clamp"), N_("ACTION") },
    { "jobs", 'j', 0, G_OPTION_ARG_STRING, &flags->n_jobs,
      N_("Workers (default: one per processor)"), N_("N") },
    { "memory", 0, 0, G_OPTION_ARG_STRING, &flags->memory,
      N_("Memory budget (default 256MiB at two workers)"), N_("SIZE") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &flags->prints_json, N_("Print the result as a JSON object"), NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &flags->is_quiet, N_("Print no progress and no summary"), NULL },
    { NULL },
  };
  const GOptionEntry target_entries[] = {
    { "target-separator", 0, 0, G_OPTION_ARG_FILENAME, &flags->target.separator,
      N_("Between fields"), N_("CHAR") },
    { "target-quote", 0, 0, G_OPTION_ARG_FILENAME, &flags->target.quote, N_("Around values"), N_("CHAR") },
    { "target-escape", 0, 0, G_OPTION_ARG_FILENAME, &flags->target.escape,
      N_("Before a quote in a value"), N_("CHAR") },
    { "target-header", 0, 0, G_OPTION_ARG_NONE, &flags->target_has_header, N_("Write the names"), NULL },
    { "target-no-header", 0, 0, G_OPTION_ARG_NONE, &flags->target.has_no_header,
      N_("Leave the names out"), NULL },
    { "target-null", 0, 0, G_OPTION_ARG_FILENAME, &flags->target.null_text, N_("Text for NULL"), N_("TEXT") },
    { "target-encoding", 0, 0, G_OPTION_ARG_STRING, &flags->target.encoding,
      N_("The character set"), N_("NAME") },
    { NULL },
  };
  /* clang-format on */
  GOptionContext *context = pst_cli_new_context (
      _("SOURCE TARGET"),
         _("Copy a table, a query's result or files to Parquet or CSV. Every value arrives\n"
        "unchanged, or the copy fails and leaves the target as it was.\n"
        "A target that ends in / is a folder of files."),
            _("Examples:\n"
        "  penstock copy orders.csv orders.parquet\n"
        "  penstock copy postgresql://localhost/shop az://lake/orders/ --table orders\n"
        "  penstock copy sqlite:shop.db - --query 'SELECT * FROM orders WHERE total > 100'\n"));
  GOptionGroup *target_group = g_option_group_new (
      "target", _("CSV options apply to both ends. For a target that differs:"),
                   _("Show the options for a CSV target that differs from the source"), NULL, NULL);

  pst_source_flags_add (&flags->source, context);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  g_option_group_add_entries (target_group, target_entries);
  g_option_group_set_translation_domain (target_group, GETTEXT_PACKAGE);
  g_option_context_add_group (context, target_group);
  return context;
}

static gboolean
parse_choice (const char *text, const char *option, const char *const *names, guint *choice, GError **error)
{
  g_autofree char *listed = g_strjoinv (", ", (char **) names);

  for (*choice = 0; text != NULL && !g_str_equal (text, names[*choice]);)
    if (names[++*choice] == NULL)
      return pst_fail (error, PST_ERROR_USAGE, _("%s takes one of %s, not \"%s\""), option, listed, text);
  return TRUE;
}

static gboolean
parse_count (const char *text, const char *option, guint64 maximum, guint64 *count, GError **error)
{
  return text == NULL || g_ascii_string_to_unsigned (text, 10, 1, maximum, count, NULL) ||
         pst_fail (error, PST_ERROR_USAGE,
                   _("%s takes a number from 1 to %zu, not \"%s\""), option, (gsize) maximum, text);
}

/* KB, MB and so on count in thousands; KiB and a bare K in 1,024s, as for dd. */
static gboolean
parse_size (const char *text, const char *option, guint64 minimum, guint64 *size_bytes, GError **error)
{
  static const char prefixes[] = "kmgt";
  g_autofree char *least = g_format_size_full (minimum, G_FORMAT_SIZE_IEC_UNITS);
  const char *prefix;
  char *unit;
  double size;

  if (text == NULL)
    return TRUE;
  if (!g_regex_match_simple ("^\\d{1,15}(\\.\\d+)? ?([kmgt](i?b)?|b)?$", text, G_REGEX_CASELESS, 0))
    return pst_fail (error, PST_ERROR_USAGE,
                     _("%s takes a size such as 500MB or 2GiB, not \"%s\""), option, text);

  size = g_ascii_strtod (text, &unit);
  unit += *unit == ' ';
  prefix = *unit != '\0' ? strchr (prefixes, g_ascii_tolower (*unit)) : NULL;
  for (; prefix != NULL && prefix >= prefixes; prefix = prefix > prefixes ? prefix - 1 : NULL)
    size *= g_ascii_tolower (unit[1]) == 'b' ? 1000 : 1024;
  *size_bytes = (guint64) MIN (size, 0x1p60);
  return *size_bytes >= minimum ||
         pst_fail (error, PST_ERROR_USAGE, _("%s has to be at least %s"), option, least);
}

static PstEndpoint
make_target (const Flags *flags, const char *address)
{
  PstEndpoint shared = pst_source_flags_get_endpoint (&flags->source, NULL);
  PstEndpoint target = pst_source_flags_get_endpoint (&flags->target, address);

  target.compression = flags->compression;
  target.separator = target.separator != NULL ? target.separator : shared.separator;
  target.quote = target.quote != NULL ? target.quote : shared.quote;
  target.escape = target.escape != NULL ? target.escape : shared.escape;
  target.null_text = target.null_text != NULL ? target.null_text : shared.null_text;
  target.encoding = target.encoding != NULL ? target.encoding : shared.encoding;
  if (target.header == PST_HEADER_DEFAULT)
    target.header = flags->target_has_header ? PST_HEADER_PRESENT : shared.header;
  return target;
}

static gboolean
make_options (const Flags *flags, char **addresses, PstCopyOptions *options, GError **error)
{
  static const char *const modes[] = { "create", "append", "replace", NULL };
  static const char *const infinities[] = { "refuse", "null", "clamp", NULL };
  guint64 n_jobs = 0;
  guint64 memory_bytes = 0;

  *options = (PstCopyOptions){
    .connectors = pst_connectors,
    .source = pst_source_flags_get_endpoint (&flags->source, addresses[0]),
    .target = make_target (flags, addresses[1]),
    .mapping = { .types = flags->types, .keeps_text = flags->keeps_text },
  };
  if (flags->prints_json && g_str_equal (addresses[1], "-"))
    return pst_fail (error, PST_ERROR_USAGE, _("--json and the rows cannot both go to standard output"));
  if (!parse_choice (flags->mode, "--mode", modes, &options->mode, error) ||
      !parse_choice (flags->infinity, "--infinity", infinities, &options->mapping.infinity, error) ||
      !parse_count (flags->n_jobs, "--jobs", PST_MAX_JOBS, &n_jobs, error) ||
      !parse_count (flags->file_rows, "--file-rows", G_MAXINT64, &options->file_rows, error) ||
      !parse_size (flags->memory, "--memory", PST_MIN_MEMORY_BYTES, &memory_bytes, error) ||
      !parse_size (flags->file_size, "--file-size", PST_KIB, &options->file_bytes, error))
    return FALSE;
  options->n_jobs = n_jobs;
  options->memory_bytes = memory_bytes;
  return TRUE;
}

static gboolean
run_copy (gpointer data, GCancellable *cancellable, GError **error)
{
  Command *command = data;
  gboolean succeeded = pst_copy (&command->options, &command->progress, cancellable, error);

  g_mutex_lock (&command->terminal_mutex);
  g_printerr ("%s", pst_meter_erase (&command->meter));
  command->meter.is_terminal &= g_error_matches (*error, PST_ERROR, PST_ERROR_PASSWORD_NEEDED);
  g_mutex_unlock (&command->terminal_mutex);
  return succeeded;
}

static void
show_progress (gpointer data)
{
  Command *command = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&command->terminal_mutex);
  struct winsize size = { 0 };
  g_autofree char *text = NULL;

  ioctl (STDERR_FILENO, TIOCGWINSZ, &size);
  text = pst_meter_update (&command->meter, g_get_monotonic_time (), size.ws_col > 0 ? size.ws_col : 80);
  if (text != NULL)
    g_printerr ("%s", text);
}

static void
show_notice (const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
  Command *command = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&command->terminal_mutex);

  g_printerr ("%spenstock: %s\n", pst_meter_erase (&command->meter), message);
  g_ptr_array_add (command->notices, g_strdup (message));
}

static void
print_json (const Command *command, const GError *error)
{
  const PstProgress *progress = &command->progress;
  g_autoptr (JsonBuilder) json = json_builder_new ();
  gboolean is_cancelled = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  gboolean is_published = error == NULL;

  json_builder_begin_object (json);
  pst_json_add_string (json, "status", is_published ? "Succeeded" : is_cancelled ? "Cancelled" : "Failed");
  pst_json_add_count (json, "rowsRead", progress->rows_read);
  pst_json_add_count (json, "rowsCopied", is_published ? progress->rows_written : 0);
  pst_json_add_count (json, "rowsSkipped", 0);
  pst_json_add_count (json, "rowsResumed", 0);
  pst_json_add_count (json, "valuesChanged", is_published ? progress->values_changed : 0);
  pst_json_add_count (json, "bytesWritten", is_published ? progress->bytes_written : 0);
  pst_json_add_count (json, "filesWritten", is_published ? progress->files_written : 0);
  pst_json_add_count (json, "milliseconds", (g_get_monotonic_time () - command->meter.start_us) / 1000);
  json_builder_begin_array (json_builder_set_member_name (json, "notices"));
  for (guint i = 0; i < command->notices->len; i++)
    json_builder_add_string_value (json, command->notices->pdata[i]);
  json_builder_end_array (json);
  if (error != NULL)
    {
      g_autofree char *message = g_utf8_make_valid (error->message, -1);

      pst_json_add_string (json, "error", message);
    }
  pst_cli_print_json (json);
}

static void
execute (Command *command, const Flags *flags, GError **error)
{
  gboolean writes_stream = g_str_equal (command->options.target.address, "-");
  guint handler = g_log_set_handler (G_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, show_notice, command);
  /* A bar would get between the rows. */
  gboolean shows_progress = !flags->is_quiet && !(writes_stream && isatty (STDOUT_FILENO));
  PstJob job = { run_copy, shows_progress ? show_progress : NULL, command, &command->options.source,
                 writes_stream };

  if (pst_job_run (&job, error) && !flags->is_quiet && !flags->prints_json)
    {
      g_autofree char *summary = pst_meter_summarize (&command->meter, g_get_monotonic_time ());

      if (writes_stream || g_str_has_prefix (command->options.target.address, "/dev/"))
        g_printerr ("%s\n", summary);
      else
        g_print ("%s\n", summary);
    }
  g_log_remove_handler (G_LOG_DOMAIN, handler);
}

int
pst_command_copy (char ***arguments)
{
  g_auto (Flags) flags = { { NULL } };
  g_autoptr (GOptionContext) context = new_context (&flags);
  g_autoptr (GPtrArray) notices = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;
  Command command = { .notices = notices };

  if (!pst_cli_parse (context, arguments, 2, &error) ||
      !make_options (&flags, *arguments + 1, &command.options, &error))
    return pst_cli_report (error);

  g_mutex_init (&command.terminal_mutex);
  pst_meter_init (&command.meter, &command.progress,
                  isatty (STDERR_FILENO) && g_strcmp0 (g_getenv ("TERM"), "dumb") != 0,
                  g_get_monotonic_time ());
  execute (&command, &flags, &error);
  g_mutex_clear (&command.terminal_mutex);

  if (flags.prints_json)
    print_json (&command, error);
  return error != NULL ? pst_cli_report (error) : EXIT_SUCCESS;
}
