#include "config.h"

#include "connectors/files/pst-files-private.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The default of 64 KiB makes both ends of a pipe spend their time waking each other. */
#define PIPE_BYTES PST_MIB
#define READER_POLL_US (10 * G_TIME_SPAN_MILLISECOND)

struct _PstStreamStore
{
  PstStore parent_instance;

  gboolean is_read;
};

G_DEFINE_FINAL_TYPE (PstStreamStore, pst_stream_store, PST_TYPE_STORE)

static char *
describe_stream (const char *name, gboolean is_input)
{
  if (g_str_equal (name, PST_STANDARD_STREAM))
    return g_strdup (is_input ? _("standard input") : _("standard output"));
  return g_filename_display_name (name);
}

static char *
pst_stream_store_describe (PstStore *store, const char *name)
{
  return describe_stream (name, PST_STREAM_STORE (store)->is_read);
}

static gboolean
pst_stream_store_stat (PstStore *store, const char *name, PstObject **object, GCancellable *cancellable,
                       GError **error)
{
  PST_STREAM_STORE (store)->is_read = TRUE;
  *object = pst_object_new (name, PST_UNKNOWN_SIZE, NULL);
  return TRUE;
}

/* Without blocking, so that waiting for the other end of a named pipe can be cancelled. */
static int
open_by_name (const char *name, gboolean is_input, GCancellable *cancellable)
{
  for (;;)
    {
      int descriptor = open (name, (is_input ? O_RDONLY : O_WRONLY | O_APPEND) | O_NONBLOCK | O_CLOEXEC);
      struct stat status;

      if (descriptor >= 0 || errno != ENXIO || g_cancellable_is_cancelled (cancellable) ||
          stat (name, &status) != 0 || !S_ISFIFO (status.st_mode))
        return descriptor;
      g_usleep (READER_POLL_US);
    }
}

static int
open_stream (const char *name, gboolean is_input, GCancellable *cancellable, GError **error)
{
  g_autofree char *shown = describe_stream (name, is_input);
  int descriptor = g_str_equal (name, PST_STANDARD_STREAM)
                       ? fcntl (is_input ? STDIN_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open_by_name (name, is_input, cancellable);

  if (descriptor < 0)
    pst_fail_errno (error, errno, _("Cannot open %s"), shown);
  else
    fcntl (descriptor, F_SETPIPE_SZ, (int) PIPE_BYTES);
  return descriptor;
}

typedef struct
{
  PstInput parent;
  GInputStream *stream;
  gboolean has_ended; /* a terminal would go on after its Ctrl-D */
} StreamInput;

static gboolean
stream_input_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
                   GCancellable *cancellable, GError **error)
{
  StreamInput *self = (StreamInput *) input;

  *n_read = 0;
  if (!self->has_ended && !g_input_stream_read_all (self->stream, into, length, n_read, cancellable, error))
    return FALSE;
  self->has_ended |= *n_read < length;
  return TRUE;
}

static void
stream_input_free (PstInput *input)
{
  g_object_unref (((StreamInput *) input)->stream);
  g_free (input);
}

static PstInput *
pst_stream_store_open (PstStore *store, const PstObject *object, GError **error)
{
  int descriptor = open_stream (object->name, TRUE, NULL, error);
  StreamInput *self;

  if (descriptor < 0)
    return NULL;
  self = g_new (StreamInput, 1);
  *self = (StreamInput){ { stream_input_read, NULL, stream_input_free, PST_UNKNOWN_SIZE },
                         g_unix_input_stream_new (descriptor, TRUE) };
  return &self->parent;
}

typedef struct
{
  PstUpload parent;
  GOutputStream *stream;
  char *shown;
} StreamUpload;

static gboolean
stream_upload_stage (PstUpload *upload, const PstBlock *block, GCancellable *cancellable, GError **error)
{
  StreamUpload *self = (StreamUpload *) upload;
  gsize length;
  gconstpointer data = g_bytes_get_data (block->bytes, &length);

  if (g_output_stream_write_all (self->stream, data, length, NULL, cancellable, error))
    return TRUE;
  g_prefix_error (error, _("Cannot write %s: "), self->shown);
  return FALSE;
}

static gboolean
stream_upload_commit (PstUpload *upload, const PstBlock *blocks, gsize n_blocks, GCancellable *cancellable,
                      GError **error)
{
  return g_output_stream_close (((StreamUpload *) upload)->stream, cancellable, error);
}

static void
stream_upload_free (PstUpload *upload)
{
  StreamUpload *self = (StreamUpload *) upload;

  g_object_unref (self->stream);
  g_free (self->shown);
  g_free (self);
}

static PstUpload *
pst_stream_store_begin_upload (PstStore *store, const char *name, gboolean replaces,
                               GCancellable *cancellable, GError **error)
{
  int descriptor = open_stream (name, FALSE, cancellable, error);
  StreamUpload *self;

  if (descriptor < 0)
    return NULL;
  self = g_new (StreamUpload, 1);
  *self = (StreamUpload){
    { stream_upload_stage, NULL, stream_upload_commit, stream_upload_free },
    g_unix_output_stream_new (descriptor, TRUE),
    describe_stream (name, FALSE),
  };
  return &self->parent;
}

static void
pst_stream_store_class_init (PstStreamStoreClass *klass)
{
  PstStoreClass *store_class = PST_STORE_CLASS (klass);

  store_class->traits = (PstStoreTraits){ .is_stream = TRUE };
  store_class->describe = pst_stream_store_describe;
  store_class->stat = pst_stream_store_stat;
  store_class->open = pst_stream_store_open;
  store_class->begin_upload = pst_stream_store_begin_upload;
}

static void
pst_stream_store_init (PstStreamStore *self)
{
}
