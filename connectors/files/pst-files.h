#pragma once

#include "connect/pst-connector.h"

G_BEGIN_DECLS

/* Paths, `-`, pipes and devices. It takes any address without a scheme, so it comes last. */
extern const PstConnector pst_files_connector;

G_END_DECLS
