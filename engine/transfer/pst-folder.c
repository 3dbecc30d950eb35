#include "config.h"

#include "transfer/pst-folder.h"

#include "formats/pst-formats.h"

#include <glib/gi18n-lib.h>

#define PART_PREFIX "part-"
#define INTENT_GROUP "Publishing"
#define INTENT_VERSION 1
#define MAX_INTENT_BYTES (256 * PST_MIB)

static char *
join_name (const PstFolder *folder, const char *base_name)
{
  return g_build_path ("/", folder->name, base_name, NULL);
}

char *
pst_folder_name_file (const PstFolder *folder, guint index, guint64 transfer_id, const char *extension)
{
  g_autofree char *base_name = g_strdup_printf (PART_PREFIX "%05u-%08x.%s", folder->next_index + index,
                                                (guint32) transfer_id, extension);

  return join_name (folder, base_name);
}

static gboolean
is_part_name (const char *base_name)
{
  return g_str_has_prefix (base_name, PART_PREFIX) && strchr (base_name, '/') == NULL &&
         pst_file_kind_from_name (base_name).format != NULL;
}

/* Whatever a note of intent says, only this folder's parts are ever removed. */
static gboolean
remove_parts_and_intent (PstFolder *folder, char *const *base_names, gsize n_names, GError **error)
{
  g_autofree char *intent = join_name (folder, PST_INTENT_NAME);

  for (gsize i = 0; i < n_names; i++)
    {
      g_autofree char *name = join_name (folder, base_names[i]);

      if (is_part_name (base_names[i]) && !pst_store_remove (folder->store, name, NULL, error))
        return FALSE;
    }
  return pst_store_remove (folder->store, intent, NULL, error);
}

static GKeyFile *
read_intent (PstFolder *folder, const PstObject *object, GCancellable *cancellable, GError **error)
{
  g_autoptr (PstInput) input = pst_store_open (folder->store, object, 0, error);
  g_autoptr (GKeyFile) intent = g_key_file_new ();
  gsize length = MIN (object->size_bytes, MAX_INTENT_BYTES);
  g_autofree char *text = g_malloc (length + 1);
  g_autofree char *shown = pst_store_describe (folder->store, object->name);

  if (input == NULL || !input->read (input, 0, (guint8 *) text, length, &length, cancellable, error))
    return NULL;
  if (g_key_file_load_from_data (intent, text, length, G_KEY_FILE_NONE, NULL) &&
      g_key_file_get_integer (intent, INTENT_GROUP, "Version", NULL) == INTENT_VERSION)
    return g_steal_pointer (&intent);
  g_set_error (error, PST_ERROR, PST_ERROR_UNSUPPORTED,
               _("%s is damaged, or from a later version of Penstock"), shown);
  return NULL;
}

/* @objects maps base names to what is in the folder, and loses those that are removed. */
static gboolean
recover (PstFolder *folder, GHashTable *objects, GCancellable *cancellable, GError **error)
{
  const PstObject *object = g_hash_table_lookup (objects, PST_INTENT_NAME);
  g_autoptr (GKeyFile) intent = object != NULL ? read_intent (folder, object, cancellable, error) : NULL;
  g_auto (GStrv) added = NULL;
  g_auto (GStrv) doomed = NULL;
  gboolean is_complete = TRUE;
  gsize n_added = 0;
  gsize n_doomed = 0;

  if (intent == NULL)
    return object == NULL;

  added = g_key_file_get_string_list (intent, INTENT_GROUP, "Added", &n_added, NULL);
  for (gsize i = 0; i < n_added; i++)
    is_complete &= g_hash_table_contains (objects, added[i]);
  doomed = g_key_file_get_string_list (intent, INTENT_GROUP, is_complete ? "Superseded" : "Added", &n_doomed,
                                       NULL);
  if (!remove_parts_and_intent (folder, doomed, n_doomed, error))
    return FALSE;

  for (gsize i = 0; i < n_doomed; i++)
    g_hash_table_remove (objects, doomed[i]);
  g_message ("%s", is_complete ? _("An interrupted copy into this folder has been completed")
                               : _("An interrupted copy into this folder has been undone"));
  return TRUE;
}

static gboolean
survey (PstFolder *folder, GHashTable *objects, PstMode mode, GError **error)
{
  g_autofree char *shown = pst_store_describe (folder->store, folder->name);
  const char *stranger = NULL;
  GHashTableIter iter;
  gpointer key;

  for (g_hash_table_iter_init (&iter, objects); g_hash_table_iter_next (&iter, &key, NULL);)
    {
      const char *base_name = key;

      if (pst_name_is_hidden (base_name))
        continue;
      if (mode == PST_MODE_CREATE)
        return pst_fail (error, PST_ERROR_EXISTS,
                         _("%s already holds files; choose --mode replace or --mode append"), shown);
      if (!is_part_name (base_name))
        stranger = pst_file_kind_from_name (base_name).format != NULL ? base_name : stranger;
      else if (mode == PST_MODE_REPLACE)
        g_ptr_array_add (folder->superseded, g_strdup (base_name));
      else
        {
          guint64 index = g_ascii_strtoull (base_name + strlen (PART_PREFIX), NULL, 10);

          folder->next_index = MAX (folder->next_index, MIN (index, G_MAXINT) + 1);
        }
    }
  if (mode == PST_MODE_REPLACE && stranger != NULL)
    g_message (_("Only files named part-* are replaced in %s; others, such as %s, stay"), shown, stranger);
  return TRUE;
}

/* Asks the store by removing a file that is not there. */
static gboolean
check_right_to_remove (PstFolder *folder, GCancellable *cancellable, GError **error)
{
  g_autofree char *name = join_name (folder, PST_INTENT_NAME ".probe");

  return pst_store_remove (folder->store, name, cancellable, error);
}

PstFolder *
pst_folder_open (PstStore *store, const char *name, PstMode mode, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) listing = pst_store_list (store, name, FALSE, cancellable, error);
  g_autoptr (GHashTable) objects = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (PstFolder) folder = NULL;

  if (listing == NULL)
    return NULL;
  for (guint i = 0; i < listing->len; i++)
    {
      PstObject *object = listing->pdata[i];

      g_hash_table_insert (objects, (char *) pst_name_get_base (object->name), object);
    }

  folder = g_new (PstFolder, 1);
  *folder = (PstFolder){ g_object_ref (store), g_strdup (name), 0, g_ptr_array_new_with_free_func (g_free) };
  if (!recover (folder, objects, cancellable, error) || !survey (folder, objects, mode, error) ||
      (folder->superseded->len > 0 && !check_right_to_remove (folder, cancellable, error)))
    return NULL;
  return g_steal_pointer (&folder);
}

void
pst_folder_free (PstFolder *folder)
{
  g_object_unref (folder->store);
  g_ptr_array_unref (folder->superseded);
  g_free (folder->name);
  g_free (folder);
}

static gboolean
write_intent (PstFolder *folder, const char *name, char *const *added, gsize n_added, GError **error)
{
  g_autoptr (PstUpload) upload = pst_store_begin_upload (folder->store, name, FALSE, NULL, error);
  g_autoptr (GKeyFile) intent = g_key_file_new ();
  g_autoptr (GBytes) bytes = NULL;
  PstBlock block = { .id.transfer = g_random_int () };
  gsize length;
  char *text;

  g_key_file_set_integer (intent, INTENT_GROUP, "Version", INTENT_VERSION);
  g_key_file_set_string_list (intent, INTENT_GROUP, "Added", (const char *const *) added, n_added);
  g_key_file_set_string_list (intent, INTENT_GROUP, "Superseded",
                              (const char *const *) folder->superseded->pdata, folder->superseded->len);
  text = g_key_file_to_data (intent, &length, NULL);
  block.bytes = bytes = g_bytes_new_take (text, length);
  return upload != NULL && pst_upload_stage (upload, &block, NULL, error) &&
         pst_upload_seal (upload, NULL, error) && pst_upload_commit (upload, &block, 1, NULL, error);
}

/* Another copy that opened the folder meanwhile would have taken this one for dead, and undone it. */
static gboolean
check_intent_stands (PstFolder *folder, const char *name, const PstObject *written, GError **error)
{
  g_autoptr (PstObject) found = NULL;
  g_autofree char *shown = pst_store_describe (folder->store, folder->name);

  return pst_store_stat (folder->store, name, &found, NULL, error) &&
         ((found != NULL && written != NULL && g_strcmp0 (found->version, written->version) == 0) ||
          pst_fail (error, PST_ERROR_CHANGED, _("Another copy is writing to %s"), shown));
}

/* Whoever may not remove files can neither take any back nor clear a note of intent. */
static gboolean
commit_one_by_one (GPtrArray *files, GError **error)
{
  for (guint i = 0; i < files->len; i++)
    if (!pst_staged_file_commit (files->pdata[i], NULL, error))
      {
        if (i > 0)
          g_prefix_error (
              error,
              _("Only the first %u of %u files were published, and the right to remove them is missing: "),
                 i, files->len);
        return FALSE;
      }
  return TRUE;
}

gboolean
pst_folder_publish (PstFolder *folder, GPtrArray *files, GError **error)
{
  g_autofree char *intent = join_name (folder, PST_INTENT_NAME);
  g_autofree char **added = g_new (char *, files->len);
  g_autoptr (PstObject) written = NULL;
  gboolean succeeded;

  if (folder->superseded->len == 0 && (files->len == 1 || !check_right_to_remove (folder, NULL, NULL)))
    return commit_one_by_one (files, error);

  for (guint i = 0; i < files->len; i++)
    added[i] = (char *) pst_name_get_base (((PstStagedFile *) files->pdata[i])->name);
  if (!write_intent (folder, intent, added, files->len, error))
    return FALSE;

  succeeded = pst_store_stat (folder->store, intent, &written, NULL, error);
  for (guint i = 0; succeeded && i < files->len; i++)
    succeeded = pst_staged_file_commit (files->pdata[i], NULL, error);
  if (succeeded && check_intent_stands (folder, intent, written, error))
    return remove_parts_and_intent (folder, (char **) folder->superseded->pdata, folder->superseded->len,
                                    error);

  remove_parts_and_intent (folder, added, files->len, NULL);
  return FALSE;
}
