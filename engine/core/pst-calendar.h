/* The proleptic Gregorian calendar, with year 0 as 1 BC. Years are counted
 * from March inside, which puts the leap day last. */

#pragma once

#include <glib.h>

#define PST_SECONDS_PER_DAY 86400

typedef struct
{
  gint32 year;
  guint32 month; /* 1 to 12 */
  guint32 day;   /* 1 to 31 */
} PstCivilDate;

/* Enough whole 400-year cycles to make every date of a 64-bit millisecond clock positive. */
#define PST_CALENDAR_CYCLES G_GINT64_CONSTANT (1000000)
#define PST_CALENDAR_EPOCH_DAYS (719468 + 146097 * PST_CALENDAR_CYCLES)

static inline gint64
pst_days_from_civil (PstCivilDate date)
{
  guint32 is_early = date.month <= 2;
  guint32 year = (guint32) (date.year + 400 * PST_CALENDAR_CYCLES) - is_early;
  guint32 month = date.month + 12 * is_early - 3;
  guint32 century = year / 100;

  return (gint64) year * 1461 / 4 - century + century / 4 + (153 * month + 2) / 5 + date.day - 1 -
         PST_CALENDAR_EPOCH_DAYS;
}

/* 0001-01-01 and 9999-12-31. */
#define PST_CALENDAR_FIRST_COMMON_DAY (-719162)
#define PST_CALENDAR_LAST_COMMON_DAY 2932896

/* Right for the common days above. It needs only 32 bits, so a loop over it is vectorised. */
static inline PstCivilDate
pst_civil_from_common_days (gint32 days)
{
  guint32 quarters = 4 * ((guint32) days + 719468) + 3;
  guint32 century_quarters = quarters % 146097 | 3;
  guint32 day_of_year = century_quarters % 1461 / 4;
  guint32 month = (5 * day_of_year + 2) / 153;
  guint32 is_early = month >= 10;

  return (PstCivilDate){
    .year = (gint32) (quarters / 146097 * 100 + century_quarters / 1461 + is_early),
    .month = month + 3 - 12 * is_early,
    .day = day_of_year - (153 * month + 2) / 5 + 1,
  };
}

static inline PstCivilDate
pst_civil_from_days (gint64 days)
{
  guint64 shifted = days + 146097 * PST_CALENDAR_CYCLES;
  PstCivilDate date = pst_civil_from_common_days ((gint32) (shifted % 146097));

  date.year += (gint32) (400 * ((gint64) (shifted / 146097) - PST_CALENDAR_CYCLES));
  return date;
}

static inline gboolean
pst_civil_is_valid (PstCivilDate date)
{
  static const guint8 month_days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

  if (G_LIKELY (date.month - 1 < 12 && date.day - 1 < month_days[date.month - 1]))
    return TRUE;
  return date.month == 2 && date.day == 29 && date.year % 4 == 0 &&
         (date.year % 100 != 0 || date.year % 400 == 0);
}
