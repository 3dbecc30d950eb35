#include "config.h"

#include "connectors/odbc/pst-odbc-address.h"
#include "connectors/odbc/pst-odbc-text.h"
#include "core/pst-buffer.h"
#include "core/pst-text.h"

#define N_CHARACTERS 24

static void
test_utf16_agrees_with_glib (void)
{
  static const gunichar limits[] = { 0x80, 0x800, 0xD800, 0x110000 };

  for (guint round = 0; round < 2000; round++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autofree gunichar2 *expected = NULL;
      guint16 units[4 * N_CHARACTERS];
      guint8 bytes[3 * G_N_ELEMENTS (units)];
      glong n_expected;
      gsize n_units;

      for (guint i = 0; i < N_CHARACTERS; i++)
        {
          gunichar character = g_test_rand_int_range (1, limits[g_test_rand_int_range (0, 4)]);

          g_string_append_unichar (text, g_unichar_validate (character) ? character : 0xFFFF);
        }
      expected = g_utf8_to_utf16 (text->str, -1, NULL, &n_expected, NULL);
      n_units = pst_odbc_widen ((PstView){ (guint8 *) text->str, text->len }, units);
      g_assert_cmpmem (units, 2 * n_units, expected, 2 * n_expected);
      g_assert_cmpmem (bytes, pst_odbc_narrow (units, n_units, bytes), text->str, text->len);
    }
}

static void
test_half_a_pair_is_not_utf8 (void)
{
  static const guint16 cases[][2] = {
    { 0xD83D, 'a' }, { 'a', 0xD83D }, { 0xDEB0, 0xD83D }, { 0xD83D, 0xD83D }
  };
  guint8 bytes[6 + PST_PADDING] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_false (PST_KERNEL (pst_text_is_utf8) (bytes, pst_odbc_narrow (cases[i], 2, bytes)));
  g_assert_cmpmem (bytes, pst_odbc_narrow ((const guint16[]){ 0, 'a' }, 2, bytes), "\0a", 2);
}

static void
test_only_the_place_is_described (void)
{
  g_autoptr (PstOdbcAddress) address = pst_odbc_address_parse (
      "odbc:driver={/opt/any.so}; Server=db;UID=me;Pwd = {a;}}b};Odd=hidden;Host=me:uri@db;ApiKey=k3y;Database=shop",
      &(PstConnectOptions){ .password = "typed}" }, NULL);
  g_autoptr (GString) message = g_string_new ("a;}b, me:uri@db, k3y and typed} are wrong for shop");

  g_assert_cmpstr (address->description, ==, "odbc:DRIVER={/opt/any.so};SERVER=db;DATABASE=shop");
  g_assert_true (g_str_has_suffix (address->connection_string, ";Database=shop;PWD={typed}}};"));
  pst_odbc_address_hide_secrets (address, message);
  g_assert_cmpstr (message->str, ==, "***, ***, *** and *** are wrong for shop");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/odbc/utf16-agrees-with-glib", test_utf16_agrees_with_glib);
  g_test_add_func ("/odbc/half-a-pair-is-not-utf8", test_half_a_pair_is_not_utf8);
  g_test_add_func ("/odbc/only-the-place-is-described", test_only_the_place_is_described);
  return g_test_run ();
}
