#pragma once

#include "core/pst-guess.h"
#include "formats/pst-format.h"

G_BEGIN_DECLS

/* What becomes of infinite dates and timestamps where the target has none. */
typedef enum
{
  PST_INFINITY_REFUSE,
  PST_INFINITY_NULL,
  PST_INFINITY_CLAMP, /* the first or last moment of the years 1 to 9999 */
} PstInfinity;

typedef struct
{
  char **types;        /* COLUMN=TYPE, NULL-terminated; or NULL */
  gboolean keeps_text; /* no types are inferred */
  PstInfinity infinity;
} PstMappingOptions;

typedef struct _PstColumnRule PstColumnRule;

/* How the source's columns become the target's. Threads share it. */
typedef struct
{
  PstSchema *source;
  PstSchema *target;
  guint *renamed; /* indices of the columns whose names had to change */
  guint n_renamed;

  /*< private >*/
  PstColumnRule *rules;
  PstInfinity infinity;
} PstMapping;

typedef struct
{
  PstGuess *columns;
  gboolean saw_every_row; /* otherwise a value that does not fit is PST_ERROR_MISFIT */
} PstGuesses;

/* Without @format, types stay as they are. @guesses is for a source without types, or NULL. */
PstMapping *pst_mapping_new (PstSchema *source, const PstGuesses *guesses, const PstFormat *format,
                             const PstMappingOptions *options, GError **error);
void pst_mapping_free (PstMapping *mapping);

/* Sets column @index of @target, whose n_rows is set, from @column. The result
 * may point into both. Adds the values that it replaced to *@n_changed. */
gboolean pst_mapping_convert (const PstMapping *mapping, guint index, const PstColumn *column,
                              PstBatch *target, guint64 *n_changed, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstMapping, pst_mapping_free)

G_END_DECLS
