/* The finished pages of a row group: compressed, behind their headers. */

#pragma once

#include "formats/parquet/pst-parquet-private.h"
#include "formats/pst-codec.h"

G_BEGIN_DECLS

/* Memory that the columns of one row group share, so that none has a half-empty
 * buffer of its own and a large row group lies in huge pages. */
typedef struct
{
  GMutex mutex;
  PstBuffer *slab;
  gsize n_taken_bytes; /* of the slab */
  gsize total_bytes;
  _Atomic gsize *held_bytes; /* where each new buffer is counted */
} PstParquetArena;

void pst_parquet_arena_init (PstParquetArena *arena, _Atomic gsize *held_bytes);
void pst_parquet_arena_clear (PstParquetArena *arena);

typedef struct
{
  PstParquetPageType type;
  PstParquetEncoding encoding;
  gsize n_values; /* NULLs included */
  PstView body;
} PstParquetPage;

/* The pages of one column chunk. */
typedef struct
{
  PstParquetArena *arena;
  PstCodec codec;
  GPtrArray *pieces; /* of GBytes */
  guint64 uncompressed_bytes;
  guint64 stored_bytes;
  guint64 dictionary_stored_bytes;
  gsize n_bytes_to_pass; /* how many more are taken not to shrink, because the last page did not */
} PstParquetPages;

/* A dictionary page goes in front of all others, whenever it is added. */
void pst_parquet_pages_add (PstParquetPages *pages, const PstParquetPage *page);

G_END_DECLS
