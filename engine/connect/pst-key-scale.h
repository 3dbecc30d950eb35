/* Guesses at how far apart the values of a key field lie. Only the server knows
 * their true order, so nothing that has to be right may depend on this. */

#pragma once

#include "core/pst-type.h"

G_BEGIN_DECLS

/* The stretch between two values, as an engine spells them. */
typedef struct _PstKeyScale PstKeyScale;

/* @inner is a value from @low to @high. NULL if the three make no sense in that order. */
PstKeyScale *pst_key_scale_new (PstType type, const char *low, const char *inner, const char *high);
void pst_key_scale_free (PstKeyScale *scale);

/* Where the inner value lies, from 0 at the low one to 1 at the high one. */
double pst_key_scale_get_inner (const PstKeyScale *scale);

/* A value at about that @fraction of the way, and above the low one. */
char *pst_key_scale_interpolate (const PstKeyScale *scale, double fraction);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstKeyScale, pst_key_scale_free)

G_END_DECLS
