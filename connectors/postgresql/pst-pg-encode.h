/* Turns columns into the rows of a COPY stream. Knows nothing of connections. */

#pragma once

#include "connectors/postgresql/pst-pg-types.h"
#include "core/pst-batch.h"
#include "core/pst-error.h"

G_BEGIN_DECLS

typedef struct _PstPgEncoder PstPgEncoder;

/* Encodes the fields of @schema for the table's @columns. Both outlive it. */
PstPgEncoder *pst_pg_encoder_new (const PstSchema *schema, const PstPgColumn *columns);
void pst_pg_encoder_free (PstPgEncoder *encoder);

/* The format is binary unless a column can only be given as text. */
gboolean pst_pg_encoder_is_text (const PstPgEncoder *encoder);

/* Starts on @batch, which has to last until its rows are taken. Refuses, with its
 * row and column, a value that the server would change without a word. */
gboolean pst_pg_encoder_start (PstPgEncoder *encoder, const PstBatch *batch, GError **error);

/* Appends a few more rows to the *@length bytes in *@buffer. Returns FALSE if none was left. */
gboolean pst_pg_encoder_take (PstPgEncoder *encoder, PstBuffer **buffer, gsize *length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstPgEncoder, pst_pg_encoder_free)

G_END_DECLS
