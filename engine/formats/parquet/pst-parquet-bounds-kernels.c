#include "config.h"

#include "formats/parquet/pst-parquet-bounds.h"

#include "core/pst-simd.h"

static void
add_key_range (PstParquetBounds *bounds, PstInt128 least, PstInt128 greatest)
{
  bounds->least_key = bounds->has_values ? MIN (bounds->least_key, least) : least;
  bounds->greatest_key = bounds->has_values ? MAX (bounds->greatest_key, greatest) : greatest;
  bounds->has_values = TRUE;
}

/* The compiler makes vectors of this loop. It takes values from both halves at
 * once, so that only every other comparison waits for the one before. */
#define DEFINE_ADD_INTEGERS(bits) \
  static void add_##bits (PstParquetBounds *bounds, PstParquetKeyFlips flips, const gint##bits *values, \
                          gsize n_values) \
  { \
    const gint##bits *upper_half = values + n_values / 2; \
    gint##bits always = (gint##bits) flips.always, if_negative = (gint##bits) flips.if_negative; \
    gint##bits least = G_MAXINT##bits, greatest = G_MININT##bits; \
\
    for (gsize i = 0; i < (n_values + 1) / 2; i++) \
      { \
        gint##bits a = values[i] ^ always ^ (values[i] < 0 ? if_negative : 0); \
        gint##bits b = upper_half[i] ^ always ^ (upper_half[i] < 0 ? if_negative : 0); \
        gint##bits lesser = MIN (a, b), greater = MAX (a, b); \
\
        least = MIN (least, lesser); \
        greatest = MAX (greatest, greater); \
      } \
    add_key_range (bounds, least, greatest); \
  }

DEFINE_ADD_INTEGERS (8)
DEFINE_ADD_INTEGERS (32)
DEFINE_ADD_INTEGERS (64)

static void
add_128 (PstParquetBounds *bounds, PstParquetKeyFlips flips, const guint8 *values, gsize n_values)
{
  for (gsize i = 0; i < n_values; i++)
    {
      PstUInt128 value;
      PstInt128 key;

      memcpy (&value, values + i * sizeof value, sizeof value);
      key = (PstInt128) pst_parquet_swap_128 (value) ^ flips.always;
      if (!bounds->has_values || key < bounds->least_key || key > bounds->greatest_key)
        add_key_range (bounds, key, key);
    }
}

PST_INLINE gboolean
is_less (PstView a, PstView b)
{
  gsize n_common = MIN (a.length, b.length);

  for (gsize at = 0; at < n_common; at += PST_VECTOR_BYTES)
    {
      guint64 same =
          pst_vector_mask (pst_vector_equal (pst_vector_load (a.data + at), pst_vector_load (b.data + at)));
      gsize n_same = __builtin_ctzll (~same);

      if (n_same < PST_VECTOR_BYTES && at + n_same < n_common)
        return a.data[at + n_same] < b.data[at + n_same];
    }
  return a.length < b.length;
}

/* The first eight bytes as a number that sorts like them. */
PST_INLINE guint64
get_head (PstView view)
{
  return __builtin_bswap64 (pst_load_64 (view.data) & pst_low_bits (8 * MIN (view.length, 8)));
}

static void
keep_prefix (PstParquetPrefix *prefix, PstView view)
{
  prefix->length = view.length;
  memmove (prefix->data, view.data, view.length);
}

static void
add_views (PstParquetBounds *bounds, const PstView *views, gsize n_values)
{
  PstView first = { views[0].data, MIN (views[0].length, PST_PARQUET_MAX_BOUND_BYTES + 1) };
  PstView least = bounds->has_values ? (PstView){ bounds->least.data, bounds->least.length } : first;
  PstView greatest = bounds->has_values ? (PstView){ bounds->greatest.data, bounds->greatest.length } : first;
  guint64 least_head = get_head (least);
  guint64 greatest_head = get_head (greatest);

  for (gsize i = 0; i < n_values; i++)
    {
      PstView view = views[i];
      guint64 head = get_head (view);

      if (G_LIKELY (head > least_head && head < greatest_head))
        continue;
      view.length = MIN (view.length, PST_PARQUET_MAX_BOUND_BYTES + 1);
      if (head >= greatest_head && is_less (greatest, view))
        {
          greatest = view;
          greatest_head = head;
        }
      else if (head <= least_head && is_less (view, least))
        {
          least = view;
          least_head = head;
        }
    }
  keep_prefix (&bounds->least, least);
  keep_prefix (&bounds->greatest, greatest);
  bounds->has_values = TRUE;
}

void
PST_DEFINE_KERNEL (pst_parquet_bounds_add) (PstParquetBounds *bounds, const PstParquetLeaf *leaf,
                                            const void *values, gsize n_values)
{
  PstParquetKeyFlips flips = pst_parquet_get_key_flips (leaf);

  if (n_values == 0)
    return;

  switch (leaf->storage)
    {
    case PST_STORAGE_8:
      add_8 (bounds, flips, values, n_values);
      break;
    case PST_STORAGE_32:
      add_32 (bounds, flips, values, n_values);
      break;
    case PST_STORAGE_64:
      add_64 (bounds, flips, values, n_values);
      break;
    case PST_STORAGE_128:
      add_128 (bounds, flips, values, n_values);
      break;
    case PST_STORAGE_VIEW:
      add_views (bounds, values, n_values);
      break;
    }
}
