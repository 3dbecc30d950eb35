/* Reading ahead of a caller who has announced ranges. The allowance is spent in
 * one of two ways.
 *
 * In order: pieces are requested from the lowest offset upwards, and one request
 * runs on over neighbouring ranges. That suits one long range, ranges that all
 * fit, and short ranges that are each swallowed whole.
 *
 * In turns: each range has its own share, so that none can starve the others.
 * That suits the long column chunks of a large row group. It is also the way out
 * when a range is read that the first way has not reached and has no room for. */

#include "config.h"

#include "connect/pst-remote-input.h"

#include "connect/pst-fetch.h"

#define MIN_PIECE_BYTES PST_MIB
#define GOOD_PIECE_BYTES (5 * PST_MIB) /* Azurite stops to hash any range of up to 4 MiB */
#define MAX_PIECE_BYTES (8 * PST_MIB)
#define MAX_PIECES_PER_WINDOW 4
#define MAX_GAP_BYTES (64 * PST_KIB) /* cheaper to fetch than to leave out */
#define USUAL_PAGE_BYTES PST_MIB
#define MIN_NEARBY_BYTES (256 * PST_KIB)
#define MAX_NEARBY_BYTES (4 * PST_MIB)

typedef struct
{
  guint64 start;
  guint64 end;
  PstBuffer *buffer;
  PstFetch *fetch; /* NULL once the bytes are there */
  guint n_ranges;  /* that still need it */
} Piece;

/* What is left of an announced range. */
typedef struct
{
  guint64 start;
  guint64 requested_end;
  guint64 end;
  GQueue pieces; /* from start to requested_end */
} Range;

typedef struct
{
  PstInput parent;
  PstStore *store;
  PstObject *object;

  gsize allowance_bytes;
  gsize held_bytes;
  GPtrArray *ranges; /* sorted, disjoint and not empty */
  guint64 expected_bytes;
  gboolean needs_plan;
  gboolean is_in_turns;
  gsize piece_bytes; /* in order: the size of a request, */
  guint64 frontier;  /* and the offset below which everything is requested */

  Piece nearby; /* the latest request for bytes that nobody announced */
} RemoteInput;

static Range *
get_range (RemoteInput *self, guint index)
{
  return index < self->ranges->len ? self->ranges->pdata[index] : NULL;
}

/* The index of the first range that ends after @offset. */
static guint
find_range (RemoteInput *self, guint64 offset)
{
  guint low = 0;

  for (guint high = self->ranges->len; low < high;)
    {
      guint middle = low + (high - low) / 2;

      if (get_range (self, middle)->end <= offset)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static void
drop_first_piece (RemoteInput *self, Range *range)
{
  Piece *piece = g_queue_pop_head (&range->pieces);

  if (--piece->n_ranges > 0)
    return;
  g_clear_pointer (&piece->fetch, pst_fetch_free);
  self->held_bytes -= piece->buffer->capacity;
  pst_buffer_unref (piece->buffer);
  g_free (piece);
}

static void
drop_all_pieces (RemoteInput *self)
{
  for (guint i = 0; i < self->ranges->len; i++)
    {
      Range *range = get_range (self, i);

      while (range->pieces.length > 0)
        drop_first_piece (self, range);
      range->requested_end = range->start;
    }
  self->needs_plan = TRUE;
}

/* The caller is done with everything in @range before @offset. */
static void
advance (RemoteInput *self, Range *range, guint64 offset)
{
  self->expected_bytes -= offset - range->start;
  range->start = offset;
  range->requested_end = MAX (range->requested_end, offset);
  while (range->pieces.length > 0 && MIN (((Piece *) range->pieces.head->data)->end, range->end) <= offset)
    drop_first_piece (self, range);
}

/* A fifth of the allowance is kept for the rounding of buffers. The rest goes
 * half in equal parts and half by length, as longer ranges are read faster. */
static gsize
get_share (RemoteInput *self, const Range *range)
{
  double by_length = (double) (range->end - range->start) / (double) self->expected_bytes;

  return (gsize) ((double) self->allowance_bytes * 0.4 * (by_length + 1.0 / self->ranges->len));
}

/* Several requests make up a window, so that it refills while it is being read. */
static gsize
choose_piece_bytes (gsize window_bytes)
{
  gsize n_pieces = MIN (window_bytes / GOOD_PIECE_BYTES, MAX_PIECES_PER_WINDOW);

  if (n_pieces < 2)
    n_pieces = CLAMP (window_bytes / MIN_PIECE_BYTES, 2, MAX_PIECES_PER_WINDOW);
  return CLAMP (window_bytes / n_pieces, 1, MAX_PIECE_BYTES);
}

static gsize
round_down (gsize piece_bytes)
{
  return piece_bytes > PST_MIB ? piece_bytes - piece_bytes % PST_MIB : piece_bytes;
}

/* Whether a request that has got as far as @end should run on into @next. */
static gboolean
can_join (RemoteInput *self, guint64 end, const Range *next, guint64 limit)
{
  if (next == NULL || next->requested_end > next->start || next->start - end > MAX_GAP_BYTES)
    return FALSE;
  if (self->is_in_turns)
    return next->end <= limit && next->end - end <= get_share (self, next);
  return next->start < limit;
}

/* Requests up to @max_bytes more of a range that has some left, if the allowance has room. */
static gboolean
request_piece (RemoteInput *self, guint index, gsize max_bytes)
{
  Range *range = get_range (self, index);
  guint64 start = range->requested_end;
  guint64 end = MIN (range->end, start + max_bytes);
  guint64 limit = start + (self->is_in_turns ? MAX (max_bytes, MIN_PIECE_BYTES) : max_bytes);
  guint n_ranges = 1;
  Piece *piece;

  while (end == range->end && can_join (self, end, get_range (self, index + n_ranges), limit))
    {
      range = get_range (self, index + n_ranges++);
      end = MIN (range->end, limit);
    }
  if (self->held_bytes + (end - start) > self->allowance_bytes)
    return FALSE;

  piece = g_new (Piece, 1);
  *piece =
      (Piece){ .start = start, .end = end, .buffer = pst_buffer_new (end - start), .n_ranges = n_ranges };
  piece->fetch = pst_fetch_start (self->store, self->object, start, piece->buffer->data, end - start);
  self->held_bytes += piece->buffer->capacity;
  for (guint i = index; i < index + n_ranges; i++)
    {
      range = get_range (self, i);
      range->requested_end = MIN (range->end, end);
      g_queue_push_tail (&range->pieces, piece);
    }
  return TRUE;
}

static void
request_in_order (RemoteInput *self)
{
  for (guint i = find_range (self, self->frontier); i < self->ranges->len; i++)
    {
      Range *range = get_range (self, i);

      while (range->requested_end < range->end)
        if (!request_piece (self, i, self->piece_bytes))
          return;
      self->frontier = range->end;
    }
}

static void
request_share (RemoteInput *self, guint index)
{
  Range *range = get_range (self, index);
  gsize share = get_share (self, range);
  gsize piece_bytes = range->end - range->start <= MIN (share, MIN_PIECE_BYTES)
                          ? share
                          : round_down (choose_piece_bytes (share));

  while (range->requested_end < range->end &&
         MIN (range->end, range->requested_end + piece_bytes) - range->start <= share)
    if (!request_piece (self, index, piece_bytes))
      return;
}

/* Put off until the first read, when the neighbours are known. */
static void
plan (RemoteInput *self)
{
  self->needs_plan = FALSE;
  self->frontier = 0;
  /* What fits is cut evenly; what does not, in sizes that buffers come in. */
  if (self->expected_bytes <= self->allowance_bytes)
    self->piece_bytes =
        MAX (choose_piece_bytes (self->expected_bytes) + 1, MIN (self->allowance_bytes, MIN_PIECE_BYTES));
  else
    self->piece_bytes = round_down (choose_piece_bytes (self->allowance_bytes));
  if (self->held_bytes == 0 && self->ranges->len > 1 && self->expected_bytes > self->allowance_bytes &&
      self->expected_bytes / self->ranges->len > USUAL_PAGE_BYTES)
    self->is_in_turns = TRUE;

  if (!self->is_in_turns)
    request_in_order (self);
  else
    for (guint i = 0; i < self->ranges->len; i++)
      request_share (self, i);
}

static gsize
copy_from_piece (const Piece *piece, guint64 offset, guint8 *into, gsize length)
{
  length = MIN (length, piece->end - offset);
  memcpy (into, piece->buffer->data + (offset - piece->start), length);
  return length;
}

/* These two read the start of what is asked for, and return its length, or 0 with @error. */

static gsize
read_unannounced (RemoteInput *self, guint64 offset, guint8 *into, gsize length, GCancellable *cancellable,
                  GError **error)
{
  Piece *nearby = &self->nearby;
  gsize request_bytes = MIN_NEARBY_BYTES;

  if (offset >= nearby->start && offset < nearby->end)
    return copy_from_piece (nearby, offset, into, length);

  if (offset == nearby->end)
    request_bytes = MAX (request_bytes, MIN (2 * (nearby->end - nearby->start),
                                             MIN (MAX_NEARBY_BYTES, self->allowance_bytes / 2)));
  request_bytes = MIN (request_bytes, self->parent.size_bytes);
  if (length >= request_bytes)
    return pst_store_read (self->store, self->object, offset, into, length, cancellable, error) ? length : 0;

  /* Near the end it reaches backwards, where a footer's reader looks next. */
  nearby->start = nearby->end = MIN (offset, self->parent.size_bytes - request_bytes);
  pst_buffer_reserve (&nearby->buffer, 0, request_bytes);
  if (!pst_store_read (self->store, self->object, nearby->start, nearby->buffer->data, request_bytes,
                       cancellable, error))
    return 0;
  nearby->end += request_bytes;
  return copy_from_piece (nearby, offset, into, length);
}

static gsize
read_announced (RemoteInput *self, guint index, guint64 offset, guint8 *into, gsize length,
                GCancellable *cancellable, GError **error)
{
  Range *range = get_range (self, index);
  Piece *piece;
  gsize n_read;

  advance (self, range, offset);
  if (self->needs_plan)
    plan (self);
  if (range->pieces.length == 0 && !self->is_in_turns)
    request_in_order (self);
  if (range->pieces.length == 0 && !self->is_in_turns)
    {
      drop_all_pieces (self);
      self->is_in_turns = TRUE;
      plan (self);
    }
  /* What is longer than the share comes sooner in one request than in several rounds. */
  if (range->pieces.length == 0 && length < get_share (self, range))
    request_share (self, index);

  piece = g_queue_peek_head (&range->pieces);
  if (piece == NULL)
    n_read = read_unannounced (self, offset, into, length, cancellable, error);
  else if (piece->fetch == NULL || pst_fetch_wait (piece->fetch, cancellable, error))
    {
      g_clear_pointer (&piece->fetch, pst_fetch_free);
      n_read = copy_from_piece (piece, offset, into, length);
    }
  else
    n_read = 0;
  if (n_read == 0)
    {
      drop_all_pieces (self);
      return 0;
    }

  advance (self, range, offset + n_read);
  if (range->start == range->end)
    g_ptr_array_remove_index (self->ranges, index);
  else if (self->is_in_turns && length - n_read < get_share (self, range))
    request_share (self, index);
  if (!self->is_in_turns)
    request_in_order (self);
  return n_read;
}

static gboolean
remote_read (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
             GCancellable *cancellable, GError **error)
{
  RemoteInput *self = (RemoteInput *) input;

  length = offset < input->size_bytes ? MIN (length, input->size_bytes - offset) : 0;
  for (*n_read = 0; *n_read < length;)
    {
      guint64 at = offset + *n_read;
      guint index = find_range (self, at);
      const Range *range = get_range (self, index);
      gsize n = length - *n_read;

      if (range != NULL && range->start <= at)
        n = read_announced (self, index, at, into + *n_read, MIN (n, range->end - at), cancellable, error);
      else
        n = read_unannounced (self, at, into + *n_read, range != NULL ? MIN (n, range->start - at) : n,
                              cancellable, error);
      if (n == 0)
        return FALSE;
      *n_read += n;
    }
  return TRUE;
}

static void
remote_expect (PstInput *input, guint64 offset, guint64 length)
{
  RemoteInput *self = (RemoteInput *) input;
  guint64 end = offset < input->size_bytes ? offset + MIN (length, input->size_bytes - offset) : 0;

  if (self->ranges->len == 0)
    self->is_in_turns = FALSE;
  self->needs_plan = TRUE;

  /* Adds the parts that are not expected already. */
  for (guint index = find_range (self, offset); offset < end; index++)
    {
      Range *range = get_range (self, index);

      if (range == NULL || range->start > offset)
        {
          guint64 gap_end = range != NULL ? MIN (end, range->start) : end;

          range = g_new (Range, 1);
          *range = (Range){ .start = offset, .requested_end = offset, .end = gap_end };
          g_ptr_array_insert (self->ranges, (int) index, range);
          self->expected_bytes += gap_end - offset;
        }
      offset = range->end;
    }
}

static void
remote_free (PstInput *input)
{
  RemoteInput *self = (RemoteInput *) input;

  drop_all_pieces (self);
  g_ptr_array_unref (self->ranges);
  g_clear_pointer (&self->nearby.buffer, pst_buffer_unref);
  g_object_unref (self->store);
  pst_object_free (self->object);
  g_free (self);
}

PstInput *
pst_remote_input_new (PstStore *store, const PstObject *object, gsize read_ahead_bytes)
{
  RemoteInput *self = g_new0 (RemoteInput, 1);

  self->parent = (PstInput){
    .read = remote_read, .expect = remote_expect, .free = remote_free, .size_bytes = object->size_bytes
  };
  self->store = g_object_ref (store);
  self->object = pst_object_copy (object);
  self->allowance_bytes = read_ahead_bytes;
  self->ranges = g_ptr_array_new_with_free_func (g_free);
  return &self->parent;
}
