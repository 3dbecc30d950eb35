/* Connector/C reads these files only while it connects. That is too late to see
 * whether the host is remote, and would let a file overrule the character set,
 * the checking of certificates or the ban on reconnecting. */

#include "config.h"

#include "connectors/mysql/pst-my-option-files.h"

#define MAX_DEPTH 10

static const char *const groups[] = { "[client]", "[client-server]", "[client-mariadb]", "[penstock]", NULL };

static void read_file (const char *path, guint depth, GHashTable *settings);

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

static void
read_folder (const char *path, guint depth, GHashTable *settings)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    if (g_str_has_suffix (name, ".cnf"))
      g_ptr_array_add (files, g_build_filename (path, name, NULL));
  g_ptr_array_sort (files, compare_paths);
  for (guint i = 0; i < files->len; i++)
    read_file (files->pdata[i], depth, settings);
}

/* A # outside quotes starts a comment. */
static void
cut_comment (char *line)
{
  char quote = '\0';

  for (; *line != '\0' && (*line != '#' || quote != '\0'); line++)
    if (quote != '\0' && line[0] == '\\' && line[1] != '\0')
      line++;
    else if (*line == quote)
      quote = '\0';
    else if (quote == '\0' && (*line == '"' || *line == '\''))
      quote = *line;
  *line = '\0';
}

static char *
decode_value (const char *text)
{
  static const char escapes[] = "btnrs\\'\"", meanings[] = "\b\t\n\r \\'\"";
  gsize end = strlen (text);
  gsize is_quoted = end >= 2 && (*text == '"' || *text == '\'') && text[end - 1] == *text;
  GString *value = g_string_new (NULL);

  end -= is_quoted;
  for (gsize i = is_quoted; i < end; i++)
    {
      const char *escape = text[i] == '\\' && i + 1 < end ? strchr (escapes, text[i + 1]) : NULL;

      g_string_append_c (value, escape != NULL ? meanings[escape - escapes] : text[i]);
      i += escape != NULL;
    }
  return g_string_free (value, FALSE);
}

static void
read_option (const char *line, GHashTable *settings)
{
  g_auto (GStrv) halves = g_strsplit (line, "=", 2);
  const char *name = g_strdelimit (g_strstrip (halves[0]), "_", '-');

  g_hash_table_insert (settings,
                       g_strdup (name + (g_str_has_prefix (name, "loose-") ? strlen ("loose-") : 0)),
                       halves[1] != NULL ? decode_value (g_strstrip (halves[1])) : g_strdup ("1"));
}

static void
read_file (const char *path, guint depth, GHashTable *settings)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  gboolean is_for_clients = FALSE;

  if (depth > MAX_DEPTH || !g_file_get_contents (path, &text, NULL, NULL))
    return;
  lines = g_strsplit (text, "\n", -1);
  for (gsize i = 0; lines[i] != NULL; i++)
    {
      char *line = lines[i];

      cut_comment (line);
      g_strstrip (line);
      if (g_str_has_prefix (line, "!includedir "))
        read_folder (g_strchug (strchr (line, ' ')), depth + 1, settings);
      else if (g_str_has_prefix (line, "!include "))
        read_file (g_strchug (strchr (line, ' ')), depth + 1, settings);
      else if (*line == '[')
        is_for_clients = g_strv_contains (groups, line);
      else if (is_for_clients && g_ascii_isalpha (*line))
        read_option (line, settings);
    }
}

void
pst_my_read_option_files (GHashTable *settings)
{
  const char *const places[][2] = {
    { "/etc", "my.cnf" },
    { "/etc/mysql", "my.cnf" },
    { g_getenv (g_getenv ("MARIADB_HOME") != NULL ? "MARIADB_HOME" : "MYSQL_HOME"), "my.cnf" },
    { g_get_home_dir (), ".my.cnf" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (places); i++)
    if (places[i][0] != NULL)
      {
        g_autofree char *path = g_build_filename (places[i][0], places[i][1], NULL);

        read_file (path, 0, settings);
      }
}
