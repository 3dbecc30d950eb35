#pragma once

#include "connect/pst-source.h"

G_BEGIN_DECLS

#define PST_TYPE_SOURCE_WRAPPER (pst_source_wrapper_get_type ())
G_DECLARE_DERIVABLE_TYPE (PstSourceWrapper, pst_source_wrapper, PST, SOURCE_WRAPPER, PstSource)

/* Passes every call on to another source. A subclass overrides what it changes. */
struct _PstSourceWrapperClass
{
  PstSourceClass parent_class;
};

/* Makes a subclass's instance, which takes @inner. */
gpointer pst_source_wrapper_new (GType type, PstSource *inner);
PstSource *pst_source_wrapper_get_inner (gpointer wrapper);

/* The start of a reader that wraps another. */
typedef struct
{
  PstReader parent;
  PstReader *inner;
} PstReaderWrapper;

/* Reads from the inner reader, and passes on where it found its part's ends. */
gboolean pst_reader_wrapper_read (PstReaderWrapper *wrapper, PstBatch *batch, GCancellable *cancellable,
                                  GError **error);
void pst_reader_wrapper_free (PstReader *wrapper);

G_END_DECLS
