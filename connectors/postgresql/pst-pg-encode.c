/* The reverse of decoding. Each column is first brought into a shape whose size
 * is known: a fixed width, or views. That gives every row its place. Then each row
 * of a tile has a cursor, and one loop per shape steps them all over one column.
 *
 * The server takes a numeric with zeros at either end, so all of a batch's decimals
 * get as many digits as the largest needs, and are of fixed width too. */

#include "config.h"

#include "connectors/postgresql/pst-pg-encode.h"

#include "connectors/postgresql/pst-pg-numeric.h"
#include "core/pst-print.h"

#include <glib/gi18n-lib.h>

#define TILE_ROWS 128
#define TILE_BYTES (32 * PST_KIB)
#define NULL_LENGTH G_MAXUINT32

/* The locale in which money is written as text has this many decimals. */
#define MONEY_TEXT_SCALE 2

typedef enum
{
  SHAPE_8,
  SHAPE_16,
  SHAPE_32,
  SHAPE_64,
  SHAPE_DATE,
  SHAPE_TIMESTAMP,
  SHAPE_INTERVAL,
  SHAPE_UUID,
  SHAPE_DECIMAL, /* 64-bit values that span up to four digits */
  SHAPE_BYTES,
  SHAPE_JSONB,
  SHAPE_TEXT, /* escaped, for the text format */
} Shape;

/* One column of the current batch. */
typedef struct
{
  Shape shape;
  PstColumn column;
  guint width; /* of a value, besides a view's bytes */

  guint64 header; /* of a positive decimal */
  guint64 factor; /* that fills its last digit */
  guint8 terminator;
} Lane;

struct _PstPgEncoder
{
  const PstSchema *schema;
  const PstPgColumn *columns;
  gboolean is_text;

  PstBatch *scratch;
  Lane *lanes;
  gsize *row_bytes;
  guint n_rows;
  guint next_row;
};

PstPgEncoder *
pst_pg_encoder_new (const PstSchema *schema, const PstPgColumn *columns)
{
  PstPgEncoder *self = g_new (PstPgEncoder, 1);

  *self = (PstPgEncoder){ schema, columns, .scratch = pst_batch_new (0),
                          .lanes = g_new (Lane, schema->n_fields) };
  for (guint i = 0; i < schema->n_fields; i++)
    self->is_text |= columns[i].fetch != PST_PG_FETCH_BINARY && schema->fields[i].type.id == PST_TYPE_TEXT;
  return self;
}

void
pst_pg_encoder_free (PstPgEncoder *self)
{
  pst_batch_free (self->scratch);
  g_free (self->lanes);
  g_free (self);
}

gboolean
pst_pg_encoder_is_text (const PstPgEncoder *self)
{
  return self->is_text;
}

static gboolean
refuse (const PstPgEncoder *self, guint index, const PstColumn *column, PstType type, guint row,
        GError **error)
{
  PstColumn one = pst_column_slice (column, pst_type_get_storage (type), row, 1, self->scratch);
  const PstView *text = pst_print_column (type, &one, 1, self->scratch).values;
  g_autofree char *shown = pst_quote_value (text->data, text->length);

  return pst_fail_at (error, PST_ERROR_VALUE, row, index, _("%s cannot be stored exactly as %s"), shown,
                      self->schema->fields[index].source_type);
}

static inline gboolean
is_nan (const PstColumn *column, gsize row, gsize width, PstInt128 nan)
{
  return nan == (width == 4   ? ((const gint32 *) column->values)[row]
                 : width == 8 ? ((const gint64 *) column->values)[row]
                              : ((const PstInt128 *) column->values)[row]);
}

/* Like pst_print_column(), but knows the decimal that stands for NaN. */
static PstColumn
print_column (const PstPgEncoder *self, PstType type, const PstPgColumn *target, const PstColumn *column)
{
  static const guint8 nan_text[3 + PST_PADDING] = "NaN";
  gsize width = pst_storage_get_width (pst_type_get_storage (type));
  PstColumn numbers = { NULL, column->validity };
  PstColumn text;
  PstInt128 nan;

  if (type.id != PST_TYPE_DECIMAL || target->base.oid != PST_PG_OID_NUMERIC)
    return pst_print_column (type, column, self->n_rows, self->scratch);
  nan = pst_decimal_get_nan (type);
  numbers.values =
      memcpy (pst_batch_alloc (self->scratch, self->n_rows * width), column->values, self->n_rows * width);
  for (gsize row = 0; row < self->n_rows; row++)
    if (is_nan (column, row, width, nan))
      memset ((guint8 *) numbers.values + row * width, 0, width);
  text = pst_print_column (type, &numbers, self->n_rows, self->scratch);
  for (gsize row = 0; row < self->n_rows; row++)
    if (is_nan (column, row, width, nan))
      ((PstView *) text.values)[row] = (PstView){ nan_text, 3 };
  return text;
}

/* Each of these three returns the first row that does not fit, or n_rows. */

static guint
parse_numerics (const PstPgEncoder *self, const PstColumn *text, gint32 modifier, Lane *lane)
{
  PstView *parsed = pst_batch_alloc (self->scratch, self->n_rows * sizeof (PstView));
  gint32 kept_scale = pst_pg_numeric_get_kept_scale (modifier);
  const PstView *views = text->values;
  gsize room = 0;
  guint8 *out;

  for (guint row = 0; row < self->n_rows; row++)
    room += pst_pg_numeric_get_max_size (views[row].length);
  out = pst_batch_alloc (self->scratch, room);
  *lane = (Lane){ SHAPE_BYTES, { parsed, text->validity } };
  for (guint row = 0; row < self->n_rows; row++)
    {
      gboolean is_valid = pst_column_is_valid (text, row);
      gsize size = is_valid ? pst_pg_numeric_parse (views[row], kept_scale, out) : 0;

      if (size == 0 && is_valid)
        return row;
      parsed[row] = (PstView){ out, size };
      out += size;
    }
  return self->n_rows;
}

/* Makes the lane's integers 64 bits wide. */
static guint
narrow_integers (const PstPgEncoder *self, PstStorage storage, Lane *lane)
{
  gconstpointer values = lane->column.values;
  gint64 *narrow;

  if (storage == PST_STORAGE_64)
    return self->n_rows;
  lane->column.values = narrow = pst_batch_alloc (self->scratch, self->n_rows * sizeof (gint64));
  for (guint row = 0; storage == PST_STORAGE_32 && row < self->n_rows; row++)
    narrow[row] = ((const gint32 *) values)[row];
  for (guint row = 0; storage == PST_STORAGE_128 && row < self->n_rows; row++)
    {
      narrow[row] = (gint64) ((const PstInt128 *) values)[row];
      if (narrow[row] != ((const PstInt128 *) values)[row])
        return row;
    }
  return self->n_rows;
}

static guint
check_microseconds (const PstView *views, guint n_rows)
{
  for (guint row = 0; row < n_rows; row++)
    {
      gint n_decimals = -1;

      for (gsize at = 0; at < views[row].length; at++)
        {
          guint8 byte = views[row].data[at];

          if (!g_ascii_isdigit (byte))
            n_decimals = byte == '.' ? 0 : -1;
          else if (n_decimals >= 0 && ++n_decimals > PST_UNIT_MICRO && byte != '0')
            return row;
        }
    }
  return n_rows;
}

static gboolean
shape_short_decimals (const PstPgEncoder *self, PstType type, Lane *lane)
{
  PstPgScaling scaling = pst_pg_scaling_for (type);
  const gint64 *values;
  guint64 bound = 0;
  guint n_digits = 1;

  if (narrow_integers (self, pst_type_get_storage (type), lane) < self->n_rows)
    return FALSE;
  values = lane->column.values;
  for (guint row = 0; row < self->n_rows; row++)
    bound = MAX (bound, values[row] < 0 ? -(guint64) values[row] : (guint64) values[row]);
  if (bound >= scaling.short_limit)
    return FALSE;

  lane->shape = SHAPE_DECIMAL;
  lane->factor = pst_powers_of_ten[scaling.n_spare];
  for (bound *= lane->factor; bound >= 10000; bound /= 10000)
    n_digits++;
  lane->width = PST_PG_NUMERIC_HEADER_BYTES + 2 * n_digits;
  lane->header = pst_pg_numeric_pack_header (
      n_digits, (gint16) ((gint32) n_digits - 1 - scaling.n_fraction_digits), 0, type.scale);
  return TRUE;
}

/* Returns the first row that does not fit, or n_rows. */
static guint
shape_binary (const PstPgEncoder *self, PstType type, const PstPgColumn *target, const PstColumn *column,
              Lane *lane)
{
  static const Lane plain[] = {
    [PST_PG_WIRE_BOOL] = { SHAPE_8, .width = 1 },
    [PST_PG_WIRE_INT16] = { SHAPE_16, .width = 2 },
    [PST_PG_WIRE_32] = { SHAPE_32, .width = 4 },
    [PST_PG_WIRE_64] = { SHAPE_64, .width = 8 },
    [PST_PG_WIRE_MONEY] = { SHAPE_64, .width = 8 },
    [PST_PG_WIRE_DATE] = { SHAPE_DATE, .width = 4 },
    [PST_PG_WIRE_TIMESTAMP] = { SHAPE_TIMESTAMP, .width = 8 },
    [PST_PG_WIRE_INTERVAL] = { SHAPE_INTERVAL, .width = 16 },
    [PST_PG_WIRE_UUID] = { SHAPE_UUID, .width = 16 },
    [PST_PG_WIRE_BYTES] = { SHAPE_BYTES },
    [PST_PG_WIRE_JSONB] = { SHAPE_JSONB, .width = 1 },
  };
  PstColumn text;

  *lane = plain[type.id == PST_TYPE_INTERVAL ? PST_PG_WIRE_INTERVAL : target->wire];
  lane->column = *column;
  if (target->wire == PST_PG_WIRE_MONEY)
    return narrow_integers (self, PST_STORAGE_128, lane);
  if (target->base.oid != PST_PG_OID_NUMERIC ||
      (type.id == PST_TYPE_DECIMAL && shape_short_decimals (self, type, lane)))
    return self->n_rows;
  text = print_column (self, type, target, column);
  return parse_numerics (self, &text, target->base.modifier, lane);
}

static inline gboolean
needs_escaping (PstView text)
{
  for (gsize at = 0; at < text.length; at += PST_VECTOR_BYTES)
    {
      PstVector bytes = pst_vector_load (text.data + at);
      PstVector special = (PstVector) (bytes <= '\r') | pst_vector_equal (bytes, pst_vector_splat ('\\'));

      if ((pst_vector_mask (special) & pst_low_bits (MIN (text.length - at, PST_VECTOR_BYTES))) != 0)
        return TRUE;
    }
  return FALSE;
}

/* With every backslash doubled, no value reads as \N or as the \. that ends the data. */
static PstView
escape (PstView text, PstBatch *scratch)
{
  static const guint8 letters[256] = { ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\' };
  guint8 *escaped = pst_batch_alloc (scratch, 2 * text.length);
  gsize length = 0;

  for (gsize at = 0; at < text.length; at++)
    {
      guint8 letter = letters[text.data[at]];

      escaped[length] = '\\';
      length += letter != 0;
      escaped[length++] = letter != 0 ? letter : text.data[at];
    }
  return (PstView){ escaped, length };
}

/* Returns the first row that does not fit, or n_rows. */
static guint
shape_text (const PstPgEncoder *self, PstType type, const PstPgColumn *target, const PstColumn *column,
            Lane *lane)
{
  static const guint8 null_mark[2 + PST_PADDING] = "\\N";
  PstView *cells = pst_batch_alloc (self->scratch, self->n_rows * sizeof (PstView));
  gboolean may_need_escapes = pst_type_get_storage (type) == PST_STORAGE_VIEW;
  guint n_fitting = self->n_rows;
  const PstView *views;
  PstColumn text;

  if (target->wire == PST_PG_WIRE_MONEY)
    type.scale = MONEY_TEXT_SCALE;
  text = print_column (self, type, target, column);
  views = text.values;
  if (type.id == PST_TYPE_TEXT && target->base.oid == PST_PG_OID_NUMERIC)
    n_fitting = parse_numerics (self, &text, target->base.modifier, lane);
  else if (type.id == PST_TYPE_TEXT && pst_pg_type_has_seconds (&target->base))
    n_fitting = check_microseconds (views, self->n_rows);

  for (guint row = 0; row < self->n_rows; row++)
    cells[row] = !pst_column_is_valid (column, row)                ? (PstView){ null_mark, 2 }
                 : may_need_escapes && needs_escaping (views[row]) ? escape (views[row], self->scratch)
                                                                   : views[row];
  *lane = (Lane){ SHAPE_TEXT, { cells }, .width = 1, .terminator = '\t' };
  return n_fitting;
}

static void
measure_rows (PstPgEncoder *self)
{
  gsize *restrict row_bytes = self->row_bytes =
      pst_batch_alloc (self->scratch, self->n_rows * sizeof (gsize));
  gsize fixed_bytes = self->is_text ? 0 : 2 + 4 * (gsize) self->schema->n_fields;
  gsize n_rows = self->n_rows;

  for (guint i = 0; i < self->schema->n_fields; i++)
    fixed_bytes += self->lanes[i].width;
  for (gsize row = 0; row < n_rows; row++)
    row_bytes[row] = fixed_bytes;
  for (guint i = 0; i < self->schema->n_fields; i++)
    {
      const Lane lane = self->lanes[i];

      for (gsize row = 0; lane.shape >= SHAPE_BYTES && row < n_rows; row++)
        row_bytes[row] += ((const PstView *) lane.column.values)[row].length;
      for (gsize row = 0; lane.column.validity != NULL && row < n_rows; row++)
        row_bytes[row] -= (gsize) lane.width * !pst_column_is_valid (&lane.column, row);
    }
}

gboolean
pst_pg_encoder_start (PstPgEncoder *self, const PstBatch *batch, GError **error)
{
  pst_batch_reset (self->scratch);
  self->n_rows = self->next_row = batch->n_rows;
  for (guint i = 0; i < self->schema->n_fields; i++)
    {
      PstType type = self->schema->fields[i].type;
      PstColumn column =
          pst_column_flatten (&batch->columns[i], pst_type_get_storage (type), batch->n_rows, self->scratch);
      guint n_fitting = (self->is_text ? shape_text : shape_binary) (self, type, &self->columns[i], &column,
                                                                     &self->lanes[i]);

      if (n_fitting < batch->n_rows)
        return refuse (self, i, &column, type, n_fitting, error);
    }
  self->lanes[self->schema->n_fields - 1].terminator = '\n';
  measure_rows (self);
  self->next_row = 0;
  return TRUE;
}

PST_INLINE void
store_32 (guint8 *to, guint32 word)
{
  pst_store_32 (to, GUINT32_TO_BE (word));
}

PST_INLINE void
store_64 (guint8 *to, guint64 word)
{
  pst_store_64 (to, GUINT64_TO_BE (word));
}

/* A moment too early to shift stays too early for the server, and does not wrap or become infinite. */
PST_INLINE gint64
shift_epoch (gint64 moment, gint64 epoch, gint64 infinity)
{
  if (G_UNLIKELY (moment == infinity || moment == -infinity))
    return moment > 0 ? infinity : -infinity - 1;
  return MAX (moment, epoch - infinity) - epoch;
}

/* The header goes over those of the four digits that are not sent. */
PST_INLINE void
put_decimal (const Lane *lane, gint64 value, guint8 *out)
{
  guint64 magnitude = (value < 0 ? -(guint64) value : (guint64) value) * lane->factor;
  guint64 high = (guint32) (magnitude / 100000000);
  guint64 low = (guint32) (magnitude % 100000000);

  store_64 (out + lane->width - 8, high / 10000 << 48 | high % 10000 << 32 | low / 10000 << 16 | low % 10000);
  store_64 (out, lane->header | (guint64) (value < 0) * PST_PG_NUMERIC_NEGATIVE << 16);
}

/* The quick copy may spill into later columns, but not into the next row. */
PST_INLINE void
put_view (PstView view, guint8 *out, const guint8 *row_end)
{
  if (view.length <= 64 && out + view.length + 32 <= row_end)
    pst_copy_padded (out, view.data, view.length);
  else
    memcpy (out, view.data, view.length);
}

PST_INLINE void
put_fixed (const Lane *lane, Shape shape, gsize row, guint8 *out)
{
  gconstpointer values = lane->column.values;

  if (shape == SHAPE_8)
    *out = ((const guint8 *) values)[row];
  else if (shape == SHAPE_16)
    memcpy (out, &(guint16){ GUINT16_TO_BE (((const gint32 *) values)[row]) }, 2);
  else if (shape == SHAPE_32)
    store_32 (out, ((const guint32 *) values)[row]);
  else if (shape == SHAPE_64)
    store_64 (out, ((const guint64 *) values)[row]);
  else if (shape == SHAPE_DATE)
    store_32 (out, shift_epoch (((const gint32 *) values)[row], PST_PG_EPOCH_DAYS, PST_DATE_INFINITY));
  else if (shape == SHAPE_TIMESTAMP)
    store_64 (
        out, shift_epoch (((const gint64 *) values)[row], PST_PG_EPOCH_MICROSECONDS, PST_TIMESTAMP_INFINITY));
  else if (shape == SHAPE_DECIMAL)
    put_decimal (lane, ((const gint64 *) values)[row], out);
  else if (shape == SHAPE_UUID)
    memcpy (out, (const guint8 *) values + 16 * row, 16);
  else
    {
      const PstInterval *interval = (const PstInterval *) values + row;

      store_64 (out, interval->microseconds);
      store_32 (out + 8, interval->days);
      store_32 (out + 12, interval->months);
    }
}

typedef struct
{
  guint8 *cursors[TILE_ROWS];
  guint8 *ends[TILE_ROWS];
  gsize first_row;
  gsize n_rows;
} Tile;

PST_INLINE void
put_fields (Tile *tile, const Lane *shared, Shape shape)
{
  const Lane lane = *shared;
  const gsize n_rows = tile->n_rows;

  for (gsize i = 0, row = tile->first_row; i < n_rows; i++, row++)
    {
      PstView view = shape >= SHAPE_BYTES ? ((const PstView *) lane.column.values)[row] : (PstView){ NULL };
      guint8 *out = tile->cursors[i];

      if (shape == SHAPE_TEXT)
        {
          put_view (view, out, tile->ends[i]);
          out[view.length] = lane.terminator;
          tile->cursors[i] = out + view.length + 1;
          continue;
        }
      if (!pst_column_is_valid (&lane.column, row))
        {
          store_32 (out, NULL_LENGTH);
          tile->cursors[i] = out + 4;
          continue;
        }
      store_32 (out, lane.width + view.length);
      tile->cursors[i] = out + 4 + lane.width + view.length;
      if (shape == SHAPE_JSONB)
        out[4] = PST_PG_JSONB_VERSION;
      if (shape >= SHAPE_BYTES)
        put_view (view, out + 4 + lane.width, tile->ends[i]);
      else
        put_fixed (&lane, shape, row, out + 4);
    }
}

static void
dispatch_fields (Tile *tile, const Lane *lane)
{
#define SPECIALISE(constant) \
  case constant: \
    put_fields (tile, lane, constant); \
    break

  switch (lane->shape)
    {
      SPECIALISE (SHAPE_8);
      SPECIALISE (SHAPE_16);
      SPECIALISE (SHAPE_32);
      SPECIALISE (SHAPE_64);
      SPECIALISE (SHAPE_DATE);
      SPECIALISE (SHAPE_TIMESTAMP);
      SPECIALISE (SHAPE_INTERVAL);
      SPECIALISE (SHAPE_UUID);
      SPECIALISE (SHAPE_DECIMAL);
      SPECIALISE (SHAPE_BYTES);
      SPECIALISE (SHAPE_JSONB);
      SPECIALISE (SHAPE_TEXT);
    }
}

gboolean
pst_pg_encoder_take (PstPgEncoder *self, PstBuffer **buffer, gsize *length)
{
  const gsize *row_bytes = self->row_bytes + self->next_row;
  guint16 n_fields = GUINT16_TO_BE (self->schema->n_fields);
  gsize max_rows = MIN (self->n_rows - self->next_row, TILE_ROWS);
  gsize tile_bytes = 0;
  guint8 *out;
  Tile tile;

  if (max_rows == 0)
    return FALSE;
  tile.first_row = self->next_row;
  for (tile.n_rows = 0; tile.n_rows < max_rows && tile_bytes < TILE_BYTES; tile.n_rows++)
    tile_bytes += row_bytes[tile.n_rows];
  pst_buffer_reserve (buffer, *length, *length + tile_bytes);

  out = (*buffer)->data + *length;
  for (gsize i = 0; i < tile.n_rows; i++)
    {
      memcpy (out, &n_fields, sizeof n_fields);
      tile.cursors[i] = out + (self->is_text ? 0 : sizeof n_fields);
      tile.ends[i] = out += row_bytes[i];
    }
  for (guint i = 0; i < self->schema->n_fields; i++)
    dispatch_fields (&tile, &self->lanes[i]);
  self->next_row += tile.n_rows;
  *length += tile_bytes;
  return TRUE;
}
