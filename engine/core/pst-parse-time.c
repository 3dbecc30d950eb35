#include "config.h"

#include "core/pst-calendar.h"
#include "core/pst-parse-private.h"

typedef struct
{
  const guint8 *at;
  const guint8 *end;
} Cursor;

typedef struct
{
  guint32 seconds;
  guint32 nanoseconds;
  gboolean has_seconds;
} Clock;

static gboolean
take (Cursor *cursor, char wanted)
{
  if (cursor->at == cursor->end || *cursor->at != wanted)
    return FALSE;
  cursor->at++;
  return TRUE;
}

/* Returns how many digits there were, up to @max_digits. */
static guint
take_digits (Cursor *cursor, guint max_digits, guint32 *value)
{
  guint n_digits = 0;

  for (*value = 0; n_digits < max_digits && cursor->at < cursor->end && g_ascii_isdigit (*cursor->at);
       n_digits++)
    *value = *value * 10 + (*cursor->at++ - '0');
  return n_digits;
}

static gboolean
take_pair (Cursor *cursor, guint32 maximum, guint32 *value)
{
  return take_digits (cursor, 2, value) == 2 && *value <= maximum;
}

static gboolean
take_date (Cursor *cursor, PstSpelling spelling, gint64 *days)
{
  gboolean is_canonical = spelling == PST_SPELLING_CANONICAL;
  gboolean is_bc = !is_canonical && cursor->end - cursor->at > 3 && memcmp (cursor->end - 3, " BC", 3) == 0;
  PstCivilDate date;
  guint32 year;

  cursor->end -= is_bc ? 3 : 0;
  if (take_digits (cursor, is_canonical ? 4 : 7, &year) < 4 || year == 0 || !take (cursor, '-') ||
      !take_pair (cursor, 12, &date.month) || !take (cursor, '-') || !take_pair (cursor, 31, &date.day))
    return FALSE;
  date.year = is_bc ? 1 - (gint32) year : (gint32) year;
  if (!pst_civil_is_valid (date))
    return FALSE;
  *days = pst_days_from_civil (date);
  return TRUE;
}

static gboolean
take_clock (Cursor *cursor, guint32 max_hour, Clock *clock)
{
  guint32 hour, minute;
  guint32 second = 0;

  if (!take_pair (cursor, max_hour, &hour) || !take (cursor, ':') || !take_pair (cursor, 59, &minute))
    return FALSE;
  clock->has_seconds = take (cursor, ':');
  if (clock->has_seconds && !take_pair (cursor, 59, &second))
    return FALSE;
  if (clock->has_seconds && take (cursor, '.'))
    {
      guint n_digits = take_digits (cursor, 9, &clock->nanoseconds);

      if (n_digits == 0)
        return FALSE;
      clock->nanoseconds *= pst_powers_of_ten[9 - n_digits];
    }
  clock->seconds = (hour * 60 + minute) * 60 + second;
  return hour < 24 || (clock->seconds == PST_SECONDS_PER_DAY && clock->nanoseconds == 0);
}

/* Z, +05, +0530, +05:30 or +05:30:15. */
static gboolean
take_zone (Cursor *cursor, gint32 *offset_seconds)
{
  gboolean is_west;
  guint32 part;

  if (take (cursor, 'Z'))
    return TRUE;
  take (cursor, ' ');
  is_west = take (cursor, '-');
  if ((!is_west && !take (cursor, '+')) || !take_pair (cursor, 23, &part))
    return FALSE;
  *offset_seconds = (gint32) part * 3600;
  for (gint32 weight = 60; weight > 0 && cursor->at < cursor->end; weight /= 60)
    {
      take (cursor, ':');
      if (!take_pair (cursor, 59, &part))
        return FALSE;
      *offset_seconds += (gint32) part * weight;
    }
  *offset_seconds *= is_west ? -1 : 1;
  return TRUE;
}

static gboolean
to_units (PstTimeUnit unit, PstSpelling spelling, gint64 seconds, guint32 nanoseconds, gint64 *value)
{
  guint64 unit_nanoseconds = pst_powers_of_ten[PST_UNIT_NANO - unit];
  PstInt128 units = (PstInt128) seconds * pst_powers_of_ten[unit] + nanoseconds / unit_nanoseconds;

  *value = (gint64) units;
  return (nanoseconds % unit_nanoseconds == 0 || spelling == PST_SPELLING_ROUGH) &&
         units > -PST_TIMESTAMP_INFINITY && units < PST_TIMESTAMP_INFINITY;
}

static gboolean
parse_time (PstType type, PstSpelling spelling, Cursor *cursor, gint64 *value)
{
  gboolean is_canonical = spelling == PST_SPELLING_CANONICAL;
  Clock clock = { 0 };

  /* 12:30 may as well be a score or a duration. */
  return take_clock (cursor, is_canonical ? 23 : 24, &clock) && cursor->at == cursor->end &&
         (clock.has_seconds || !is_canonical) &&
         to_units (type.scale, spelling, clock.seconds, clock.nanoseconds, value);
}

static gboolean
parse_moment (PstType type, PstSpelling spelling, Cursor *cursor, gint64 *value)
{
  gint32 offset_seconds = 0;
  Clock clock = { 0 };
  gboolean has_clock;
  gint64 days;

  if (!take_date (cursor, spelling, &days))
    return FALSE;
  has_clock = take (cursor, ' ') || take (cursor, 'T');
  if (spelling == PST_SPELLING_CANONICAL && has_clock == (type.id == PST_TYPE_DATE))
    return FALSE;
  if (has_clock && !take_clock (cursor, 23, &clock))
    return FALSE;
  /* A wall clock is never taken for an instant, nor the other way round. */
  if (type.id == PST_TYPE_TIMESTAMP_TZ && !(has_clock && take_zone (cursor, &offset_seconds)))
    return FALSE;
  if (cursor->at != cursor->end)
    return FALSE;

  if (type.id != PST_TYPE_DATE)
    return to_units (type.scale, spelling, days * PST_SECONDS_PER_DAY + clock.seconds - offset_seconds,
                     clock.nanoseconds, value);
  *value = days;
  return ((clock.seconds == 0 && clock.nanoseconds == 0) || spelling == PST_SPELLING_ROUGH) &&
         ABS (days) < PST_DATE_INFINITY;
}

gboolean
pst_parse_temporal (PstType type, PstSpelling spelling, PstView text, gint64 *value)
{
  Cursor cursor = { text.data, text.data + text.length };

  if (type.id == PST_TYPE_TIME)
    return parse_time (type, spelling, &cursor, value);
  if (spelling != PST_SPELLING_CANONICAL &&
      (pst_view_is_word (text, "infinity") || pst_view_is_word (text, "-infinity")))
    {
      *value = type.id == PST_TYPE_DATE ? PST_DATE_INFINITY : PST_TIMESTAMP_INFINITY;
      *value *= text.data[0] == '-' ? -1 : 1;
      return TRUE;
    }
  return parse_moment (type, spelling, &cursor, value);
}
