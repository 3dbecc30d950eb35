#include "config.h"

#include "core/pst-float.h"

/* Room for 5^347, and for 128 bits of 2^n / 5^348. */
#define N_LIMBS 16

static PstUInt128
top_bits (const guint64 *limbs)
{
  gint top = N_LIMBS - 1;
  PstUInt128 bits;
  guint shift;

  while (limbs[top] == 0)
    top--;
  shift = __builtin_clzll (limbs[top]);
  bits = ((PstUInt128) limbs[top] << 64 | limbs[top - 1]) << shift;
  return shift == 0 ? bits : bits | limbs[top - 2] >> (64 - shift);
}

/* A power of ten has the same leading bits as that power of five. */
static void
compute_powers (PstUInt128 *powers)
{
  guint64 rising[N_LIMBS] = { [2] = 1 };
  guint64 falling[N_LIMBS] = { [N_LIMBS - 1] = G_GUINT64_CONSTANT (1) << 63 };

  for (gint exponent = 0; exponent <= PST_FLOAT_MAX_POWER; exponent++)
    {
      PstUInt128 carry = 0;

      powers[exponent] = top_bits (rising);
      for (gint i = 0; i < N_LIMBS; i++)
        {
          carry = (carry >> 64) + (PstUInt128) rising[i] * 5;
          rising[i] = (guint64) carry;
        }
    }

  for (gint exponent = -1; exponent >= PST_FLOAT_MIN_POWER; exponent--)
    {
      PstUInt128 rest = 0;

      for (gint i = N_LIMBS - 1; i >= 0; i--)
        {
          rest = (rest % 5) << 64 | falling[i];
          falling[i] = (guint64) (rest / 5);
        }
      powers[exponent] = top_bits (falling);
    }
}

const PstUInt128 *
pst_float_get_powers (void)
{
  static PstUInt128 table[PST_FLOAT_MAX_POWER - PST_FLOAT_MIN_POWER + 1];
  static gsize is_computed;

  if (g_once_init_enter (&is_computed))
    {
      compute_powers (table - PST_FLOAT_MIN_POWER);
      g_once_init_leave (&is_computed, 1);
    }
  return table - PST_FLOAT_MIN_POWER;
}
