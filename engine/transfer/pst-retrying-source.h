#pragma once

#include "connect/pst-source.h"

G_BEGIN_DECLS

/* Takes @inner. If it is repeatable, a reader of the result that loses its connection opens its part again,
 * and goes on after the last row that it gave. Where that fails, the loss is reported as it was. */
PstSource *pst_retrying_source_wrap (PstSource *inner);

G_END_DECLS
