#include "config.h"

#include "connect/pst-remote-input.h"

typedef struct
{
  PstInput parent;
  PstStore *store;
  PstObject *object;
} RemoteInput;

static gboolean
remote_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
             GCancellable *cancellable, GError **error)
{
  RemoteInput *self = (RemoteInput *) input;

  *n_read = offset < input->size_bytes ? MIN (length, input->size_bytes - offset) : 0;
  return *n_read == 0 ||
         pst_store_read (self->store, self->object, offset, into, *n_read, cancellable, error);
}

static void
remote_free (PstInput *input)
{
  RemoteInput *self = (RemoteInput *) input;

  g_object_unref (self->store);
  pst_object_free (self->object);
  g_free (self);
}

PstInput *
pst_remote_input_new (PstStore *store, const PstObject *object, gsize read_ahead_bytes)
{
  RemoteInput *self = g_new0 (RemoteInput, 1);

  self->parent = (PstInput){ .read = remote_read, .free = remote_free, .size_bytes = object->size_bytes };
  self->store = g_object_ref (store);
  self->object = pst_object_copy (object);
  return &self->parent;
}
