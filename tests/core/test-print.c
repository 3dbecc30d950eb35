#include "config.h"

#include "core/pst-calendar.h"
#include "core/pst-isa.h"
#include "core/pst-print.h"

#include <math.h>
#include <stdio.h>

#define N_ROWS 3001

static PstIsa best_isa;

static guint64
random_bits (GRand *rand, guint n_bits)
{
  return ((guint64) g_rand_int (rand) << 32 | g_rand_int (rand)) >> (64 - n_bits);
}

/* Prints under every instruction set, and checks that they agree and keep to what is declared. */
static GStrv
print_all (PstType type, gconstpointer values, gsize n_rows)
{
  g_autoptr (PstBatch) batch = pst_batch_new (1);
  gsize size_bytes = n_rows * pst_storage_get_width (pst_type_get_storage (type));
  PstColumn column = { .values = memcpy (pst_batch_alloc (batch, size_bytes), values, size_bytes) };
  GStrv texts = g_new0 (char *, n_rows + 1);

  for (pst_isa = PST_ISA_BASELINE; pst_isa <= best_isa; pst_isa++)
    {
      const PstView *views = pst_print_column (type, &column, n_rows, batch).values;

      for (gsize row = 0; row < n_rows; row++)
        {
          if (texts[row] == NULL)
            texts[row] = g_strndup ((const char *) views[row].data, views[row].length);
          g_assert_cmpmem (views[row].data, views[row].length, texts[row], strlen (texts[row]));
          g_assert_cmpuint (views[row].length, <=, pst_print_get_max_length (type));
          g_assert_cmpuint (strspn (texts[row], pst_print_get_alphabet (type)), ==, views[row].length);
        }
    }
  pst_isa = best_isa;
  return texts;
}

static void
assert_spelled (PstType type, gconstpointer value, const char *expected)
{
  g_auto (GStrv) texts = print_all (type, value, 1);

  g_assert_cmpstr (texts[0], ==, expected);
}

static char *
spell_exact (PstInt128 value, guint scale)
{
  GString *text = g_string_new (NULL);
  guint n_digits = 0;

  for (PstInt128 rest = ABS (value); rest != 0 || n_digits <= scale; rest /= 10)
    {
      g_string_prepend_c (text, (char) ('0' + rest % 10));
      if (++n_digits == scale)
        g_string_prepend_c (text, '.');
    }
  if (value < 0)
    g_string_prepend_c (text, '-');
  return g_string_free (text, FALSE);
}

static void
check_exact (GRand *rand, PstType type, gsize n_rows)
{
  gsize width = pst_storage_get_width (pst_type_get_storage (type));
  g_autofree PstInt128 *values = g_new (PstInt128, n_rows);
  g_autofree guint8 *stored = g_malloc (n_rows * width);
  g_auto (GStrv) texts = NULL;
  PstInt128 minimum;
  PstInt128 maximum;

  g_assert_true (pst_type_get_exact_range (type, &minimum, &maximum));
  for (gsize row = 0; row < n_rows; row++)
    {
      /* Magnitudes rise with the row, so that every number of groups gets its turn. */
      PstInt128 limit = (PstInt128) pst_power_of_ten_128 (row * 39 / n_rows);
      PstUInt128 noise = (PstUInt128) random_bits (rand, 64) << 64 | random_bits (rand, 64);
      PstInt128 value = row % 7 == 0 ? limit - (gint) (row % 2) : (PstInt128) (noise % limit);

      value = g_rand_boolean (rand) ? value : -value;
      values[row] = CLAMP (value, minimum, maximum);
      memcpy (stored + row * width, &values[row], width);
    }
  texts = print_all (type, stored, n_rows);
  for (gsize row = 0; row < n_rows; row++)
    {
      g_autofree char *expected = spell_exact (values[row], type.scale);

      g_assert_cmpstr (texts[row], ==, expected);
    }
}

static void
test_exact (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (PstTypeId id = PST_TYPE_INT8; id <= PST_TYPE_UINT64; id++)
    check_exact (rand, pst_type (id), N_ROWS);
  for (guint precision = 1; precision <= PST_DECIMAL_MAX_PRECISION; precision++)
    for (guint scale = 0; scale <= precision; scale++)
      check_exact (rand, pst_type_decimal (precision, scale), 200);
}

static gboolean
reads_back (const char *text, double value, gboolean is_double)
{
  return (is_double ? strtod (text, NULL) : strtof (text, NULL)) == value;
}

static gint
count_significant_digits (const char *text)
{
  gint n_digits = 0;
  gint n_significant = 0;

  for (; *text != '\0' && *text != 'e'; text++)
    if (g_ascii_isdigit (*text) && (n_digits > 0 || *text != '0'))
      {
        n_digits++;
        n_significant = *text != '0' ? n_digits : n_significant;
      }
  return n_significant;
}

static void
assert_shortest (const char *text, double value, gboolean is_double)
{
  gint n_digits = count_significant_digits (text);
  char rounded[40];

  g_assert_true (reads_back (text, value, is_double));
  g_snprintf (rounded, sizeof rounded, "%.*e", n_digits - 1, value);
  if (reads_back (rounded, value, is_double))
    g_assert_true (strtold (rounded, NULL) == strtold (text, NULL));
  g_snprintf (rounded, sizeof rounded, "%.*e", MAX (n_digits - 2, 0), value);
  g_assert_true (n_digits == 1 || !reads_back (rounded, value, is_double));
}

static double
make_float (GRand *rand, gsize row, gboolean is_double)
{
  gint max_exponent = is_double ? 1023 : 127;
  gint min_exponent = is_double ? -1074 : -149;

  switch (row % 5)
    {
    case 0:
      return ldexp (1, min_exponent + (gint) (row / 5 % (max_exponent - min_exponent + 1)));
    case 1:
      return ldexp (g_rand_double_range (rand, 1, 1.999),
                    g_rand_int_range (rand, min_exponent, max_exponent + 1));
    case 2:
      return g_rand_int_range (rand, 1, 100000) / pow (10, g_rand_int_range (rand, -20, 12));
    case 3: /* few bits, which makes for ties */
      return ldexp ((double) (random_bits (rand, 1 + row % 53) | 1), g_rand_int_range (rand, -30, 30));
    default:
      return -g_rand_double_range (rand, 0.001, 1000);
    }
}

static void
test_floats_are_shortest (void)
{
  const gsize n_rows = g_test_thorough () ? 5000000 : 50000;
  g_autoptr (GRand) rand = g_rand_new_with_seed (2);
  g_autofree double *doubles = g_new (double, n_rows);
  g_autofree float *floats = g_new (float, n_rows);
  g_auto (GStrv) double_texts = NULL;
  g_auto (GStrv) float_texts = NULL;

  for (gsize row = 0; row < n_rows; row++)
    {
      doubles[row] = make_float (rand, row, TRUE);
      floats[row] = (float) make_float (rand, row, FALSE);
    }
  double_texts = print_all (pst_type (PST_TYPE_FLOAT64), doubles, n_rows);
  float_texts = print_all (pst_type (PST_TYPE_FLOAT32), floats, n_rows);
  for (gsize row = 0; row < n_rows; row++)
    {
      assert_shortest (double_texts[row], doubles[row], TRUE);
      assert_shortest (float_texts[row], floats[row], FALSE);
    }
}

static void
test_float_spellings (void)
{
  static const char *const spellings[] = {
    "0.0",      "-0.0",       "1.0",      "0.00025",
    "0.000001", "1.5e-7",     "1e-7",     "1e+21",
    "Infinity", "-Infinity",  "NaN",      "-12.5",
    "0.1",      "16777216.0", "1.25e+30", "-100000000000000000000.0",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (spellings); i++)
    {
      assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ strtod (spellings[i], NULL) }, spellings[i]);
      assert_spelled (pst_type (PST_TYPE_FLOAT32), &(float){ strtof (spellings[i], NULL) }, spellings[i]);
    }
  assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ -NAN }, "NaN");
  assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ 5e-324 }, "5e-324");
  assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ 1e23 }, "1e+23");
  assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ G_MAXDOUBLE }, "1.7976931348623157e+308");
  assert_spelled (pst_type (PST_TYPE_FLOAT64), &(double){ -1.2345678901234567e-6 },
                  "-0.0000012345678901234567");
}

static void
test_calendar (void)
{
  static const guint lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
  gint64 days = -719528 - 146097; /* the start of the year -400 */

  for (gint32 year = -400; year <= 10400; year++)
    for (guint month = 1; month <= 12; month++)
      {
        guint length =
            lengths[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));

        g_assert_false (pst_civil_is_valid ((PstCivilDate){ year, month, length + 1 }));
        for (PstCivilDate date = { year, month, 1 }; date.day <= length; date.day++, days++)
          {
            PstCivilDate found = year >= 1 && year <= 9999 ? pst_civil_from_common_days ((gint32) days)
                                                           : pst_civil_from_days (days);

            g_assert_true (found.year == year && found.month == month && found.day == date.day);
            g_assert_true (pst_civil_is_valid (date) && pst_days_from_civil (date) == days);
          }
      }
}

static char *
spell_timestamp (gint64 ticks, PstType type)
{
  gint64 per_second = (gint64) pst_powers_of_ten[type.scale];
  gint64 fraction = (ticks % per_second + per_second) % per_second;
  time_t seconds = (time_t) (((PstInt128) ticks - fraction) / per_second);
  GString *text = g_string_new (NULL);
  struct tm parts;
  gint year;

  g_assert_nonnull (gmtime_r (&seconds, &parts));
  year = parts.tm_year + 1900;
  g_string_printf (text, "%04d-%02d-%02d %02d:%02d:%02d.%0*d", year > 0 ? year : 1 - year, parts.tm_mon + 1,
                   parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, type.scale, (gint) fraction);
  while (g_str_has_suffix (text->str, "0"))
    g_string_truncate (text, text->len - 1);
  g_string_truncate (text, text->len - (fraction == 0));
  g_string_append (text, type.id == PST_TYPE_TIMESTAMP_TZ ? "+00" : "");
  g_string_append (text, year > 0 ? "" : " BC");
  return g_string_free (text, FALSE);
}

static void
test_timestamps (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  gint64 values[N_ROWS] = { G_MININT64, G_MAXINT64 - 1 };

  for (gsize row = 2; row < N_ROWS; row++)
    {
      values[row] = (gint64) random_bits (rand, 30 + row * 34 / N_ROWS) * (g_rand_boolean (rand) ? 1 : -1);
      values[row] -= values[row] % (gint64) pst_powers_of_ten[row % 10];
    }
  for (PstTypeId id = PST_TYPE_TIMESTAMP; id <= PST_TYPE_TIMESTAMP_TZ; id++)
    for (PstTimeUnit unit = PST_UNIT_MILLI; unit <= PST_UNIT_NANO; unit += 3)
      {
        PstType type = pst_type_temporal (id, unit);
        g_auto (GStrv) texts = print_all (type, values, N_ROWS);

        for (gsize row = 0; row < N_ROWS; row++)
          {
            g_autofree char *expected = spell_timestamp (values[row], type);

            g_assert_cmpstr (texts[row], ==, expected);
          }
        assert_spelled (type, &(gint64){ PST_TIMESTAMP_INFINITY }, "infinity");
        assert_spelled (type, &(gint64){ -PST_TIMESTAMP_INFINITY }, "-infinity");
      }
}

static void
test_other_spellings (void)
{
  PstType date = pst_type (PST_TYPE_DATE);
  PstType interval = pst_type (PST_TYPE_INTERVAL);

  assert_spelled (pst_type (PST_TYPE_BOOLEAN), "\1", "true");
  assert_spelled (pst_type (PST_TYPE_BOOLEAN), "\0", "false");
  assert_spelled (date, &(gint32){ PST_CALENDAR_FIRST_COMMON_DAY }, "0001-01-01");
  assert_spelled (date, &(gint32){ PST_CALENDAR_FIRST_COMMON_DAY - 1 }, "0001-12-31 BC");
  assert_spelled (date, &(gint32){ PST_CALENDAR_LAST_COMMON_DAY }, "9999-12-31");
  assert_spelled (date, &(gint32){ PST_CALENDAR_LAST_COMMON_DAY + 1 }, "10000-01-01");
  assert_spelled (date, &(gint32){ G_MININT32 }, "5877642-06-23 BC");
  assert_spelled (date, &(gint32){ PST_DATE_INFINITY }, "infinity");
  assert_spelled (date, &(gint32){ -PST_DATE_INFINITY }, "-infinity");
  assert_spelled (pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MILLI), &(gint64){ 86400000 }, "24:00:00");
  assert_spelled (pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MICRO), &(gint64){ 9000250000 }, "02:30:00.25");
  assert_spelled (pst_type_temporal (PST_TYPE_TIME, PST_UNIT_NANO), &(gint64){ 1 }, "00:00:00.000000001");
  assert_spelled (interval, &(PstInterval){ 0 }, "PT0S");
  assert_spelled (interval, &(PstInterval){ 14, -3, 14706500000 }, "P1Y2M-3DT4H5M6.5S");
  assert_spelled (interval, &(PstInterval){ 0, 0, -50 }, "PT-0.00005S");
  assert_spelled (interval, &(PstInterval){ G_MININT32, G_MININT32, G_MININT64 },
                  "P-178956970Y-8M-2147483648DT-2562047788H-54.775808S");
  assert_spelled (pst_type (PST_TYPE_UUID),
                  "\x01\x23\x45\x67\x89\xAB\xCD\xEF\xFE\xDC\xBA\x98\x76\x54\x32\x10",
                  "01234567-89ab-cdef-fedc-ba9876543210");
}

static void
test_binary_nulls_and_dictionaries (void)
{
  static const guint8 bytes[17 + PST_PADDING] = { 0x00, 0xFF, [16] = 0x9A };
  g_autoptr (PstBatch) batch = pst_batch_new (1);
  g_autoptr (PstDictionary) dictionary = pst_dictionary_new (2, sizeof (gint32), NULL);
  guint64 validity = 5;
  PstColumn binary = { (PstView[]){ { bytes, 17 }, pst_view_empty (), { bytes, 0 } }, &validity };
  PstColumn indexed = { (guint32[]){ 1, 0, 0 }, &validity, dictionary };
  const PstView *texts = pst_print_column (pst_type (PST_TYPE_BINARY), &binary, 3, batch).values;

  g_assert_cmpmem (texts[0].data, texts[0].length, "\\x00ff00000000000000000000000000009a", 36);
  g_assert_cmpuint (texts[1].length, ==, 0);
  g_assert_cmpmem (texts[2].data, texts[2].length, "\\x", 2);

  memcpy (dictionary->values, (gint32[]){ 7, -80 }, 2 * sizeof (gint32));
  texts = pst_print_column (pst_type (PST_TYPE_INT32), &indexed, 3, batch).values;
  g_assert_cmpmem (texts[0].data, texts[0].length, "-80", 3);
  g_assert_cmpuint (texts[1].length, ==, 0);
  g_assert_cmpmem (texts[2].data, texts[2].length, "7", 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  best_isa = pst_isa;
  g_test_add_func ("/print/exact", test_exact);
  g_test_add_func ("/print/floats-are-shortest", test_floats_are_shortest);
  g_test_add_func ("/print/float-spellings", test_float_spellings);
  g_test_add_func ("/print/calendar", test_calendar);
  g_test_add_func ("/print/timestamps", test_timestamps);
  g_test_add_func ("/print/other-spellings", test_other_spellings);
  g_test_add_func ("/print/binary-nulls-and-dictionaries", test_binary_nulls_and_dictionaries);
  return g_test_run ();
}
