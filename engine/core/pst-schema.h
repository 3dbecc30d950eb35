#pragma once

#include "core/pst-type.h"

G_BEGIN_DECLS

#define PST_MAX_COLUMNS 32768

typedef struct
{
  char *name;
  PstType type;
  gboolean is_nullable;
  char *source_type;  /* what the source calls the type, or NULL */
  guint32 max_length; /* the declared length of text or binary; 0 for none */
} PstField;

/* Built by one thread, then shared and never changed. */
typedef struct
{
  PstField *fields;
  guint n_fields;
} PstSchema;

PstSchema *pst_schema_new (void);
PstSchema *pst_schema_ref (PstSchema *schema);
void pst_schema_unref (PstSchema *schema);
PstSchema *pst_schema_copy (const PstSchema *schema);

/* Adds a nullable field, which stays where it is until the next call. */
PstField *pst_schema_add (PstSchema *schema, const char *name, PstType type);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PstSchema, pst_schema_unref)

G_END_DECLS
