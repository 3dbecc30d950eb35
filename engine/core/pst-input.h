#pragma once

#include "core/pst-reader.h"

G_BEGIN_DECLS

/* The bytes of one file, wherever it is. Used by one thread at a time. */
typedef struct _PstInput PstInput;
struct _PstInput
{
  /* Reads fewer than @length bytes only at the end of the file. */
  gboolean (*read) (PstInput *input, guint64 offset, guint8 *into, gsize length, gsize *n_read,
                    GCancellable *cancellable, GError **error);
  /* Optional; see pst_input_expect(). */
  void (*expect) (PstInput *input, guint64 offset, guint64 length);
  void (*free) (PstInput *input);

  /* PST_UNKNOWN_SIZE for a stream, which has to be read from start to end without gaps. */
  guint64 size_bytes;
};

/* Announces that this range will be read once, from its start to its end,
 * perhaps in turns with other announced ranges. A remote input fetches ahead. */
static inline void
pst_input_expect (PstInput *input, guint64 offset, guint64 length)
{
  if (input->expect != NULL)
    input->expect (input, offset, length);
}

static inline void
pst_input_free (PstInput *input)
{
  input->free (input);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstInput, pst_input_free)

G_END_DECLS
