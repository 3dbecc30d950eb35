#include "config.h"

#include "connect/pst-source.h"

G_DEFINE_ABSTRACT_TYPE (PstSource, pst_source, G_TYPE_OBJECT)

static void
pst_source_class_init (PstSourceClass *klass)
{
}

static void
pst_source_init (PstSource *self)
{
}
