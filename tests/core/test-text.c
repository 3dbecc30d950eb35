#include "config.h"

#include "core/pst-buffer.h"
#include "core/pst-text.h"

static void
test_kernels_match_glib (void)
{
  static const guint8 edges[] = { 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0,
                                  0xC1, 0xC2, 0xE0, 0xED, 0xF0, 0xF4, 0xF5 };
  static const gunichar characters[] = { 'a',    '\n',   0x80,   0x7FF,   0x800,
                                         0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF };
  PstIsa best = pst_isa;

  for (guint round = 0; round < 100000; round++)
    {
      gsize length = g_test_rand_int_range (0, 100);
      gsize n_ascii = g_test_rand_bit () ? 0 : g_test_rand_int_range (0, 100);
      g_autofree guint8 *data = g_malloc (length + PST_PADDING + 4);
      gsize n_feeds = 0;

      for (gsize at = 0; at < length + PST_PADDING;)
        at += g_unichar_to_utf8 (
            characters[g_test_rand_int_range (0, at < n_ascii ? 2 : G_N_ELEMENTS (characters))],
            (char *) data + at);
      if (g_test_rand_bit ())
        data[g_test_rand_int_range (0, (gint) length + 1)] = edges[g_test_rand_int_range (0, sizeof edges)];
      for (gsize at = 0; at < length; at++)
        n_feeds += data[at] == '\n';

      pst_isa = round % (best + 1);
      g_assert_cmpint (PST_KERNEL (pst_text_is_utf8) (data, length), ==,
                       g_utf8_validate_len ((char *) data, length, NULL));
      g_assert_cmpuint (PST_KERNEL (pst_text_count_byte) (data, length, '\n'), ==, n_feeds);
    }
  pst_isa = best;
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/kernels-match-glib", test_kernels_match_glib);
  return g_test_run ();
}
