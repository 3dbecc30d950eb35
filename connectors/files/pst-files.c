#include "config.h"

#include "connectors/files/pst-files.h"

#include "connectors/files/pst-files-private.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

/* A mistyped URL must not become a folder called "https:". */
static gboolean
accepts (const char *address)
{
  g_autofree char *scheme = g_uri_parse_scheme (address);

  return scheme == NULL || g_str_equal (scheme, "file") ||
         !g_str_has_prefix (address + strlen (scheme), "://");
}

static gboolean
is_descriptor_name (const char *path)
{
  return g_str_has_prefix (path, "/dev/fd/") || g_str_has_prefix (path, "/dev/std");
}

static PstStore *
open_store (const char *address, char **path, GError **error)
{
  g_autofree char *name =
      g_str_has_prefix (address, "file://") ? g_filename_from_uri (address, NULL, error) : g_strdup (address);
  struct stat status;
  gboolean exists;

  if (name == NULL)
    return NULL;
  if (*name == '\0')
    {
      g_set_error_literal (error, PST_ERROR, PST_ERROR_USAGE, _("An address is empty"));
      return NULL;
    }

  exists = stat (name, &status) == 0;
  if (g_str_equal (name, PST_STANDARD_STREAM) || is_descriptor_name (name) ||
      (exists && !S_ISREG (status.st_mode) && !S_ISDIR (status.st_mode)))
    {
      *path = g_steal_pointer (&name);
      return g_object_new (PST_TYPE_STREAM_STORE, NULL);
    }
  *path = g_strconcat (name, exists && S_ISDIR (status.st_mode) && !g_str_has_suffix (name, "/") ? "/" : "",
                       NULL);
  return g_object_new (PST_TYPE_LOCAL_STORE, NULL);
}

const PstConnector pst_files_connector = { .name = "files", .accepts = accepts, .open_store = open_store };
