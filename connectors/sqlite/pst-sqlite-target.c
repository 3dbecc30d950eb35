#include "config.h"

#include "connectors/sqlite/pst-sqlite-target.h"

#include "connectors/sqlite/pst-sqlite-connection.h"

#include <sys/stat.h>
#include <unistd.h>

struct _PstSqliteTarget
{
  char *path;
  gboolean is_new;
  guint n_holders;
};

static GMutex mutex;
static GSList *targets;

/* The mutex is held. */
static PstSqliteTarget *
find_target (const char *path)
{
  struct stat wanted, other;

  if (stat (path, &wanted) != 0)
    return NULL;
  for (GSList *link = targets; link != NULL; link = link->next)
    {
      PstSqliteTarget *target = link->data;

      if (stat (target->path, &other) == 0 && other.st_dev == wanted.st_dev && other.st_ino == wanted.st_ino)
        return target;
    }
  return NULL;
}

gboolean
pst_sqlite_is_target (const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return find_target (path) != NULL;
}

PstSqliteTarget *
pst_sqlite_target_hold (const char *path)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  PstSqliteTarget *target = find_target (path);
  struct stat status;

  if (target == NULL)
    {
      target = g_new (PstSqliteTarget, 1);
      *target = (PstSqliteTarget){ g_strdup (path), .is_new = lstat (path, &status) != 0 };
      targets = g_slist_prepend (targets, target);
    }
  target->n_holders++;
  return target;
}

static gboolean
is_empty (const char *path)
{
  struct stat status;

  return stat (path, &status) == 0 && status.st_size == 0;
}

/* Another process may have found the file meanwhile, and the lock shows that it is not writing. */
static void
remove_if_unused (const char *path)
{
  g_autoptr (PstSqliteConnection) connection =
      is_empty (path) ? pst_sqlite_connection_open (path, TRUE, NULL, NULL) : NULL;

  if (connection != NULL &&
      pst_sqlite_connection_do (
          connection, "PRAGMA busy_timeout = 0; PRAGMA journal_mode = memory; BEGIN EXCLUSIVE", NULL) &&
      is_empty (path))
    unlink (path);
}

void
pst_sqlite_target_release (PstSqliteTarget *target)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  if (--target->n_holders > 0)
    return;
  targets = g_slist_remove (targets, target);
  if (target->is_new)
    remove_if_unused (target->path);
  g_free (target->path);
  g_free (target);
}
