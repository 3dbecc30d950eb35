#pragma once

#include "core/pst-parse.h"

G_BEGIN_DECLS

/* The parts of pst_parse_value(). @text has no spaces around it. */

gboolean pst_parse_exact_number (PstType type, PstSpelling spelling, PstView text, PstInt128 *value);
gboolean pst_parse_float (PstType type, PstSpelling spelling, PstView text, gpointer value);
gboolean pst_parse_temporal (PstType type, PstSpelling spelling, PstView text, gint64 *value);

/* One value's share of pst_measure_numbers(). */
gboolean pst_measure_number (PstView text, PstNumberNeeds *needs);

static inline gboolean
pst_view_is_word (PstView text, const char *word)
{
  return text.length == strlen (word) &&
         g_ascii_strncasecmp ((const char *) text.data, word, text.length) == 0;
}

static inline void
pst_number_needs_add_digits (PstNumberNeeds *needs, guint whole_digits, guint scale)
{
  needs->whole_digits = MAX (needs->whole_digits, whole_digits);
  needs->min_scale = MIN (needs->min_scale, scale);
  needs->max_scale = MAX (needs->max_scale, scale);
}

G_END_DECLS
