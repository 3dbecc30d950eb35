#pragma once

#include "formats/pst-format.h"

G_BEGIN_DECLS

/* What the top of a file has settled. */
typedef struct
{
  PstCsvDialect dialect;
  gsize head_bytes; /* before the first row: byte-order mark, header */
  guint64 head_lines;
} PstCsvLayout;

/* Takes @text, which is UTF-8. A part holds the rows that start within its range. */
PstReader *pst_csv_reader_new (const PstCsvLayout *layout, PstInput *text, const PstPart *part,
                               const PstReadLimits *limits);

G_END_DECLS
