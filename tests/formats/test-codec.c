#include "config.h"

#include "formats/pst-codec.h"

typedef struct
{
  PstInput parent;
  GByteArray *bytes;
  guint64 expected_bytes;
} MemoryInput;

static gboolean
memory_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
             GCancellable *cancellable, GError **error)
{
  MemoryInput *self = (MemoryInput *) input;

  *n_read = MIN (length, self->bytes->len - offset);
  if (*n_read > 0)
    memcpy (into, self->bytes->data + offset, *n_read);
  return TRUE;
}

static void
memory_expect (PstInput *input, guint64 offset, guint64 length)
{
  ((MemoryInput *) input)->expected_bytes += length;
}

static void
memory_free (PstInput *input)
{
}

/* Short words from a small alphabet: it compresses, but not to nothing. */
static GByteArray *
make_sample (gsize length)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (length);
  GByteArray *sample = g_byte_array_set_size (g_byte_array_sized_new (length + 1), length);

  for (gsize i = 0; i < length; i++)
    sample->data[i] = i % 16 < 6 ? ' ' : 'a' + g_rand_int (rand) % 16;
  return sample;
}

static void
append_frame (GByteArray *file, PstCodec codec, const guint8 *data, gsize length)
{
  g_autoptr (GBytes) frame = pst_codec_compress_frame (codec, data, length);

  g_byte_array_append (file, g_bytes_get_data (frame, NULL), g_bytes_get_size (frame));
}

static GByteArray *
read_stream (PstCodec codec, GByteArray *file, gsize step_bytes, GError **error)
{
  MemoryInput memory = { { memory_read, memory_expect, memory_free, file->len }, file };
  g_autoptr (PstInput) stream = pst_codec_open_stream (codec, &memory.parent);
  g_autoptr (GByteArray) plain = g_byte_array_new ();
  gsize n_read = step_bytes;

  g_assert_cmpuint (memory.expected_bytes, ==, file->len);
  while (n_read == step_bytes)
    {
      gsize offset = plain->len;

      g_byte_array_set_size (plain, offset + step_bytes);
      if (!stream->read (stream, offset, plain->data + offset, step_bytes, &n_read, NULL, error))
        return NULL;
      g_byte_array_set_size (plain, offset + n_read);
    }
  return g_steal_pointer (&plain);
}

static void
assert_refused (PstCodec codec, GByteArray *file, PstErrorCode code, const char *words)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (read_stream (codec, file, 1000, &error));
  g_assert_error (error, PST_ERROR, (gint) code);
  g_assert_nonnull (strstr (error->message, words));
}

static void
test_names (void)
{
  g_autoptr (GError) error = NULL;
  PstCodec parsed;

  for (PstCodec codec = PST_CODEC_NONE; codec <= PST_CODEC_GZIP; codec++)
    {
      g_assert_true (pst_codec_parse (pst_codec_get_name (codec), &parsed, NULL));
      g_assert_cmpint (parsed, ==, codec);
    }
  g_assert_false (pst_codec_parse ("brotli", &parsed, &error));
  g_assert_error (error, PST_ERROR, PST_ERROR_USAGE);
}

static void
test_blocks (gconstpointer data)
{
  static const gsize lengths[] = { 0, 1, 60, 61, 257, 65536, 65537, 200000 };
  PstCodec codec = GPOINTER_TO_UINT (data);

  for (gsize i = 0; i < G_N_ELEMENTS (lengths); i++)
    {
      gsize length = lengths[i];
      g_autoptr (GByteArray) sample = make_sample (length);
      g_autofree guint8 *block = g_malloc (pst_codec_get_bound (codec, length) + 1);
      g_autofree guint8 *back = g_malloc (length + 1);
      gsize block_length = pst_codec_compress (codec, sample->data, length, block);

      g_assert_true (pst_codec_decompress (codec, block, block_length, back, length, NULL));
      g_assert_cmpmem (back, length, sample->data, length);
      g_assert_false (pst_codec_decompress (codec, block, block_length, back, length + 1, NULL));
      if (length == 0)
        continue;
      g_assert_false (pst_codec_decompress (codec, block, block_length, back, length - 1, NULL));
      g_assert_false (pst_codec_decompress (codec, block, block_length - 1, back, length, NULL));
    }
}

static void
test_block_of_two_gzip_members (void)
{
  g_autoptr (GByteArray) block = g_byte_array_new ();
  guint8 back[6];

  append_frame (block, PST_CODEC_GZIP, (const guint8 *) "abc", 3);
  append_frame (block, PST_CODEC_GZIP, (const guint8 *) "def", 3);
  g_assert_true (pst_codec_decompress (PST_CODEC_GZIP, block->data, block->len, back, 6, NULL));
  g_assert_cmpmem (back, 6, "abcdef", 6);
}

static void
test_many_frames (gconstpointer data)
{
  static const guint8 skippable[] = { 0x53, 0x2A, 0x4D, 0x18, 2, 0, 0, 0, 'h', 'i' };
  static const gsize cuts[] = { 0, 0, 1, 5000, 5000, 900000, 1000000, 1000000 };
  static const gsize steps[] = { 333, 5000, 1000000, 2000000 };
  PstCodec codec = GPOINTER_TO_UINT (data);
  g_autoptr (GByteArray) sample = make_sample (1000000);
  g_autoptr (GByteArray) file = g_byte_array_new ();

  for (gsize i = 1; i < G_N_ELEMENTS (cuts); i++)
    {
      if (codec != PST_CODEC_GZIP)
        g_byte_array_append (file, skippable, sizeof skippable);
      append_frame (file, codec, sample->data + cuts[i - 1], cuts[i] - cuts[i - 1]);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GByteArray) plain = read_stream (codec, file, steps[i], &error);

      g_assert_no_error (error);
      g_assert_cmpmem (plain->data, plain->len, sample->data, sample->len);
    }
}

static void
test_damage (gconstpointer data)
{
  PstCodec codec = GPOINTER_TO_UINT (data);
  g_autoptr (GByteArray) sample = make_sample (200);
  g_autoptr (GByteArray) file = g_byte_array_new ();
  guint first_length;

  assert_refused (codec, sample, PST_ERROR_MALFORMED, "is not");

  append_frame (file, codec, sample->data, sample->len);
  first_length = file->len;
  file->data[first_length - 5] ^= 1;
  assert_refused (codec, file, PST_ERROR_MALFORMED, "damaged");
  file->data[first_length - 5] ^= 1;

  for (guint n_extra = 1; n_extra < 40; n_extra++)
    {
      g_byte_array_append (file, (const guint8 *) "", 1);
      assert_refused (codec, file, PST_ERROR_MALFORMED, "what follows");
    }

  g_byte_array_set_size (file, first_length);
  append_frame (file, codec, sample->data, sample->len);
  while (file->len > 0)
    if (g_byte_array_set_size (file, file->len - 1)->len != first_length)
      assert_refused (codec, file, PST_ERROR_MALFORMED, "cut short");
}

static void
test_zstd_window (void)
{
  /* A header that asks for a window of 2^27 bytes, and one stored byte. */
  static const guint8 frame[] = { 0x28, 0xB5, 0x2F, 0xFD, 0, (27 - 10) << 3, 0x09, 0, 0, 'x' };
  g_autoptr (GByteArray) file = g_byte_array_append (g_byte_array_new (), frame, sizeof frame);
  g_autoptr (GByteArray) plain = read_stream (PST_CODEC_ZSTD, file, 10, NULL);

  g_assert_cmpmem (plain->data, plain->len, "x", 1);
  file->data[5] = (28 - 10) << 3;
  assert_refused (PST_CODEC_ZSTD, file, PST_ERROR_LIMIT, "128 MiB");
}

static void
add_for_codecs (const char *name, PstCodec first, GTestDataFunc test)
{
  for (PstCodec codec = first; codec <= PST_CODEC_GZIP; codec++)
    {
      g_autofree char *path = g_strdup_printf ("/codec/%s/%s", name, pst_codec_get_name (codec));

      g_test_add_data_func (path, GUINT_TO_POINTER (codec), test);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/codec/names", test_names);
  g_test_add_func ("/codec/block-of-two-gzip-members", test_block_of_two_gzip_members);
  g_test_add_func ("/codec/zstd-window", test_zstd_window);
  add_for_codecs ("blocks", PST_CODEC_NONE, test_blocks);
  add_for_codecs ("many-frames", PST_CODEC_LZ4, test_many_frames);
  add_for_codecs ("damage", PST_CODEC_LZ4, test_damage);
  return g_test_run ();
}
