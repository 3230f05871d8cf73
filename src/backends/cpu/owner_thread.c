#include "backends/cpu/owner_thread.h"

#include "sys/limits.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

static struct {
  bool running;
  pthread_mutex_t turn;
  sem_t posted, finished;
  void (*job)(void *);
  void *context;
} owner;

static void wait_through_signals(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0)
    continue;
}

static void *serve(void *unused) {
  (void)unused;
  pthread_setname_np(pthread_self(), "kokkos-cpu");
  for (;;) {
    wait_through_signals(&owner.posted);
    owner.job(owner.context);
    sem_post(&owner.finished);
  }
  return NULL;
}

static bool start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                         void *argument, kk_status *status) {
  // The threads that it starts inherit this mask, so the host's signals keep going to the host's
  // threads.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const int error = pthread_create(thread, attributes, body, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return !error || kk_fail(status, KK_FAILED, "cannot start a thread: %s", strerror(error));
}

bool kk_owner_start(kk_status *status) {
  if (owner.running)
    return true;
  pthread_mutex_init(&owner.turn, NULL);
  sem_init(&owner.posted, 0, 0);
  sem_init(&owner.finished, 0, 0);

  pthread_t thread;
  if (!start_thread(&thread, NULL, serve, NULL, status))
    return false;
  pthread_detach(thread);
  owner.running = true;
  return true;
}

bool kk_owner_run(void (*job)(void *), void *context) {
  if (!owner.running)
    return false;
  pthread_mutex_lock(&owner.turn);
  owner.job = job;
  owner.context = context;
  sem_post(&owner.posted);
  wait_through_signals(&owner.finished);
  pthread_mutex_unlock(&owner.turn);
  return true;
}

void kk_owner_give_away(void (*job)(void *), void *context) {
  owner.running = false;
  owner.job = job;
  owner.context = context;
  sem_post(&owner.posted);
}

void kk_owner_forget(void) { owner.running = false; }

typedef struct {
  void (*job)(void *);
  void *context;
} errand;

static void *run_errand(void *argument) {
  const errand *given = argument;
  given->job(given->context);
  return NULL;
}

bool kk_run_on_deep_stack(void (*job)(void *), void *context, kk_status *status) {
  enum { STACK_BYTES = 32 << 20 };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t thread;
  errand given = {job, context};
  const bool started = start_thread(&thread, &attributes, run_errand, &given, status);
  if (started)
    pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
  return started;
}

bool kk_run_on_ample_stack(void (*job)(void *), void *context, kk_status *status) {
  enum { AMPLE_BYTES = 512 << 10 };
  if (kk_stack_left() < AMPLE_BYTES)
    return kk_run_on_deep_stack(job, context, status);
  job(context);
  return true;
}
