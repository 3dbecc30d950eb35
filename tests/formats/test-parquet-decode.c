/* The reader's kernels against naive encoders, under every instruction set. */

#include "config.h"

#include "formats/parquet/pst-parquet-read-values.h"
#include "formats/parquet/pst-snappy-decoder.h"
#include "formats/pst-codec.h"

#define N_VALUES 2000

typedef void (*Check) (GRand *rand);

static PstIsa best_isa;

static gsize
random_below (GRand *rand, gsize limit)
{
  return g_rand_int (rand) % limit;
}

static guint64
random_bits (GRand *rand, guint n_bits)
{
  return n_bits == 0 ? 0 : ((guint64) g_rand_int (rand) << 32 | g_rand_int (rand)) >> (64 - n_bits);
}

static void
put_varint (GString *bytes, guint64 value)
{
  for (; value >= 0x80; value >>= 7)
    g_string_append_c (bytes, (char) (value | 0x80));
  g_string_append_c (bytes, (char) value);
}

static void
put_zigzag (GString *bytes, guint64 value)
{
  put_varint (bytes, value << 1 ^ -(value >> 63));
}

static void
put_packed (GString *bytes, const guint64 *values, gsize n_values, guint bit_width)
{
  for (gsize bit = 0; bit < n_values * bit_width; bit++)
    {
      if (bit % 8 == 0)
        g_string_append_c (bytes, 0);
      bytes->str[bytes->len - 1] |= (char) ((values[bit / bit_width] >> bit % bit_width & 1) << bit % 8);
    }
}

static PstView
pad (GString *bytes)
{
  gsize length = bytes->len;

  for (gsize i = 0; i < PST_PADDING; i++)
    g_string_append_c (bytes, (char) 0xFF);
  return (PstView){ (const guint8 *) bytes->str, length };
}

/* Sets at least N_VALUES values, and at most 200 more. */
static PstRuns
make_runs (GRand *rand, GString *bytes, guint64 *values, guint bit_width)
{
  for (gsize done = 0, n; done < N_VALUES; done += n)
    {
      gboolean is_packed = g_rand_boolean (rand);

      n = is_packed ? 8 * (1 + random_below (rand, 20)) : 1 + random_below (rand, 150);
      for (gsize i = 0; i < n; i++)
        values[done + i] = is_packed || i == 0 ? random_bits (rand, bit_width) : values[done];
      put_varint (bytes, is_packed ? n / 8 * 2 + 1 : n * 2);
      put_packed (bytes, values + done, is_packed ? n : 1, bit_width);
    }
  return pst_runs_new (pad (bytes), bit_width);
}

static void
check_runs (GRand *rand)
{
  for (guint bit_width = 0; bit_width <= 32; bit_width++)
    {
      g_autoptr (GString) bytes = g_string_new (NULL);
      guint64 values[N_VALUES + 200];
      guint32 found[N_VALUES + 256];
      PstRuns runs = make_runs (rand, bytes, values, bit_width);
      PstRuns again = runs;

      for (gsize done = 0, n; done < N_VALUES; done += n)
        {
          n = 1 + random_below (rand, MIN (300, N_VALUES - done));
          g_assert_true (PST_KERNEL (pst_runs_read) (&runs, found + done, n, G_MAXUINT32));
        }
      for (gsize i = 0; i < N_VALUES; i++)
        g_assert_cmpuint (found[i], ==, values[i]);
      g_assert_false (PST_KERNEL (pst_runs_read) (&runs, found, 200, G_MAXUINT32));
      g_assert_false (PST_KERNEL (pst_runs_read) (&again, found, N_VALUES, (guint32) values[N_VALUES - 1]));
    }
}

static void
check_levels_and_spread (GRand *rand)
{
  static const gsize widths[] = { 1, 4, 8, 16 };

  for (gsize round = 0; round < 20; round++)
    {
      g_autoptr (GString) bytes = g_string_new (NULL);
      guint64 levels[N_VALUES + 200];
      guint64 bitmap[N_VALUES / 64 + 9] = { 0 };
      guint8 values[16 * N_VALUES];
      PstRuns runs = make_runs (rand, bytes, levels, 1);
      gsize width = widths[round % G_N_ELEMENTS (widths)];
      gsize n_valid = 0;

      for (gsize done = 0, n, n_set; done < N_VALUES; done += n, n_valid += n_set)
        {
          n = 1 + random_below (rand, MIN (300, N_VALUES - done));
          g_assert_true (PST_KERNEL (pst_runs_read_bits) (&runs, bitmap, done, n, &n_set));
        }
      for (gsize i = 0; i < sizeof values; i++)
        values[i] = 1 + i % 251;
      PST_KERNEL (pst_values_spread) (values, width, FALSE, bitmap, N_VALUES, n_valid);

      for (gsize i = 0, taken = 0; i < N_VALUES * width; i++)
        {
          g_assert_cmpuint (bitmap[i / width / 64] >> i / width % 64 & 1, ==, levels[i / width]);
          g_assert_cmpuint (values[i], ==, levels[i / width] ? 1 + taken++ % 251 : 0);
        }
    }
}

static void
check_deltas (GRand *rand)
{
  for (gsize width = 4; width <= 8; width += 4)
    {
      g_autoptr (GString) bytes = g_string_new (NULL);
      guint64 values[1 + 65 * 128] = { random_bits (rand, 64) };
      guint64 found[G_N_ELEMENTS (values)];
      const gsize n_values = G_N_ELEMENTS (values) - 5;
      PstDeltas deltas;

      put_varint (bytes, 128);
      put_varint (bytes, 4);
      put_varint (bytes, n_values);
      put_zigzag (bytes, values[0]);
      for (guint bit_width = 0; bit_width <= 64; bit_width++)
        {
          guint64 min_delta = random_bits (rand, 64);
          guint64 *block = values + 128 * bit_width;
          guint64 packed[128];

          put_zigzag (bytes, min_delta);
          for (gsize i = 0; i < 128; i++)
            {
              packed[i] = random_bits (rand, bit_width);
              block[i + 1] = block[i] + min_delta + packed[i];
            }
          for (gsize i = 0; i < 4; i++)
            g_string_append_c (bytes, (char) bit_width);
          put_packed (bytes, packed, 128, bit_width);
        }

      g_assert_true (PST_KERNEL (pst_deltas_init) (&deltas, pad (bytes)));
      for (gsize done = 0, n; done < n_values; done += n)
        {
          n = 1 + random_below (rand, MIN (300, n_values - done));
          g_assert_true (PST_KERNEL (pst_deltas_read) (&deltas, (guint8 *) found + done * width, width, n));
        }
      for (gsize i = 0; i < n_values; i++)
        g_assert_cmpint (memcmp ((guint8 *) found + i * width, &values[i], width), ==, 0);
      g_assert_true (deltas.at == deltas.end);
      g_assert_false (PST_KERNEL (pst_deltas_read) (&deltas, found, width, 1));
    }
}

static void
check_streams (GRand *rand)
{
  guint8 streams[9 * N_VALUES];
  guint8 joined[9 * N_VALUES + PST_PADDING];

  for (gsize i = 0; i < sizeof streams; i++)
    streams[i] = random_bits (rand, 8);
  for (gsize width = 1; width <= 9; width++)
    {
      PST_KERNEL (pst_streams_join) (joined, streams + 3, N_VALUES, width, N_VALUES - 3);
      for (gsize i = 0; i < width * (N_VALUES - 3); i++)
        g_assert_cmpuint (joined[i], ==, streams[i % width * N_VALUES + 3 + i / width]);
    }
}

/* Every kind of element, in any spelling that the format allows. Most are short if @scale is small. */
static void
add_snappy_element (GRand *rand, GString *packed, GString *plain, gsize scale)
{
  guint kind = plain->len == 0 ? 0 : random_below (rand, random_below (rand, 30) == 0 ? 4 : 3);
  gsize length = 1 + random_below (rand, random_below (rand, 20) == 0 ? 64 : scale);
  gsize reach = random_below (rand, 8) == 0 ? 20 : kind == 1 ? 2047 : 65535;
  guint64 offset;

  if (kind == 0)
    {
      gsize n_extra = length > 60 || random_below (rand, 50) == 0 ? 2 + random_below (rand, 3) : 0;

      length += n_extra > 0 ? random_below (rand, 700) : 0;
      g_string_append_c (packed, (char) ((n_extra > 0 ? 59 + n_extra : length - 1) << 2));
      put_packed (packed, &(guint64){ length - 1 }, 1, 8 * n_extra);
      for (gsize i = 0; i < length; i++)
        g_string_append_c (plain, (char) g_rand_int (rand));
      g_string_append_len (packed, plain->str + plain->len - length, (gssize) length);
      return;
    }

  offset = 1 + random_below (rand, MIN (plain->len, reach));
  length = kind == 1 ? 4 + length % 8 : length;
  g_string_append_c (packed,
                     (char) (kind | (kind == 1 ? (length - 4) << 2 | offset >> 8 << 5 : (length - 1) << 2)));
  put_packed (packed, &offset, 1, 4 << kind);
  for (gsize i = 0; i < length; i++)
    g_string_append_c (plain, plain->str[plain->len - offset]);
}

static PstSnappyStatus
decode_in_steps (GRand *rand, PstView packed, guint8 *out, gsize length, gsize max_step)
{
  PstSnappyDecoder decoder = { .in = packed.data, .history = out, .out = out };
  PstSnappyStatus status = PST_SNAPPY_OK;

  while (status == PST_SNAPPY_OK && decoder.out < out + length)
    {
      const guint8 *before = decoder.in;
      gsize n_in = PST_SNAPPY_MAX_TAG_BYTES + random_below (rand, max_step);
      gsize n_out = 1 + random_below (rand, max_step);

      decoder.in_end = decoder.in + MIN (n_in, (gsize) (packed.data + packed.length - decoder.in));
      decoder.out_goal = decoder.out + MIN (n_out, (gsize) (out + length - decoder.out));
      status = PST_KERNEL (pst_snappy_decode) (&decoder);
      g_assert_true (decoder.in <= decoder.in_end &&
                     decoder.out <= decoder.out_goal + PST_SNAPPY_SLACK_BYTES);
      if (decoder.in == before)
        break;
    }
  return status;
}

static void
check_snappy (GRand *rand)
{
  for (gsize round = 0; round < 30; round++)
    {
      g_autoptr (GString) packed = g_string_new (NULL);
      g_autoptr (GString) plain = g_string_new (NULL);
      g_autoptr (GString) framed = g_string_new (NULL);
      g_autofree guint8 *out = NULL;
      gsize max_step = round % 3 == 0 ? 30 : 50000;
      PstView bytes;

      while (plain->len < 100000)
        add_snappy_element (rand, packed, plain, 3 + 2 * round);
      out = g_malloc (plain->len + PST_SNAPPY_SLACK_BYTES + PST_PADDING);

      /* libsnappy agrees with how the elements were meant. */
      put_varint (framed, plain->len);
      g_string_append_len (framed, packed->str, (gssize) packed->len);
      g_assert_true (pst_codec_decompress (PST_CODEC_SNAPPY, (guint8 *) framed->str, framed->len, out,
                                           plain->len, NULL));
      g_assert_cmpmem (out, plain->len, plain->str, plain->len);

      bytes = pad (packed);
      memset (out, 0, plain->len);
      g_assert_cmpint (decode_in_steps (rand, bytes, out, plain->len, max_step), ==, PST_SNAPPY_OK);
      g_assert_cmpmem (out, plain->len, plain->str, plain->len);

      for (gsize i = 0; i < 20; i++)
        {
          packed->str[random_below (rand, bytes.length >> i % 10)] = (char) g_rand_int (rand);
          decode_in_steps (rand, bytes, out, plain->len, max_step);
        }
    }
}

static void
check_snappy_offsets (GRand *rand)
{
  /* At every place in a long row of short elements: a copy from the first byte, one before it, and from
   * nowhere. */
  for (guint n_before = 1; n_before < 200; n_before++)
    for (guint choice = 0; choice < 3; choice++)
      {
        g_autoptr (GString) packed = g_string_new (NULL);
        guint8 out[400 + PST_SNAPPY_SLACK_BYTES + PST_PADDING];

        for (guint i = 0; i < 400; i++)
          if (i == n_before)
            g_string_append_len (packed,
                                 ((const char[]){ 2, (char) (choice < 2 ? n_before + choice : 0), 0 }), 3);
          else
            g_string_append_len (packed, "\0x", 2);
        g_assert_cmpint (decode_in_steps (rand, pad (packed), out, 400, 100000), ==,
                         choice == 0 ? PST_SNAPPY_OK : PST_SNAPPY_BAD_OFFSET);
      }
}

static void
run_under_each_isa (gconstpointer check)
{
  for (pst_isa = PST_ISA_BASELINE; pst_isa <= best_isa; pst_isa++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (7);

      ((Check) check) (rand);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  best_isa = pst_isa;
  g_test_add_data_func ("/parquet-decode/runs", check_runs, run_under_each_isa);
  g_test_add_data_func ("/parquet-decode/levels-and-spread", check_levels_and_spread, run_under_each_isa);
  g_test_add_data_func ("/parquet-decode/deltas", check_deltas, run_under_each_isa);
  g_test_add_data_func ("/parquet-decode/streams", check_streams, run_under_each_isa);
  g_test_add_data_func ("/parquet-decode/snappy", check_snappy, run_under_each_isa);
  g_test_add_data_func ("/parquet-decode/snappy-offsets", check_snappy_offsets, run_under_each_isa);
  return g_test_run ();
}
