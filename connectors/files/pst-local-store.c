#include "config.h"

#include "connect/pst-descriptor.h"
#include "connectors/files/pst-files-private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

struct _PstLocalStore
{
  PstStore parent_instance;
};

G_DEFINE_FINAL_TYPE (PstLocalStore, pst_local_store, PST_TYPE_STORE)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (DIR, closedir)

static gboolean
fail_to_read (const char *path, GError **error)
{
  int errnum = errno;
  g_autofree char *shown = g_filename_display_name (path);

  return pst_fail_errno (error, errnum, _("Cannot read %s"), shown);
}

static char *
make_version (const struct stat *status)
{
  return g_strdup_printf ("%zx-%zx-%zx.%lx", (gsize) status->st_ino, (gsize) status->st_size,
                          (gsize) status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

static PstObject *
make_object (const char *path, const struct stat *status)
{
  g_autofree char *version = make_version (status);

  return pst_object_new (path, status->st_size, version);
}

static char *
pst_local_store_describe (PstStore *store, const char *name)
{
  return g_filename_display_name (name);
}

static gboolean
pst_local_store_stat (PstStore *store, const char *name, PstObject **object, GCancellable *cancellable,
                      GError **error)
{
  struct stat status;

  *object = NULL;
  if (stat (name, &status) != 0)
    return errno == ENOENT || fail_to_read (name, error);
  if (S_ISREG (status.st_mode))
    *object = make_object (name, &status);
  return TRUE;
}

/* The folders above one that is being listed, so that a link back to one is not followed for ever. */
typedef struct _Ancestor
{
  const struct _Ancestor *parent;
  struct stat status;
} Ancestor;

static gboolean
is_ancestor (const Ancestor *ancestor, const struct stat *status)
{
  while (ancestor != NULL &&
         (ancestor->status.st_dev != status->st_dev || ancestor->status.st_ino != status->st_ino))
    ancestor = ancestor->parent;
  return ancestor != NULL;
}

static gboolean
list_folder (const char *folder, const Ancestor *parent, gboolean is_recursive, GPtrArray *objects,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (DIR) entries = opendir (*folder != '\0' ? folder : ".");
  Ancestor self = { parent };
  const struct dirent *entry;

  if (entries == NULL || fstat (dirfd (entries), &self.status) != 0)
    return errno == ENOENT || fail_to_read (folder, error);
  if (is_ancestor (parent, &self.status))
    return TRUE;

  for (errno = 0; (entry = readdir (entries)) != NULL; errno = 0)
    {
      g_autofree char *path = g_build_path ("/", folder, entry->d_name, NULL);
      gboolean is_hidden = entry->d_name[0] == '.';
      struct stat status;

      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (fstatat (dirfd (entries), entry->d_name, &status, 0) != 0)
        {
          /* Temporary files come and go. A broken link may stand for missing rows, so whoever wants it fails
           * to open it. */
          if (!is_hidden && errno != ENOENT)
            return fail_to_read (path, error);
          if (!is_hidden && entry->d_type == DT_LNK)
            g_ptr_array_add (objects, pst_object_new (path, 1, ""));
        }
      else if (S_ISREG (status.st_mode))
        g_ptr_array_add (objects, make_object (path, &status));
      else if (S_ISDIR (status.st_mode) && is_recursive && !is_hidden &&
               !list_folder (path, &self, TRUE, objects, cancellable, error))
        return FALSE;
    }
  return errno == 0 || fail_to_read (folder, error);
}

static gboolean
pst_local_store_list (PstStore *store, const char *folder, gboolean is_recursive, char **cursor,
                      GPtrArray *objects, GCancellable *cancellable, GError **error)
{
  return list_folder (folder, NULL, is_recursive, objects, cancellable, error);
}

typedef struct
{
  PstInput parent;
  PstObject *object;
  int descriptor;
} LocalInput;

static gboolean
local_input_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
                  GCancellable *cancellable, GError **error)
{
  LocalInput *self = (LocalInput *) input;
  g_autofree char *version = NULL;
  g_autofree char *shown = NULL;
  struct stat status;

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  if (!pst_descriptor_read (self->descriptor, offset, into, length, n_read) ||
      fstat (self->descriptor, &status) != 0)
    return fail_to_read (self->object->name, error);

  version = make_version (&status);
  if (g_str_equal (version, self->object->version))
    return TRUE;
  shown = g_filename_display_name (self->object->name);
  return pst_fail (error, PST_ERROR_CHANGED, _("%s changed while it was being read"), shown);
}

static void
local_input_free (PstInput *input)
{
  LocalInput *self = (LocalInput *) input;

  close (self->descriptor);
  pst_object_free (self->object);
  g_free (self);
}

static PstInput *
pst_local_store_open (PstStore *store, const PstObject *object, GError **error)
{
  int descriptor = open (object->name, O_RDONLY | O_CLOEXEC);
  LocalInput *self;

  if (descriptor < 0)
    {
      fail_to_read (object->name, error);
      return NULL;
    }
  self = g_new (LocalInput, 1);
  *self = (LocalInput){ { local_input_read, NULL, local_input_free, object->size_bytes },
                        pst_object_copy (object),
                        descriptor };
  return &self->parent;
}

static PstUpload *
pst_local_store_begin_upload (PstStore *store, const char *name, gboolean replaces, GCancellable *cancellable,
                              GError **error)
{
  return pst_local_upload_new (name, replaces, error);
}

static gboolean
pst_local_store_remove (PstStore *store, const char *name, GCancellable *cancellable, GError **error)
{
  g_autofree char *shown = g_filename_display_name (name);

  return unlink (name) == 0 || errno == ENOENT ||
         pst_fail_errno (error, errno, _("Cannot remove %s"), shown);
}

static void
pst_local_store_class_init (PstLocalStoreClass *klass)
{
  PstStoreClass *store_class = PST_STORE_CLASS (klass);

  store_class->traits = (PstStoreTraits){ .block_alignment = PST_DIRECT_ALIGNMENT };
  store_class->describe = pst_local_store_describe;
  store_class->stat = pst_local_store_stat;
  store_class->list = pst_local_store_list;
  store_class->open = pst_local_store_open;
  store_class->begin_upload = pst_local_store_begin_upload;
  store_class->remove = pst_local_store_remove;
}

static void
pst_local_store_init (PstLocalStore *self)
{
}
