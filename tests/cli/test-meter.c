#include "config.h"

#include "cli/pst-meter.h"

static void
assert_update (PstMeter *meter, gint64 seconds, guint terminal_columns, const char *expected)
{
  g_autofree char *text = pst_meter_update (meter, seconds * G_USEC_PER_SEC, terminal_columns);

  g_assert_cmpstr (text, ==, expected);
}

static void
test_line_each_minute (void)
{
  PstProgress progress = { PST_PHASE_COPYING, .rows_read = 500, .bytes_read = 600000000,
                           .bytes_expected = 2400000000 };
  PstMeter meter;

  pst_meter_init (&meter, &progress, FALSE, 0);
  assert_update (&meter, 59, 80, NULL);
  assert_update (&meter, 60, 80, "25%  500 rows  10.0 MB/s  3 min 00 s left\n");
  assert_update (&meter, 119, 80, NULL);
  progress.bytes_expected = 0;
  assert_update (&meter, 120, 80, "500 rows  5.0 MB/s\n");
  g_assert_cmpstr (pst_meter_erase (&meter), ==, "");
}

static void
test_bar_fits_the_terminal (void)
{
  PstProgress progress = { PST_PHASE_COPYING, .rows_read = 1, .bytes_read = 2000000,
                           .bytes_expected = 4000000 };
  PstMeter meter;

  pst_meter_init (&meter, &progress, TRUE, 0);
  assert_update (&meter, 2, 80, "\r\033[K############............ 50%  1 row  1.0 MB/s  2 s left");
  assert_update (&meter, 2, 11, "\r\033[K50%  1 row");
  g_assert_cmpstr (pst_meter_erase (&meter), ==, "\r\033[K");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/meter/line-each-minute", test_line_each_minute);
  g_test_add_func ("/meter/bar-fits-the-terminal", test_bar_fits_the_terminal);
  return g_test_run ();
}
