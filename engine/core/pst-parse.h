/* Text to values, exactly or not at all: nothing is rounded, wrapped or cut. */

#pragma once

#include "core/pst-batch.h"
#include "core/pst-isa.h"

G_BEGIN_DECLS

typedef enum
{
  /* Only what can be nothing but a value of the type, as programs print it.
   * For types that were guessed: 007, +1 and " 1" are not integers. */
  PST_SPELLING_CANONICAL,
  /* Whatever states a value of the type without doubt. For declared types. */
  PST_SPELLING_ANY,
  /* Private to pst_parse_value_roughly(). */
  PST_SPELLING_ROUGH,
} PstSpelling;

/* Fills @values, which has @n_rows slots of @type's storage, from the views of
 * @text, which has no dictionary. NULLs become zeros. Returns the first row that
 * does not fit, or @n_rows. @type is not stored as views. */
PST_DECLARE_KERNEL (gsize, pst_parse_column,
                    (PstType type, PstSpelling spelling, const PstColumn *text, gsize n_rows,
                     gpointer values));

/* The same for one value, which needs no padding. This defines what is
 * accepted; the kernel has short cuts for the usual spellings and calls it for the rest. */
gboolean pst_parse_value (PstType type, PstSpelling spelling, PstView text, gpointer value);

/* For a value that pst_parse_value() refused: the nearest number, or the moment
 * with its excess digits cut off. What is out of range is still refused. */
gboolean pst_parse_value_roughly (PstType type, PstView text, gpointer value);

/* What some canonically spelled numbers ask of a type that is to hold them all. */
typedef struct
{
  guint whole_digits; /* the most before the point */
  guint min_scale;    /* the fewest and the most after it; start min_scale at G_MAXUINT */
  guint max_scale;
  gboolean exceeds_int64;
  gboolean exceeds_decimal; /* NaN, an infinity or -0 */
  gboolean exceeds_float64; /* the nearest float would print as another number */
  gboolean has_exponent;
  gboolean has_padding; /* zeros that only fill the scale, as in 12.50 */
} PstNumberNeeds;

/* Adds the column's values to @needs. FALSE if one of them is not a canonical number. */
PST_DECLARE_KERNEL (gboolean, pst_measure_numbers,
                    (const PstColumn *text, gsize n_rows, PstNumberNeeds *needs));

G_END_DECLS
