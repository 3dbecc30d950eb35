#pragma once

#include "core/pst-parse.h"

G_BEGIN_DECLS

/* The types that some text values could all have without loss. The outcome
 * does not depend on the order in which values are added or guesses merged. */
typedef struct
{
  guint candidates; /* a bit for each kind of value that is still possible */
  gboolean has_values;
  PstNumberNeeds numbers;
} PstGuess;

void pst_guess_init (PstGuess *guess);

/* @text has no dictionary. */
void pst_guess_add (PstGuess *guess, const PstColumn *text, gsize n_rows, PstBatch *scratch);
void pst_guess_merge (PstGuess *guess, const PstGuess *other);

/* Every value that was added is a canonical spelling of this type. It leaves
 * room for larger values that were not seen. */
PstType pst_guess_get_type (const PstGuess *guess);

G_END_DECLS
