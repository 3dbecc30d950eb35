#include "config.h"

#include "formats/parquet/pst-snappy-encoder.h"

#include <snappy-c.h>

/* Literals and repeats, whose usual lengths and distances differ from one input to the next. */
static void
fill (GRand *random, guint8 *data, gsize length)
{
  gint max_literal = 1 << g_rand_int_range (random, 1, 7);
  gint max_repeat = 1 << g_rand_int_range (random, 3, 7);
  gint max_offset = 1 << g_rand_int_range (random, 1, 18);
  gint n_symbols = 1 << g_rand_int_range (random, 1, 9);

  for (gsize at = 0; at < length;)
    {
      gint stretch = g_rand_int_range (random, 0, 200) == 0 ? 40 : 1;
      gsize offset = g_rand_int_range (random, 1, max_offset);

      for (gint n = g_rand_int_range (random, 0, max_literal * stretch); n > 0 && at < length; n--)
        data[at++] = g_rand_int_range (random, 0, n_symbols);
      for (gint n = g_rand_int_range (random, 0, max_repeat * stretch); n > 0 && at < length && at >= offset;
           n--, at++)
        data[at] = data[at - offset];
    }
}

static void
test_library_reads_it_back (void)
{
  static const gsize edges[] = { 0, 4096, 8192, 65536, 65536 + 4096 };
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_rand_int ());
  gsize total_bytes = 0;
  gsize library_bytes = 0;
  PstIsa best = pst_isa;

  for (guint round = 0; round < (g_test_thorough () ? 30000 : 300); round++)
    {
      gsize length =
          edges[round % G_N_ELEMENTS (edges)] + g_rand_int_range (random, 0, round % 7 == 0 ? 100000 : 140);
      gsize room = snappy_max_compressed_length (length);
      g_autofree guint8 *data = g_malloc (MAX (length, 1));
      g_autofree guint8 *encoded = g_malloc (room);
      g_autofree char *decoded = g_malloc (length + 1);
      gsize n_decoded = length;
      gsize n_encoded;

      fill (random, data, length);
      pst_isa = round % (best + 1);
      n_encoded = PST_KERNEL (pst_snappy_encode) (data, length, encoded);
      g_assert_cmpint (snappy_uncompress ((char *) encoded, n_encoded, decoded, &n_decoded), ==, SNAPPY_OK);
      g_assert_cmpmem (decoded, n_decoded, data, length);

      snappy_compress ((char *) data, length, (char *) encoded, &room);
      total_bytes += n_encoded;
      library_bytes += room;
    }
  pst_isa = best;
  g_assert_cmpfloat ((double) total_bytes / (double) library_bytes, <, 1.05);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/snappy-encoder/library-reads-it-back", test_library_reads_it_back);
  return g_test_run ();
}
