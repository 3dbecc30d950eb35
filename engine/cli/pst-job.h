#pragma once

#include "transfer/pst-endpoint.h"

G_BEGIN_DECLS

/* Blocking work that the terminal stays in charge of. */
typedef struct
{
  gboolean (*run) (gpointer data, GCancellable *cancellable, GError **error);
  /* Optional; called on the main thread a few times a second. */
  void (*tick) (gpointer data);
  gpointer data;

  /* These get a password if the user has to be asked for one. */
  PstEndpoint *source;
  PstEndpoint *target;
  /* Set if the work may block where it cannot be cancelled, and leaves nothing to clean up. */
  gboolean may_be_abandoned;
} PstJob;

/* Runs @job on a thread. Ctrl-C, SIGTERM and SIGHUP cancel it. */
gboolean pst_job_run (const PstJob *job, GError **error);

G_END_DECLS
