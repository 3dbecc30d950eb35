#include "config.h"

#include "core/pst-guess.h"

/* Prices and rates stop here; a scale that varies beyond it comes from printing floats. */
#define MAX_USUAL_SCALE 6

/* No text is a canonical spelling of two of these, or of one and a number. */
static const PstType kinds[] = {
  { PST_TYPE_BOOLEAN },
  { PST_TYPE_DATE },
  { PST_TYPE_TIME, .scale = PST_UNIT_MICRO },
  { PST_TYPE_TIMESTAMP, .scale = PST_UNIT_MICRO },
  { PST_TYPE_TIMESTAMP_TZ, .scale = PST_UNIT_MICRO },
};

#define NUMBER_BIT (1U << G_N_ELEMENTS (kinds))

void
pst_guess_init (PstGuess *guess)
{
  *guess = (PstGuess){ .candidates = 2 * NUMBER_BIT - 1, .numbers.min_scale = G_MAXUINT };
}

void
pst_guess_add (PstGuess *guess, const PstColumn *text, gsize n_rows, PstBatch *scratch)
{
  gpointer values = NULL;

  for (gsize row = 0; row < n_rows && !guess->has_values; row++)
    guess->has_values = pst_column_is_valid (text, row);

  if ((guess->candidates & NUMBER_BIT) != 0 &&
      !PST_KERNEL (pst_measure_numbers) (text, n_rows, &guess->numbers))
    guess->candidates &= ~NUMBER_BIT;

  for (guint kind = 0; kind < G_N_ELEMENTS (kinds); kind++)
    {
      if ((guess->candidates & 1U << kind) == 0)
        continue;
      if (values == NULL)
        values = pst_batch_alloc (scratch, n_rows * sizeof (gint64));
      if (PST_KERNEL (pst_parse_column) (kinds[kind], PST_SPELLING_CANONICAL, text, n_rows, values) < n_rows)
        guess->candidates &= ~(1U << kind);
    }
}

void
pst_guess_merge (PstGuess *guess, const PstGuess *other)
{
  PstNumberNeeds *needs = &guess->numbers;

  guess->candidates &= other->candidates;
  guess->has_values |= other->has_values;
  needs->whole_digits = MAX (needs->whole_digits, other->numbers.whole_digits);
  needs->min_scale = MIN (needs->min_scale, other->numbers.min_scale);
  needs->max_scale = MAX (needs->max_scale, other->numbers.max_scale);
  needs->exceeds_int64 |= other->numbers.exceeds_int64;
  needs->exceeds_decimal |= other->numbers.exceeds_decimal;
  needs->exceeds_float64 |= other->numbers.exceeds_float64;
  needs->has_exponent |= other->numbers.has_exponent;
  needs->has_padding |= other->numbers.has_padding;
}

static PstType
choose_number_type (const PstNumberNeeds *needs)
{
  guint n_digits = needs->whole_digits + needs->max_scale;
  gboolean fits_decimal = !needs->exceeds_decimal && n_digits <= PST_DECIMAL_MAX_PRECISION;
  gboolean looks_like_floats =
      needs->has_exponent ||
      (needs->max_scale > MAX_USUAL_SCALE && needs->min_scale < needs->max_scale && !needs->has_padding);

  if (!needs->exceeds_int64)
    return pst_type (PST_TYPE_INT64);
  if (!needs->exceeds_float64 && (looks_like_floats || !fits_decimal))
    return pst_type (PST_TYPE_FLOAT64);
  if (fits_decimal)
    return pst_type_decimal (n_digits <= 18 ? 18 : PST_DECIMAL_MAX_PRECISION, needs->max_scale);
  return pst_type (PST_TYPE_TEXT);
}

PstType
pst_guess_get_type (const PstGuess *guess)
{
  if (!guess->has_values || guess->candidates == 0)
    return pst_type (PST_TYPE_TEXT);
  if (guess->candidates == NUMBER_BIT)
    return choose_number_type (&guess->numbers);
  return kinds[g_bit_nth_lsf (guess->candidates, -1)];
}
