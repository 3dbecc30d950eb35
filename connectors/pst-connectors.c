#include "config.h"

#include "connectors/pst-connectors.h"

const PstConnector *const pst_connectors[] = {
  NULL,
};
