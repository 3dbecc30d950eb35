/* Decompresses Snappy in instalments, which libsnappy cannot. */

#pragma once

#include "core/pst-isa.h"

G_BEGIN_DECLS

/* With this much input at hand a call always gets further. */
#define PST_SNAPPY_MAX_TAG_BYTES 5

/* The output may pass its goal by this much, and padding has to follow. */
#define PST_SNAPPY_SLACK_BYTES 64

typedef struct
{
  const guint8 *in; /* after the length that a block starts with; padded */
  const guint8 *in_end;
  const guint8 *history; /* the earliest output that is still in place */
  guint8 *out;
  guint8 *out_goal;
  gsize n_literal_bytes; /* left of a literal that has begun */
} PstSnappyDecoder;

typedef enum
{
  PST_SNAPPY_OK,         /* the goal is reached, or the input used up */
  PST_SNAPPY_BAD_OFFSET, /* a copy starts outside the history */
} PstSnappyStatus;

PST_DECLARE_KERNEL (PstSnappyStatus, pst_snappy_decode, (PstSnappyDecoder * decoder));

G_END_DECLS
