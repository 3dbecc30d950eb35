#pragma once

#include "core/pst-isa.h"

G_BEGIN_DECLS

/* Counts the lines of RFC 4180 text that are not empty and not inside quotes,
 * without looking at its fields. Start from zeros. */
typedef struct
{
  guint64 n_ended_lines;
  gboolean has_stray_quote; /* after which the count means nothing */

  /*< private >*/
  guint64 was_inside;
  guint64 was_content;
  guint8 last_byte;
} PstCsvCount;

/* Takes the next piece of the text, which is padded. */
PST_DECLARE_KERNEL (void, pst_csv_count_add, (PstCsvCount * count, const guint8 *data, gsize length));

/* FALSE if the quotes did not add up. */
static inline gboolean
pst_csv_count_get_lines (const PstCsvCount *count, guint64 *n_lines)
{
  *n_lines = count->n_ended_lines + count->was_content;
  return !count->has_stray_quote && count->was_inside == 0;
}

G_END_DECLS
