/* The window reaches from the overlap below the watermark upwards, without end.
 * So a watermark that is too low costs only hashes, while one that is too high
 * hides rows, and a stray value must not become it:
 *
 *   - a time in the future is passed over;
 *   - so are a few numbers that are more than twice all the others. For that,
 *     numbers are tallied by their magnitude.
 *
 * While rows are still coming, `start` only rises and never passes where it will
 * end, so that what lies below it can be forgotten. */

#include "config.h"

#include "transfer/pst-watermark-window.h"

#include <stdlib.h>

#define FIRST_CAPACITY 4096
#define N_MAGNITUDES 128
/* With this many above them, numbers are not strays. Repeats of one value count once. */
#define MAX_STRAYS 1000
#define CUT_SAMPLES 255

typedef struct __attribute__ ((packed, aligned (8)))
{
  PstPosition position;
  guint64 hash;
} Entry;

typedef struct
{
  guint64 n_rows;
  PstPosition least;
  PstPosition greatest;
} Magnitude;

struct _PstWindow
{
  PstScale scale;
  PstPosition overlap;
  PstPosition now;
  PstPosition mark; /* so far */
  PstPosition start;
  Magnitude magnitudes[N_MAGNITUDES];

  PstBuffer *entries;
  gsize n_entries;
  gsize capacity;
  gsize max_rows;

  PstPosition cut;
  guint64 n_at_cut;
  gboolean counts_unplaced;
  guint64 n_unplaced;
};

PstWindow *
pst_window_new (gsize max_rows, PstPosition cut, gboolean counts_unplaced)
{
  PstWindow *self = g_new0 (PstWindow, 1);

  self->mark = self->start = PST_POSITION_NONE;
  self->max_rows = max_rows;
  self->capacity = MIN (FIRST_CAPACITY, max_rows);
  self->entries = pst_buffer_new (self->capacity * sizeof (Entry));
  self->cut = cut;
  self->counts_unplaced = counts_unplaced;
  return self;
}

void
pst_window_free (PstWindow *self)
{
  g_clear_pointer (&self->entries, pst_buffer_unref);
  g_free (self);
}

static void
raise_mark (PstWindow *self, PstPosition mark)
{
  self->mark = MAX (self->mark, mark);
  if (self->mark != PST_POSITION_NONE)
    self->start = MAX (self->start, self->mark - self->overlap);
}

void
pst_window_set_scale (PstWindow *self, PstScale scale, PstPosition overlap, PstPosition mark,
                      PstPosition from)
{
  self->scale = scale;
  self->overlap = overlap;
  self->now = pst_scale_get_now (scale);
  self->start = from;
  raise_mark (self, mark);
}

static void
tally (PstWindow *self, PstPosition position)
{
  guint64 high = (guint64) (position >> 64);
  guint n_bits = position <= 0 ? 0
                 : high != 0   ? 64 + g_bit_storage (high)
                               : g_bit_storage ((guint64) position);
  Magnitude *magnitude = &self->magnitudes[n_bits];

  if (magnitude->n_rows++ == 0)
    magnitude->least = magnitude->greatest = position;
  magnitude->least = MIN (magnitude->least, position);
  magnitude->greatest = MAX (magnitude->greatest, position);
}

static void
raise_mark_to_crowd (PstWindow *self)
{
  guint64 n_above = 0;

  for (guint i = N_MAGNITUDES; i-- > 0 && n_above <= MAX_STRAYS;)
    {
      const Magnitude *magnitude = &self->magnitudes[i];

      n_above += magnitude->least == magnitude->greatest ? magnitude->n_rows > 0 : magnitude->n_rows;
      if (n_above > MAX_STRAYS)
        raise_mark (self, magnitude->greatest);
    }
}

static void
raise_mark_to_first_gap (PstWindow *self)
{
  for (guint i = 0; i < N_MAGNITUDES; i++)
    if (self->magnitudes[i].n_rows > 0 &&
        (self->mark == PST_POSITION_NONE ||
         self->magnitudes[i].least <= 2 * MAX (self->mark, PST_POSITION_ONE) + self->overlap))
      raise_mark (self, self->magnitudes[i].greatest);
}

static gboolean
is_in_window (const PstWindow *self, PstPosition position)
{
  return position == PST_POSITION_NONE || position >= self->start;
}

gboolean
pst_window_observe (PstWindow *self, const PstPosition *positions, guint n_rows)
{
  PstPosition latest = PST_POSITION_NONE;

  for (guint row = 0; row < n_rows; row++)
    if (pst_scale_is_time (self->scale))
      latest = positions[row] <= self->now ? MAX (latest, positions[row]) : latest;
    else if (positions[row] != PST_POSITION_NONE)
      tally (self, positions[row]);
  raise_mark (self, latest);
  raise_mark_to_crowd (self);

  for (guint row = 0; row < n_rows; row++)
    if (is_in_window (self, positions[row]))
      return TRUE;
  return FALSE;
}

/* Returns whether a row's hash is to be kept, and counts it where that has to do instead. */
static gboolean
admit (PstWindow *self, PstPosition position)
{
  if (position == PST_POSITION_NONE)
    {
      self->n_unplaced += self->counts_unplaced;
      return !self->counts_unplaced;
    }
  self->n_at_cut += position == self->cut;
  return position > self->cut && position >= self->start;
}

static void
prune (PstWindow *self)
{
  Entry *entries = (Entry *) self->entries->data;
  gsize n_kept = 0;

  for (gsize i = 0; i < self->n_entries; i++)
    if (admit (self, entries[i].position))
      entries[n_kept++] = entries[i];
  self->n_entries = n_kept;
}

static int
compare_entries (const void *a, const void *b)
{
  return (((const Entry *) a)->position > ((const Entry *) b)->position) -
         (((const Entry *) a)->position < ((const Entry *) b)->position);
}

/* Gives up the hashes of about the lowest quarter, or of the rows without a position if they are that many.
 */
static void
cut_lowest (PstWindow *self)
{
  const Entry *entries = (const Entry *) self->entries->data;
  Entry samples[CUT_SAMPLES];
  PstPosition cut;

  for (gsize i = 0; i < CUT_SAMPLES; i++)
    samples[i] = entries[i * self->n_entries / CUT_SAMPLES];
  qsort (samples, CUT_SAMPLES, sizeof (Entry), compare_entries);
  cut = samples[CUT_SAMPLES / 4].position;

  self->counts_unplaced |= cut == PST_POSITION_NONE;
  if (cut != PST_POSITION_NONE)
    {
      self->cut = cut;
      self->n_at_cut = 0;
    }
  prune (self);
}

static void
make_room (PstWindow *self)
{
  prune (self);
  if (self->n_entries > self->capacity / 2 && self->capacity < self->max_rows)
    {
      g_autoptr (PstBuffer) old = self->entries;

      self->capacity = self->capacity * 16 < self->max_rows ? self->capacity * 4 : self->max_rows;
      self->entries = pst_buffer_new (self->capacity * sizeof (Entry));
      memcpy (self->entries->data, old->data, self->n_entries * sizeof (Entry));
    }
  else if (self->n_entries > self->capacity / 8 * 7)
    cut_lowest (self);
}

void
pst_window_add (PstWindow *self, const PstPosition *positions, const guint64 *hashes, guint n_rows)
{
  for (guint row = 0; row < n_rows; row++)
    {
      if (self->n_entries == self->capacity)
        make_room (self);
      if (admit (self, positions[row]))
        ((Entry *) self->entries->data)[self->n_entries++] = (Entry){ positions[row], hashes[row] };
    }
}

static int
compare_hashes (const void *a, const void *b)
{
  return (*(const guint64 *) a > *(const guint64 *) b) - (*(const guint64 *) a < *(const guint64 *) b);
}

void
pst_window_finish (PstWindow *self, PstWatermarkState *state)
{
  guint64 *hashes = (guint64 *) self->entries->data;

  raise_mark_to_first_gap (self);
  prune (self);
  for (gsize i = 0; i < self->n_entries; i++)
    hashes[i] = ((const Entry *) self->entries->data)[i].hash;
  qsort (hashes, self->n_entries, sizeof *hashes, compare_hashes);

  state->hashes = g_steal_pointer (&self->entries);
  state->n_hashes = self->n_entries;
  state->mark = self->mark;
  state->start = self->start;
  state->n_unplaced = self->n_unplaced;
  if (self->cut != PST_POSITION_NONE && self->cut >= self->start)
    {
      state->cut = self->cut;
      state->n_at_cut = self->n_at_cut;
    }
}
