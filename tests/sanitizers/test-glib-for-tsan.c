/* ThreadSanitizer has to accept what GLib orders, and still report what it does not. */

#include "config.h"

#include <glib-object.h>

#define N_THREADS 4
#define N_ROUNDS 200

static GMutex mutexes[N_THREADS];
static GCond turn_changed;
static guint counter;

static void
run_threads (GThreadFunc function, gpointer const *data)
{
  GThread *threads[N_THREADS];

  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("test", function, data != NULL ? data[i] : GUINT_TO_POINTER (i));
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
}

static gpointer
take_turns (gpointer number)
{
  for (guint i = 0; i < N_ROUNDS; i++)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutexes[0]);

      while (counter % N_THREADS != GPOINTER_TO_UINT (number))
        g_cond_wait (&turn_changed, &mutexes[0]);
      counter++;
      g_cond_broadcast (&turn_changed);
    }
  return NULL;
}

static void
test_mutex_and_cond (void)
{
  run_threads (take_turns, NULL);
  g_assert_cmpuint (counter, ==, N_THREADS * N_ROUNDS);
}

static void
double_item (gpointer item, gpointer unused)
{
  *(guint *) item *= 2;
}

static void
test_pool (void)
{
  GThreadPool *pool = g_thread_pool_new (double_item, NULL, N_THREADS, TRUE, NULL);
  guint items[N_ROUNDS];

  for (guint i = 0; i < N_ROUNDS; i++)
    {
      items[i] = i;
      g_thread_pool_push (pool, &items[i], NULL);
    }
  g_thread_pool_free (pool, FALSE, TRUE);
  for (guint i = 0; i < N_ROUNDS; i++)
    g_assert_cmpuint (items[i], ==, 2 * i);
}

static void
overwrite_and_free (gpointer value)
{
  *(volatile guint *) value = 0;
  g_free (value);
}

static gpointer
read_and_unref (gpointer bytes)
{
  g_assert_cmpuint (*(const guint *) g_bytes_get_data (bytes, NULL), ==, 7);
  g_bytes_unref (bytes);
  return NULL;
}

static void
test_last_reference (void)
{
  for (guint round = 0; round < N_ROUNDS; round++)
    {
      guint *value = g_new (guint, 1);
      gpointer references[N_THREADS];

      *value = 7;
      references[0] = g_bytes_new_with_free_func (value, sizeof *value, overwrite_and_free, value);
      for (guint i = 1; i < N_THREADS; i++)
        references[i] = g_bytes_ref (references[0]);
      run_threads (read_and_unref, references);
    }
}

static gpointer
count_under_own_mutex (gpointer number)
{
  for (guint i = 0; i < N_ROUNDS; i++)
    {
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutexes[GPOINTER_TO_UINT (number)]);

      counter++;
      g_usleep (50);
    }
  return NULL;
}

static void
test_race_is_reported (void)
{
  if (g_test_subprocess ())
    {
      run_threads (count_under_own_mutex, NULL);
      return;
    }
  g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
  g_test_trap_assert_failed ();
  g_test_trap_assert_stderr ("*ThreadSanitizer: data race*count_under_own_mutex*");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tsan/mutex-and-cond", test_mutex_and_cond);
  g_test_add_func ("/tsan/pool", test_pool);
  g_test_add_func ("/tsan/last-reference", test_last_reference);
  g_test_add_func ("/tsan/race-is-reported", test_race_is_reported);
  return g_test_run ();
}
