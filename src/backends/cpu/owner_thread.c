#include "backends/cpu/owner_thread.h"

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

bool kk_owner_start(kk_status *status) {
  if (owner.running)
    return true;
  pthread_mutex_init(&owner.turn, NULL);
  sem_init(&owner.posted, 0, 0);
  sem_init(&owner.finished, 0, 0);

  // OpenMP's threads inherit this mask, so the host's signals keep going to the host's threads.
  sigset_t blocked, previous;
  sigfillset(&blocked);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, serve, NULL);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (error)
    return kk_fail(status, KK_FAILED, "cannot start a thread: %s", strerror(error));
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

void kk_owner_forget(void) { owner.running = false; }
