/* Numbers and times are their stored integers. Text, and the hexadecimal digits
 * of binary values and UUIDs, are read as numbers too: the characters after the
 * common prefix are digits in the smallest likely alphabet that has them all. */

#include "config.h"

#include "connect/pst-key-scale.h"

#include "core/pst-parse.h"
#include "core/pst-print.h"

#define MAX_PLACES 12
#define MAX_BASE 65536
#define UUID_DIGITS 32

enum
{
  LOW,
  INNER,
  HIGH,
  N_SAMPLES
};

struct _PstKeyScale
{
  PstType type;
  PstInt128 points[N_SAMPLES];

  /* Only for values that are read by their characters. */
  char *prefix;
  GArray *alphabet; /* of gunichar, ascending */
  guint n_places;
};

static gboolean
is_ordered (const PstKeyScale *scale)
{
  const PstInt128 *points = scale->points;

  return points[LOW] <= points[INNER] && points[INNER] <= points[HIGH] && points[LOW] < points[HIGH];
}

static gboolean
read_number (PstType type, const char *text, PstInt128 *point)
{
  PstView view = { (const guint8 *) text, strlen (text) };
  guint unused_bits = 128 - 8 * pst_storage_get_width (pst_type_get_storage (type));

  *point = 0;
  /* An engine without zones spells an instant as a time in UTC. */
  if (!pst_parse_value (type, PST_SPELLING_ANY, view, point) &&
      (type.id != PST_TYPE_TIMESTAMP_TZ ||
       !pst_parse_value (pst_type_temporal (PST_TYPE_TIMESTAMP, type.scale), PST_SPELLING_ANY, view, point)))
    return FALSE;
  if (type.id != PST_TYPE_UINT32 && type.id != PST_TYPE_UINT64)
    *point = (PstInt128) ((PstUInt128) *point << unused_bits) >> unused_bits;
  /* Halved, two decimals of 38 digits have a difference that fits. */
  if (unused_bits == 0)
    *point /= 2;
  return TRUE;
}

static char *
print_number (PstType type, PstInt128 point)
{
  g_autoptr (PstBatch) scratch = pst_batch_new (0);
  PstColumn column = { .values = pst_batch_alloc (scratch, sizeof point) };
  const PstView *text;

  if (pst_type_get_storage (type) == PST_STORAGE_128)
    point *= 2;
  memcpy (column.values, &point, sizeof point);
  text = pst_print_column (type, &column, 1, scratch).values;
  return g_strndup ((const char *) text->data, text->length);
}

static void
add_characters (GArray *alphabet, gunichar first, gunichar last)
{
  for (gunichar c = first; c <= last && alphabet->len < MAX_BASE; c++)
    if (g_unichar_validate (c))
      g_array_append_val (alphabet, c);
}

/* Any digit or letter that was seen stands for its whole kind. */
static void
choose_alphabet (GArray *alphabet, gunichar places[N_SAMPLES][MAX_PLACES], guint n_places)
{
  gboolean is_seen[128] = { 0 };
  gboolean has_digits = FALSE, has_lower = FALSE, has_upper = FALSE, is_hexadecimal = TRUE;
  gunichar first_other = G_MAXUINT32, last_other = 0;

  for (guint i = 0; i < N_SAMPLES * n_places; i++)
    {
      gunichar c = places[i / n_places][i % n_places];

      if (c >= G_N_ELEMENTS (is_seen))
        {
          first_other = MIN (first_other, c);
          last_other = MAX (last_other, c);
          continue;
        }
      is_seen[c] = TRUE;
      has_digits |= g_ascii_isdigit (c);
      has_lower |= g_ascii_islower (c);
      has_upper |= g_ascii_isupper (c);
      is_hexadecimal &= g_ascii_isxdigit (c) || !g_ascii_isalpha (c);
    }
  for (gunichar c = ' '; c < G_N_ELEMENTS (is_seen); c++)
    if (is_seen[c] || (has_digits && g_ascii_isdigit (c)) ||
        (((has_lower && g_ascii_islower (c)) || (has_upper && g_ascii_isupper (c))) &&
         (g_ascii_isxdigit (c) || !is_hexadecimal || !has_digits)))
      g_array_append_val (alphabet, c);
  add_characters (alphabet, first_other, last_other);
}

static guint
find_digit (const GArray *alphabet, gunichar c)
{
  guint digit = 0;

  while (digit + 1 < alphabet->len && g_array_index (alphabet, gunichar, digit) < c)
    digit++;
  return digit;
}

static gboolean
read_characters (PstKeyScale *scale, char *const *samples)
{
  gunichar places[N_SAMPLES][MAX_PLACES] = { 0 };
  gsize n_same = 0;
  guint n_places = 0;

  while (samples[LOW][n_same] != '\0' && samples[LOW][n_same] == samples[HIGH][n_same])
    n_same++;
  while (n_same > 0 && (samples[LOW][n_same] & 0xC0) == 0x80)
    n_same--;
  if (strncmp (samples[LOW], samples[INNER], n_same) != 0)
    return FALSE;
  g_free (scale->prefix);
  scale->prefix = g_strndup (samples[LOW], n_same);

  for (guint i = 0; i < N_SAMPLES; i++)
    for (const char *start = samples[i] + n_same, *c = start;
         *c != '\0' && g_utf8_pointer_to_offset (start, c) < MAX_PLACES; c = g_utf8_next_char (c))
      places[i][g_utf8_pointer_to_offset (start, c)] = g_utf8_get_char (c);
  while (n_places < MAX_PLACES && places[LOW][n_places] == places[INNER][n_places])
    n_places++;
  n_places = MIN (n_places + 2, MAX_PLACES);

  g_array_set_size (scale->alphabet, 0);
  if (scale->type.id == PST_TYPE_TEXT)
    choose_alphabet (scale->alphabet, places, n_places);
  else
    {
      add_characters (scale->alphabet, '0', '9');
      add_characters (scale->alphabet, 'a', 'f');
    }
  if (scale->alphabet->len < 2)
    return FALSE;

  scale->n_places = MIN (n_places, 126 / g_bit_storage (scale->alphabet->len));
  for (guint i = 0; i < N_SAMPLES; i++)
    {
      scale->points[i] = 0;
      for (guint place = 0; place < scale->n_places; place++)
        scale->points[i] =
            scale->points[i] * scale->alphabet->len + find_digit (scale->alphabet, places[i][place]);
    }
  return is_ordered (scale);
}

static char *
print_characters (const PstKeyScale *scale, PstInt128 point)
{
  GString *text = g_string_new (scale->prefix);

  for (guint place = 0; place < scale->n_places; place++, point /= scale->alphabet->len)
    g_string_insert_unichar (text, (gssize) strlen (scale->prefix),
                             g_array_index (scale->alphabet, gunichar, point % scale->alphabet->len));

  if (scale->type.id == PST_TYPE_BINARY && text->len % 2 != 0)
    g_string_append_c (text, '0');
  if (scale->type.id == PST_TYPE_UUID)
    {
      while (text->len < UUID_DIGITS)
        g_string_append_c (text, '0');
      g_string_truncate (text, UUID_DIGITS);
      for (gssize hyphen = 20; hyphen >= 8; hyphen -= 4)
        g_string_insert_c (text, hyphen, '-');
    }
  return g_string_free (text, FALSE);
}

static gboolean
differ_first_in_case (const char *a, const char *b)
{
  for (; *a != '\0' && *a == *b; b++)
    a++;
  return *a != *b && g_ascii_tolower (*a) == g_ascii_tolower (*b);
}

/* Byte order comes first, unless the samples suggest that the collation ignores case. */
static gboolean
read_spellings (PstKeyScale *scale, const char *const *samples)
{
  gboolean is_read = FALSE;

  scale->alphabet = g_array_new (FALSE, FALSE, sizeof (gunichar));
  for (int folds_case = scale->type.id != PST_TYPE_TEXT ||
                        differ_first_in_case (samples[LOW], samples[INNER]) ||
                        differ_first_in_case (samples[LOW], samples[HIGH]);
       folds_case <= 1 && !is_read; folds_case++)
    {
      g_auto (GStrv) plain = g_new0 (char *, N_SAMPLES + 1);

      for (guint i = 0; i < N_SAMPLES; i++)
        {
          g_autoptr (GString) text = g_string_new (samples[i]);

          if (!g_utf8_validate (text->str, -1, NULL))
            return FALSE;
          if (scale->type.id == PST_TYPE_UUID)
            g_string_replace (text, "-", "", 0);
          plain[i] = folds_case ? g_utf8_strdown (text->str, -1) : g_strdup (text->str);
        }
      is_read = read_characters (scale, plain);
    }
  return is_read;
}

PstKeyScale *
pst_key_scale_new (PstType type, const char *low, const char *inner, const char *high)
{
  const char *const samples[N_SAMPLES] = { low, inner, high };
  g_autoptr (PstKeyScale) scale = g_new0 (PstKeyScale, 1);

  scale->type = type;
  if (type.id == PST_TYPE_TEXT || type.id == PST_TYPE_BINARY || type.id == PST_TYPE_UUID)
    return read_spellings (scale, samples) ? g_steal_pointer (&scale) : NULL;
  for (guint i = 0; i < N_SAMPLES; i++)
    if (!read_number (type, samples[i], &scale->points[i]))
      return NULL;
  return is_ordered (scale) ? g_steal_pointer (&scale) : NULL;
}

void
pst_key_scale_free (PstKeyScale *scale)
{
  g_clear_pointer (&scale->alphabet, g_array_unref);
  g_free (scale->prefix);
  g_free (scale);
}

double
pst_key_scale_get_inner (const PstKeyScale *scale)
{
  return (double) (scale->points[INNER] - scale->points[LOW]) /
         (double) (scale->points[HIGH] - scale->points[LOW]);
}

char *
pst_key_scale_interpolate (const PstKeyScale *scale, double fraction)
{
  PstInt128 width = scale->points[HIGH] - scale->points[LOW];
  PstInt128 offset = (PstInt128) ((double) width * fraction) + 1;
  PstInt128 point = scale->points[LOW] + MIN (offset, width);

  return scale->alphabet != NULL ? print_characters (scale, point) : print_number (scale->type, point);
}
