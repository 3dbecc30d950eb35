/* Questions that an index answers at once, many to a statement.
 *
 * A key here is the engine's text for the leading fields, one or more, NULL-terminated. */

#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

typedef struct
{
  PstDatabase *database;
  const char *sql_name;
  const PstSchema *key;
  GCancellable *cancellable;
} PstKeyIndex;

/* Asks for one key among those that meet every limit which is not NULL. */
typedef struct
{
  guint tag;
  GStrv after, from, before, up_to; /* at most one from each side */
  GStrv unless_up_to;               /* the key that was found counts only if it is after this */
  guint64 n_skipped;
  gboolean is_from_end;
} PstKeyProbe;

typedef struct
{
  guint tag;
  GStrv key;
} PstKeyAnswer;

/* One statement takes this many probes with the same tag. */
#define PST_KEY_MAX_PROBES_PER_TAG 64

/* @probes come in the order of their tags. So do the answers, and then in the
 * server's order of keys. A probe that finds no row has none. */
GArray *pst_key_index_probe (const PstKeyIndex *index, const GArray *probes, GError **error);

/* Appends the limits of @probe as a condition. */
void pst_key_index_append_limits (const PstKeyIndex *index, const PstKeyProbe *probe, GString *sql);

G_END_DECLS
