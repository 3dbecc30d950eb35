/* Lets scenarios call the parts of PstDatabase that no command reaches yet.
 *
 *   drive-database ADDRESS < STEPS
 *
 * STEPS is a JSON array of ["execute", SQL, PARAMETER...], ["describe", TABLE],
 * ["begin"], ["commit"] and ["rollback"]. They run on one connection, and go on
 * after a failure. Each prints a JSON object. */

#include "config.h"

#include "cli/pst-cli.h"
#include "connectors/pst-connectors.h"

#include <gio/gunixinputstream.h>

static void
add_strings (JsonBuilder *json, char *const *strings, guint n_strings)
{
  json_builder_begin_array (json);
  for (guint i = 0; i < n_strings; i++)
    json_builder_add_string_value (json, strings[i]);
  json_builder_end_array (json);
}

static void
add_boolean (JsonBuilder *json, const char *name, gboolean value)
{
  json_builder_add_boolean_value (json_builder_set_member_name (json, name), value);
}

static gboolean
execute (PstDatabase *database, const char *const *words, guint n_words, JsonBuilder *json, GError **error)
{
  g_autoptr (PstResult) result =
      pst_database_execute (database, words[0], words + 1, n_words - 1, NULL, error);

  if (result == NULL)
    return FALSE;
  pst_json_add_count (json, "changed", result->n_changed);
  add_strings (json_builder_set_member_name (json, "names"), (char **) result->names->pdata,
               result->names->len);
  json_builder_begin_array (json_builder_set_member_name (json, "rows"));
  for (guint first = 0; first < result->cells->len; first += result->names->len)
    add_strings (json, (char **) result->cells->pdata + first, result->names->len);
  json_builder_end_array (json);
  return TRUE;
}

static void
add_column (JsonBuilder *json, const PstField *field, PstColumnFlags flags)
{
  g_autofree char *type = pst_type_to_string (field->type);

  json_builder_begin_object (json_builder_set_member_name (json, field->name));
  pst_json_add_string (json, "type", type);
  pst_json_add_count (json, "length", field->max_length);
  add_boolean (json, "nullable", field->is_nullable);
  add_boolean (json, "default", (flags & PST_COLUMN_HAS_DEFAULT) != 0);
  add_boolean (json, "identity", (flags & PST_COLUMN_IS_IDENTITY) != 0);
  add_boolean (json, "computed", (flags & PST_COLUMN_IS_COMPUTED) != 0);
  json_builder_end_object (json);
}

static gboolean
describe (PstDatabase *database, const char *name, JsonBuilder *json, GError **error)
{
  g_autoptr (PstTable) table = pst_database_describe_table (database, name, NULL, error);

  if (table == NULL)
    return FALSE;
  pst_json_add_string (json, "name", table->name);
  pst_json_add_string (json, "sqlName", table->sql_name);
  add_boolean (json, "exists", table->exists);
  add_boolean (json, "view", table->is_view);
  add_boolean (json, "primaryKey", table->has_primary_key);

  json_builder_begin_object (json_builder_set_member_name (json, "columns"));
  for (guint i = 0; i < table->schema->n_fields; i++)
    add_column (json, &table->schema->fields[i], g_array_index (table->column_flags, PstColumnFlags, i));
  json_builder_end_object (json);

  json_builder_begin_array (json_builder_set_member_name (json, "keys"));
  for (guint i = 0; i < table->keys->len; i++)
    add_strings (json, table->keys->pdata[i], g_strv_length (table->keys->pdata[i]));
  json_builder_end_array (json);

  json_builder_begin_array (json_builder_set_member_name (json, "references"));
  for (guint i = 0; i < table->references->len; i++)
    {
      const PstReference *reference = table->references->pdata[i];

      json_builder_add_string_value (json_builder_begin_array (json), reference->sql_name);
      add_strings (json, reference->columns, g_strv_length (reference->columns));
      add_strings (json, reference->referenced_columns, g_strv_length (reference->referenced_columns));
      json_builder_end_array (json);
    }
  json_builder_end_array (json);
  return TRUE;
}

static gboolean
run_step (PstDatabase *database, JsonArray *step, JsonBuilder *json, GError **error)
{
  guint n_words = json_array_get_length (step);
  g_autofree const char **words = g_new0 (const char *, n_words + 2);

  for (guint i = 0; i < n_words; i++)
    words[i] = json_array_get_string_element (step, i);
  if (g_strcmp0 (words[0], "execute") == 0)
    return execute (database, words + 1, n_words - 1, json, error);
  if (g_strcmp0 (words[0], "describe") == 0)
    return describe (database, words[1], json, error);
  return pst_database_transact (database,
                                g_strcmp0 (words[0], "begin") == 0    ? PST_TRANSACTION_BEGIN
                                : g_strcmp0 (words[0], "commit") == 0 ? PST_TRANSACTION_COMMIT
                                                                      : PST_TRANSACTION_ROLLBACK,
                                NULL, error);
}

static void
add_outcome (JsonArray *steps, guint index, JsonNode *step, gpointer database)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  g_autoptr (GError) error = NULL;

  if (!run_step (database, json_node_get_array (step), json, &error))
    {
      pst_json_add_string (json, "error", error->message);
      add_boolean (json, "aboutValue", g_error_matches (error, PST_ERROR, PST_ERROR_VALUE));
      add_boolean (json, "transient", g_error_matches (error, PST_ERROR, PST_ERROR_TRANSIENT));
    }
  pst_cli_print_json (json);
}

int
main (int argc, char **argv)
{
  g_autoptr (GInputStream) input = g_unix_input_stream_new (0, FALSE);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (PstDatabase) database = NULL;
  g_autoptr (GError) error = NULL;
  const PstConnector *connector;

  g_assert_cmpint (argc, ==, 2);
  (void) signal (SIGPIPE, SIG_IGN);
  if (!json_parser_load_from_stream (parser, input, NULL, &error) ||
      (connector = pst_connector_find (pst_connectors, argv[1], &error)) == NULL ||
      (database = connector->open_database (argv[1], &(PstConnectOptions){ .is_target = TRUE }, NULL,
                                            &error)) == NULL)
    return pst_cli_report (error);
  json_array_foreach_element (json_node_get_array (json_parser_get_root (parser)), add_outcome, database);
  return 0;
}
