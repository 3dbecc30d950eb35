#include "config.h"

#include "connectors/odbc/pst-odbc-text.h"

#define FIRST_HALF 0xD800
#define SECOND_HALF 0xDC00
#define HALF_BITS 10
#define FIRST_PAIRED 0x10000

static inline gboolean
is_half (guint32 unit, guint32 half)
{
  return unit >> HALF_BITS == half >> HALF_BITS;
}

gsize
pst_odbc_narrow (const guint16 *units, gsize n_units, guint8 *out)
{
  guint8 *at = out;

  for (gsize i = 0; i < n_units; i++)
    {
      gunichar character = units[i];

      if (G_LIKELY (character < 0x80))
        {
          *at++ = character;
          continue;
        }
      if (is_half (character, FIRST_HALF) && i + 1 < n_units && is_half (units[i + 1], SECOND_HALF))
        character = FIRST_PAIRED + ((character - FIRST_HALF) << HALF_BITS) + (units[++i] - SECOND_HALF);
      at += g_unichar_to_utf8 (character, (char *) at);
    }
  return at - out;
}

gsize
pst_odbc_widen (PstView text, guint16 *out)
{
  const char *end = (const char *) text.data + text.length;
  guint16 *at = out;

  for (const char *next = (const char *) text.data; next < end; next = g_utf8_next_char (next))
    {
      gunichar character = (guchar) *next < 0x80 ? (guchar) *next : g_utf8_get_char (next);

      if (character >= FIRST_PAIRED)
        {
          *at++ = FIRST_HALF + ((character - FIRST_PAIRED) >> HALF_BITS);
          character = SECOND_HALF + character % (1 << HALF_BITS);
        }
      *at++ = character;
    }
  return at - out;
}
