#include "config.h"

#include "cli/pst-copy-output.h"

#include "cli/pst-cli.h"
#include "cli/pst-grid.h"

#include <glib/gi18n.h>

static void
add_strings (JsonBuilder *json, const char *name, const GPtrArray *strings)
{
  json_builder_begin_array (json_builder_set_member_name (json, name));
  for (guint i = 0; i < strings->len; i++)
    json_builder_add_string_value (json, strings->pdata[i]);
  json_builder_end_array (json);
}

static void
add_dry_run (JsonBuilder *json, const PstReport *report)
{
  pst_json_add_count (json, "estimatedRows", report->expected_rows);
  pst_json_add_count (json, "estimatedBytes", report->expected_bytes);
  pst_json_add_string (json, "route", report->route);
  if (report->increment != NULL)
    pst_json_add_string (json, "watermark", report->increment);
  json_builder_begin_array (json_builder_set_member_name (json, "columns"));
  for (guint i = 0; i < report->columns->len; i++)
    {
      const PstColumnReport *column = &g_array_index (report->columns, PstColumnReport, i);

      json_builder_begin_object (json);
      pst_json_add_string (json, "source", column->source_name);
      pst_json_add_string (json, "sourceType", column->source_type);
      pst_json_add_string (json, "target", column->target_name);
      pst_json_add_string (json, "targetType", column->target_type);
      add_strings (json, "risks", column->risks);
      json_builder_end_object (json);
    }
  json_builder_end_array (json);
}

void
pst_copy_print_json (const PstProgress *progress, const PstReport *report, const GPtrArray *notices,
                     gint64 duration_us, const GError *error)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  gboolean is_cancelled = g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  gboolean is_dry_run = report->columns != NULL;
  gboolean is_published = error == NULL && !is_dry_run;

  pst_json_add_string (json, "status", error == NULL ? "Succeeded" : is_cancelled ? "Cancelled" : "Failed");
  pst_json_add_count (json, "rowsRead", is_dry_run ? 0 : progress->rows_read);
  pst_json_add_count (json, "rowsCopied", is_published ? progress->rows_written : 0);
  pst_json_add_count (json, "rowsSkipped", progress->rows_skipped);
  pst_json_add_count (json, "rowsResumed", 0);
  pst_json_add_count (json, "valuesChanged", is_published ? progress->values_changed : 0);
  pst_json_add_count (json, "bytesWritten", is_published ? progress->bytes_written : 0);
  pst_json_add_count (json, "filesWritten", is_published ? progress->files_written : 0);
  pst_json_add_count (json, "milliseconds", duration_us / 1000);
  if (report->consistency != NULL)
    {
      pst_json_add_count (json, "readers", report->n_readers);
      pst_json_add_string (json, "consistency", report->consistency);
    }
  if (is_dry_run)
    add_dry_run (json, report);
  add_strings (json, "notices", notices);
  if (error != NULL)
    {
      g_autofree char *message = g_utf8_make_valid (error->message, -1);

      pst_json_add_string (json, "error", message);
    }
  pst_cli_print_json (json);
}

static void
print_columns (const GArray *columns)
{
  g_autoptr (GPtrArray) cells = pst_grid_new ();

  pst_grid_add_row (cells, _("SOURCE"), _("TYPE"), _("TARGET"), _("TYPE"), NULL);
  for (guint i = 0; i < columns->len; i++)
    {
      const PstColumnReport *column = &g_array_index (columns, PstColumnReport, i);

      pst_grid_add_row (cells, column->source_name, column->source_type, column->target_name,
                        column->target_type, NULL);
    }
  pst_grid_print (cells, 4);

  pst_grid_add_row (cells, _("COLUMN"), _("POSSIBLE LOSS"), NULL);
  for (guint i = 0; i < columns->len; i++)
    {
      const PstColumnReport *column = &g_array_index (columns, PstColumnReport, i);

      for (guint risk = 0; risk < column->risks->len; risk++)
        pst_grid_add_row (cells, column->source_name, column->risks->pdata[risk], NULL);
    }
  g_print ("\n");
  if (cells->len > 2)
    pst_grid_print (cells, 2);
  else
    g_print ("%s\n", _("The target's types hold every value of the source's."));
}

void
pst_copy_print_dry_run (const PstReport *report)
{
  g_autofree char *rows = g_strdup_printf ("%'zu", (gsize) report->expected_rows);
  g_autofree char *size = pst_cli_format_size (report->expected_bytes);

  print_columns (report->columns);
  g_print ("\n");
  if (report->expected_rows != PST_UNKNOWN_SIZE && report->expected_bytes != PST_UNKNOWN_SIZE)
    g_print (_("Size:     about %s rows, %s\n"), rows, size);
  else
    g_print (_("Size:     not known beforehand\n"));
  g_print (_("Readers:  %u%s%s\n"), report->n_readers, report->consistency != NULL ? ", " : "",
           report->consistency != NULL ? report->consistency : "");
  if (report->increment != NULL)
    g_print (_("Rows:     %s\n"), report->increment);
  g_print (_("Target:   %s\n\nThis was a dry run: nothing was copied.\n"), report->route);
}
