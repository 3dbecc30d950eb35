/* A row is a zero byte, a bitmap of NULLs, and the other values end to end. Each
 * row has a cursor, and a pass over the cursors takes one column, so the type is
 * looked at once for a batch. A cursor that runs past its row is put back at the
 * end and noted; the padding makes the read that led there harmless.
 *
 * Values are taken as the server says it sent them, which is not always what it
 * announced when the statement was prepared. The exact casts bridge the two. */

#include "config.h"

#include "connectors/mysql/pst-my-decode.h"

#include "core/pst-calendar.h"
#include "core/pst-cast.h"
#include "core/pst-print.h"
#include "core/pst-text.h"

#include <glib/gi18n-lib.h>
#include <glib/gprintf.h>

#define FIRST_NULL_BIT (8 + 2)
#define MICROSECONDS_PER_DAY (PST_SECONDS_PER_DAY * (gint64) G_USEC_PER_SEC)

typedef struct
{
  const PstMyRows *rows;
  PstBatch *batch;
  guint32 *cursors;
  gboolean is_malformed;

  /* The column at hand. */
  guint place;
  PstType type;
  PstColumn *column;
} Decoder;

/* Year to microsecond, or sign to microsecond; the server leaves out trailing zeros. */
typedef struct __attribute__ ((packed))
{
  guint16 year;
  guint8 month, day, hour, minute, second;
  guint32 microsecond;
} Moment;

typedef struct __attribute__ ((packed))
{
  guint8 is_negative;
  guint32 days;
  guint8 hour, minute, second;
  guint32 microsecond;
} Duration;

static gpointer
allocate_values (Decoder *decoder, gsize width)
{
  return decoder->column->values = pst_batch_alloc (decoder->batch, decoder->rows->n_rows * width);
}

static void
make_null (Decoder *decoder, gsize row)
{
  if (decoder->column->validity == NULL)
    decoder->column->validity = pst_batch_alloc_validity (decoder->batch, decoder->rows->n_rows);
  pst_validity_clear (decoder->column->validity, row);
}

/* @any is the bitmaps of all rows, joined with OR. */
static void
take_nulls (Decoder *decoder, const guint8 *any, guint number)
{
  const PstMyRows *rows = decoder->rows;
  guint byte = (FIRST_NULL_BIT + number) / 8, shift = (FIRST_NULL_BIT + number) % 8;
  guint64 *validity;

  if ((any[byte] >> shift & 1) == 0)
    return;
  validity = decoder->column->validity = pst_batch_alloc_validity (decoder->batch, rows->n_rows);
  for (gsize row = 0; row < rows->n_rows; row++)
    validity[row / 64] ^= (guint64) (rows->data[rows->bounds[row] + byte] >> shift & 1) << row % 64;
}

/* Returns whether the value lay inside its row. */
static inline gboolean
advance (guint32 *restrict cursors, const guint32 *restrict bounds, gsize row, guint64 length)
{
  guint64 end = cursors[row] + length;

  cursors[row] = MIN (end, bounds[row + 1]);
  return end <= bounds[row + 1];
}

G_ALWAYS_INLINE static inline void
take_fixed (Decoder *decoder, gsize width, gboolean is_signed)
{
  const PstMyRows rows = *decoder->rows;
  const PstColumn column = *decoder->column;
  gsize slot_width = MAX (width, 4);
  guint8 *values = allocate_values (decoder, slot_width);
  guint32 *cursors = decoder->cursors;
  gboolean fits = TRUE;

  for (gsize row = 0; row < rows.n_rows; row++)
    {
      guint64 mask = -(guint64) pst_column_is_valid (&column, row);
      guint64 value = 0;

      memcpy (&value, rows.data + cursors[row], width);
      if (is_signed)
        value = width == 1 ? (guint64) (gint8) value : (guint64) (gint16) value;
      value &= mask;
      memcpy (values + row * slot_width, &value, slot_width);
      fits &= advance (cursors, rows.bounds, row, width & mask);
    }
  decoder->is_malformed |= !fits;
}

static PstView *
take_views (Decoder *decoder)
{
  const PstMyRows rows = *decoder->rows;
  const PstColumn column = *decoder->column;
  PstView *views = allocate_values (decoder, sizeof (PstView));
  guint32 *cursors = decoder->cursors;

  for (gsize row = 0; row < rows.n_rows; row++)
    {
      const guint8 *start = rows.data + cursors[row];
      gsize is_valid = pst_column_is_valid (&column, row);
      guint64 length = *start & -is_valid;
      gsize header = is_valid;

      if (G_UNLIKELY (length > 0xFB))
        {
          header += length == 0xFC ? 2 : length == 0xFD ? 3 : 8;
          length = 0;
          memcpy (&length, start + 1, header - 1);
          length = MIN (length, G_MAXUINT32);
        }
      views[row] = (PstView){ start + header, length };
      if (G_UNLIKELY (!advance (cursors, rows.bounds, row, header + length)))
        {
          views[row] = pst_view_empty ();
          decoder->is_malformed = TRUE;
        }
    }
  return views;
}

/* A value of at most 16 bytes, filled up with zeros. */
static inline void
unpack (PstView view, gpointer to, gsize size_bytes)
{
  static const guint8 masks[32] = { [0 ... 15] = 0xFF };
  PstUInt128 bytes, mask;

  memcpy (&bytes, view.data, sizeof bytes);
  memcpy (&mask, masks + 16 - MIN (view.length, 16), sizeof mask);
  bytes &= mask;
  memcpy (to, &bytes, size_bytes);
}

static void
check_text (Decoder *decoder, PstView *views)
{
  gsize n_rows = decoder->rows->n_rows;

  for (gsize row = 0; (row += PST_KERNEL (pst_text_count_utf8) (views + row, n_rows - row)) < n_rows; row++)
    {
      pst_batch_add_flaw (decoder->batch, PST_FLAW_OTHER, row, decoder->place, views[row].data,
                          views[row].length,
                          _("the text has bytes that are no character in its character set"));
      views[row] = pst_view_empty ();
      make_null (decoder, row);
    }
}

/* Bytes stay bytes, and anything else that comes as a string is text. */
static PstType
take_strings (Decoder *decoder)
{
  PstView *views = take_views (decoder);

  if (decoder->type.id == PST_TYPE_TEXT || decoder->type.id == PST_TYPE_JSON)
    check_text (decoder, views);
  return pst_type_get_storage (decoder->type) == PST_STORAGE_VIEW ? decoder->type : pst_type (PST_TYPE_TEXT);
}

static PstType
take_bits (Decoder *decoder)
{
  const PstView *views = take_views (decoder);
  guint64 *values = allocate_values (decoder, sizeof (guint64));

  for (gsize row = 0; row < decoder->rows->n_rows; row++)
    {
      values[row] = 0;
      decoder->is_malformed |= views[row].length > sizeof (guint64);
      for (gsize i = 0; i < views[row].length; i++)
        values[row] = values[row] << 8 | views[row].data[i];
    }
  return pst_type (PST_TYPE_UINT64);
}

static inline gint64
count_microseconds (gint64 days, guint hour, guint minute, guint second, guint32 microsecond)
{
  return (days * PST_SECONDS_PER_DAY + (hour * 60 + minute) * 60 + second) * G_USEC_PER_SEC + microsecond;
}

/* Appends a fraction without its trailing zeros to the @length bytes in @text, which has room. */
static PstView
finish_spelling (char *text, gsize length, guint32 microsecond)
{
  if (microsecond != 0)
    for (length += g_sprintf (text + length, ".%06u", microsecond); text[length - 1] == '0';)
      length--;
  return (PstView){ (const guint8 *) text, length };
}

static PstView
spell_moment (Decoder *decoder, const Moment *moment, gboolean is_date)
{
  char *text = pst_batch_alloc (decoder->batch, 64);
  gsize length = g_sprintf (text, "%04u-%02u-%02u", moment->year, moment->month, moment->day);

  if (!is_date)
    length += g_sprintf (text + length, " %02u:%02u:%02u", moment->hour, moment->minute, moment->second);
  return finish_spelling (text, length, moment->microsecond);
}

static inline gboolean
is_real_date (const Moment *moment)
{
  return moment->year != 0 && pst_civil_is_valid ((PstCivilDate){ moment->year, moment->month, moment->day });
}

/* Dates that no calendar has keep the server's spelling: in the text, or else in a flaw. */
static void
settle_odd_moments (Decoder *decoder, const PstView *packed, gboolean is_date)
{
  for (gsize row = 0; row < decoder->rows->n_rows; row++)
    {
      Moment moment;
      PstView text;

      unpack (packed[row], &moment, sizeof moment);
      if (!pst_column_is_valid (decoder->column, row) || is_real_date (&moment))
        continue;
      text = spell_moment (decoder, &moment, is_date);
      if (decoder->type.id == PST_TYPE_TEXT)
        ((PstView *) decoder->column->values)[row] = text;
      else
        {
          pst_batch_add_flaw (decoder->batch, PST_FLAW_ZERO_DATE, row, decoder->place, text.data, text.length,
                              _("\"%.*s\" is not a date of the calendar; --allow zero-dates makes it NULL"),
                              (int) text.length, text.data);
          make_null (decoder, row);
        }
    }
}

G_ALWAYS_INLINE static inline PstType
take_moments (Decoder *decoder, gboolean is_date, gboolean is_instant)
{
  const PstView *packed = take_views (decoder);
  gpointer values = allocate_values (decoder, is_date ? sizeof (gint32) : sizeof (gint64));
  PstType type =
      is_date ? pst_type (PST_TYPE_DATE)
              : pst_type_temporal (is_instant ? PST_TYPE_TIMESTAMP_TZ : PST_TYPE_TIMESTAMP, PST_UNIT_MICRO);
  gsize n_rows = decoder->rows->n_rows;
  gboolean has_odd = FALSE;

  for (gsize row = 0; row < n_rows; row++)
    {
      Moment moment;
      gint64 value = 0;

      unpack (packed[row], &moment, sizeof moment);
      if (G_LIKELY (is_real_date (&moment)))
        {
          value = pst_days_from_civil ((PstCivilDate){ moment.year, moment.month, moment.day });
          if (!is_date)
            value = count_microseconds (value, moment.hour, moment.minute, moment.second, moment.microsecond);
        }
      else
        has_odd |= pst_column_is_valid (decoder->column, row);
      if (is_date)
        ((gint32 *) values)[row] = (gint32) value;
      else
        ((gint64 *) values)[row] = value;
    }

  if (decoder->type.id == PST_TYPE_TEXT)
    {
      *decoder->column = pst_print_column (type, decoder->column, n_rows, decoder->batch);
      type = decoder->type;
    }
  if (has_odd)
    settle_odd_moments (decoder, packed, is_date);
  return type;
}

static void
spell_durations (Decoder *decoder, PstView *views)
{
  gsize room = sizeof "-103079215335:255:255.4294967295";
  char *text = pst_batch_alloc (decoder->batch, decoder->rows->n_rows * room);

  for (gsize row = 0; row < decoder->rows->n_rows; row++)
    if (pst_column_is_valid (decoder->column, row))
      {
        Duration duration;

        unpack (views[row], &duration, sizeof duration);
        views[row] = finish_spelling (text,
                                      g_sprintf (text, "%s%02zu:%02u:%02u", duration.is_negative ? "-" : "",
                                                 (gsize) duration.days * 24 + duration.hour, duration.minute,
                                                 duration.second),
                                      duration.microsecond);
        text += views[row].length;
      }
}

static gboolean
take_times (Decoder *decoder, PstType *type, GError **error)
{
  PstView *packed = take_views (decoder);
  gint64 *values;

  if (decoder->type.id == PST_TYPE_TEXT)
    {
      spell_durations (decoder, packed);
      *type = decoder->type;
      return TRUE;
    }

  *type = pst_type_temporal (PST_TYPE_TIME, PST_UNIT_MICRO);
  values = allocate_values (decoder, sizeof (gint64));
  for (gsize row = 0; row < decoder->rows->n_rows; row++)
    {
      Duration duration;

      unpack (packed[row], &duration, sizeof duration);
      values[row] = count_microseconds (MIN (duration.days, 2), duration.hour, duration.minute,
                                        duration.second, duration.microsecond);
      if (values[row] >= (duration.is_negative ? 1 : MICROSECONDS_PER_DAY))
        return pst_fail_at (error, PST_ERROR_MISFIT, row, decoder->place, _("a TIME is not a time of day"));
    }
  return TRUE;
}

static PstType
take_integers (Decoder *decoder, PstTypeId signed_id, gboolean is_unsigned)
{
  if (signed_id == PST_TYPE_INT64)
    take_fixed (decoder, 8, FALSE);
  else if (signed_id == PST_TYPE_INT32)
    take_fixed (decoder, 4, FALSE);
  else if (signed_id == PST_TYPE_INT16)
    take_fixed (decoder, 2, !is_unsigned);
  else
    take_fixed (decoder, 1, !is_unsigned);
  return pst_type (signed_id + (is_unsigned ? PST_TYPE_UINT8 - PST_TYPE_INT8 : 0));
}

/* Sets *@type to what the values were taken as. */
static gboolean
take_values (Decoder *decoder, const MYSQL_FIELD *sent, PstType *type, GError **error)
{
  gboolean is_unsigned = (sent->flags & UNSIGNED_FLAG) != 0;

  switch (sent->type)
    {
    case MYSQL_TYPE_TINY:
      *type = take_integers (decoder, PST_TYPE_INT8, is_unsigned);
      break;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      *type = take_integers (decoder, PST_TYPE_INT16, is_unsigned && sent->type != MYSQL_TYPE_YEAR);
      break;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      *type = take_integers (decoder, PST_TYPE_INT32, is_unsigned);
      break;
    case MYSQL_TYPE_LONGLONG:
      *type = take_integers (decoder, PST_TYPE_INT64, is_unsigned);
      break;
    case MYSQL_TYPE_FLOAT:
      take_integers (decoder, PST_TYPE_INT32, FALSE);
      *type = pst_type (PST_TYPE_FLOAT32);
      break;
    case MYSQL_TYPE_DOUBLE:
      take_integers (decoder, PST_TYPE_INT64, FALSE);
      *type = pst_type (PST_TYPE_FLOAT64);
      break;
    case MYSQL_TYPE_BIT:
      *type = take_bits (decoder);
      break;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
      *type = take_moments (decoder, TRUE, FALSE);
      break;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      *type = take_moments (decoder, FALSE, sent->type == MYSQL_TYPE_TIMESTAMP);
      break;
    case MYSQL_TYPE_TIME:
      return take_times (decoder, type, error);
    default:
      *type = take_strings (decoder);
      break;
    }
  return TRUE;
}

static gboolean
convert (Decoder *decoder, PstType taken, GError **error)
{
  PstCast cast = { taken, decoder->type, PST_SPELLING_ANY, .may_drop_utc = TRUE, .may_assume_utc = TRUE };
  PstColumn column = *decoder->column;
  guint64 n_changed = 0;

  if (pst_cast_get_kind (&cast) == PST_CAST_IMPOSSIBLE)
    return pst_fail_at (error, PST_ERROR_CHANGED, PST_NOWHERE, decoder->place,
                        _("the column's type has changed since the copy began"));
  if (pst_cast_column (&cast, &column, decoder->rows->n_rows, decoder->batch, decoder->column, &n_changed,
                       error))
    return TRUE;
  if (error != NULL)
    pst_error_get_place (*error)->column = decoder->place;
  return FALSE;
}

static gsize
measure_column (const Decoder *decoder)
{
  PstStorage storage = pst_type_get_storage (decoder->type);
  const PstView *views = decoder->column->values;
  gsize n_rows = decoder->rows->n_rows;
  gsize size_bytes = n_rows * pst_storage_get_width (storage);

  for (gsize row = 0; storage == PST_STORAGE_VIEW && row < n_rows; row++)
    size_bytes += views[row].length;
  return size_bytes;
}

gboolean
pst_my_decode (const PstMyRows *rows, const MYSQL_FIELD *columns, const gint *places, guint n_columns,
               const PstSchema *schema, PstBatch *batch, GError **error)
{
  gsize header_bytes = (FIRST_NULL_BIT + n_columns + 7) / 8;
  guint8 *any_null = memset (pst_batch_alloc (batch, header_bytes), 0, header_bytes);
  Decoder decoder = { rows, batch, pst_batch_alloc (batch, rows->n_rows * sizeof (guint32)) };
  gsize size_bytes = 0;

  for (gsize row = 0; row < rows->n_rows && !decoder.is_malformed; row++)
    {
      decoder.cursors[row] = rows->bounds[row];
      decoder.is_malformed = !advance (decoder.cursors, rows->bounds, row, header_bytes);
      for (gsize i = 0; i < header_bytes && !decoder.is_malformed; i++)
        any_null[i] |= rows->data[rows->bounds[row] + i];
    }

  for (guint i = 0; i < n_columns && !decoder.is_malformed; i++)
    {
      guint n_flaws = batch->flaws != NULL ? batch->flaws->len : 0;
      PstColumn skipped = { 0 };
      PstType taken;

      /* A column that nobody wants is taken as text, which refuses least. */
      decoder.place = places[i];
      decoder.type = places[i] >= 0 ? schema->fields[places[i]].type : pst_type (PST_TYPE_TEXT);
      decoder.column = places[i] >= 0 ? &batch->columns[places[i]] : &skipped;
      take_nulls (&decoder, any_null, i);
      if (!take_values (&decoder, &columns[i], &taken, error))
        return FALSE;
      if (places[i] < 0 || decoder.is_malformed)
        {
          if (n_flaws == 0)
            g_clear_pointer (&batch->flaws, g_array_unref);
          else
            g_array_set_size (batch->flaws, n_flaws);
          continue;
        }
      if (!convert (&decoder, taken, error))
        return FALSE;

      size_bytes += measure_column (&decoder);
    }

  if (decoder.is_malformed ||
      memcmp (decoder.cursors, rows->bounds + 1, rows->n_rows * sizeof (guint32)) != 0)
    return pst_fail (error, PST_ERROR_MALFORMED, _("The server sent a row that does not match its columns"));
  batch->n_rows = rows->n_rows;
  batch->size_bytes = size_bytes;
  return TRUE;
}
