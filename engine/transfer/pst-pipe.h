#pragma once

#include "core/pst-input.h"

G_BEGIN_DECLS

/* Lets a stream, which can be read only once, be opened more than once. */
typedef struct _PstPipe PstPipe;

/* Takes @stream. */
PstPipe *pst_pipe_new (PstInput *stream);
void pst_pipe_free (PstPipe *pipe);

/* An input from the start. What a peeking input reads is kept in memory for the
 * next; after another kind has read on, only a spooled pipe can be opened again. */
PstInput *pst_pipe_open (PstPipe *pipe, gboolean is_peeking);

/* Moves the whole stream into a temporary file that has no name. Inputs then
 * have a size, read at any offset, and may be used side by side. */
gboolean pst_pipe_spool (PstPipe *pipe, guint64 *size_bytes, GCancellable *cancellable, GError **error);

G_END_DECLS
