/* Block limits that no emulator enforces, against a stand-in store that allows few blocks. */

#include "config.h"

#include "transfer/pst-uploader.h"

#define MAX_BLOCKS 16

G_DECLARE_FINAL_TYPE (TestStore, test_store, TEST, STORE, PstStore)

struct _TestStore
{
  PstStore parent_instance;
};

G_DEFINE_FINAL_TYPE (TestStore, test_store, PST_TYPE_STORE)

static gboolean
upload_stage (PstUpload *upload, const PstBlock *block, GCancellable *cancellable, GError **error)
{
  return TRUE;
}

static void
upload_free (PstUpload *upload)
{
  g_free (upload);
}

static PstUpload *
begin_upload (PstStore *store, const char *name, gboolean replaces, GCancellable *cancellable, GError **error)
{
  return g_memdup2 (&(PstUpload){ .stage = upload_stage, .free = upload_free }, sizeof (PstUpload));
}

static void
test_store_class_init (TestStoreClass *klass)
{
  PST_STORE_CLASS (klass)->traits = (PstStoreTraits){ .is_remote = TRUE, .max_blocks = MAX_BLOCKS };
  PST_STORE_CLASS (klass)->begin_upload = begin_upload;
}

static void
test_store_init (TestStore *self)
{
}

/* Writes parts of 6 MiB. Returns the blocks of the file. */
static GArray *
upload (guint64 expected_bytes, guint n_parts, GError **error)
{
  g_autoptr (PstStore) store = g_object_new (test_store_get_type (), NULL);
  g_autofree guint8 *part = g_malloc0 (6 * PST_MIB);
  PstBudget budget = pst_budget_make (2, 256 * PST_MIB);
  PstProgress progress = { 0 };
  g_autoptr (PstUploader) uploader = pst_uploader_new (store, &budget, expected_bytes, &progress, error);
  GPtrArray *files;

  if (uploader == NULL || !pst_uploader_begin_file (uploader, "file", FALSE, NULL, error))
    return NULL;
  for (guint i = 0; i < n_parts; i++)
    if (!pst_uploader_begin_part (uploader, i, 1, NULL, error) ||
        !pst_uploader_write (uploader, part, 6 * PST_MIB, NULL, error))
      return NULL;
  files = pst_uploader_finish (uploader, NULL, error);
  g_assert_cmpuint (progress.bytes_written, ==, 6 * PST_MIB * n_parts);
  return g_array_ref (((PstStagedFile *) files->pdata[0])->blocks);
}

static void
test_parts_start_blocks (void)
{
  g_autoptr (GArray) blocks = upload (12 * PST_MIB, 2, NULL);

  g_assert_cmpuint (blocks->len, ==, 2);
  g_assert_cmpuint (g_array_index (blocks, PstBlock, 1).offset, ==, 6 * PST_MIB);
  g_assert_cmpuint (g_array_index (blocks, PstBlock, 1).id.part, ==, 1);
  g_assert_cmpuint (g_array_index (blocks, PstBlock, 1).id.attempt, ==, 1);
}

static void
test_blocks_grow_to_fit (void)
{
  g_autoptr (GArray) foreseen = upload (150 * PST_MIB, 25, NULL);
  g_autoptr (GArray) unforeseen = upload (PST_UNKNOWN_SIZE, 30, NULL);

  g_assert_cmpuint (foreseen->len, <=, MAX_BLOCKS / 5 * 4);
  g_assert_cmpuint (unforeseen->len, <=, MAX_BLOCKS);
}

static void
test_too_large_asks_for_a_folder (void)
{
  g_autoptr (GError) early = NULL;
  g_autoptr (GError) late = NULL;

  g_assert_null (upload (1024 * PST_MIB, 0, &early));
  g_assert_error (early, PST_ERROR, PST_ERROR_LIMIT);
  g_assert_nonnull (strstr (early->message, "folder"));
  g_assert_null (upload (PST_UNKNOWN_SIZE, 100, &late));
  g_assert_error (late, PST_ERROR, PST_ERROR_LIMIT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/uploader/parts-start-blocks", test_parts_start_blocks);
  g_test_add_func ("/uploader/blocks-grow-to-fit", test_blocks_grow_to_fit);
  g_test_add_func ("/uploader/too-large", test_too_large_asks_for_a_folder);
  return g_test_run ();
}
