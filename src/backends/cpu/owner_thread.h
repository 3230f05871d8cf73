// The one thread that owns the CPU engine's OpenMP instance.
//
// Kokkos 3's instance is thread-local, and starting it changes that thread's OpenMP settings and,
// under OMP_PROC_BIND, its affinity. A thread of our own keeps all that away from the host's.
#ifndef KK_BACKENDS_CPU_OWNER_THREAD_H
#define KK_BACKENDS_CPU_OWNER_THREAD_H

#include "base/status.h"

// Does nothing if the thread runs already. Callers take turns, under the devices' lock.
bool kk_owner_start(kk_status *status);

// Runs the job there and waits for it. False, with the job not run, when there is no such thread.
bool kk_owner_run(void (*job)(void *), void *context);

// Gives the thread a job that never ends. It takes no other afterwards.
void kk_owner_give_away(void (*job)(void *), void *context);

// For a forked child, where the thread is gone.
void kk_owner_forget(void);

// Waits for the job, on a new thread that has more stack than a host's may.
bool kk_run_on_deep_stack(void (*job)(void *), void *context, kk_status *status);

// The same, unless this thread has room for any kernel's scratch and copies.
bool kk_run_on_ample_stack(void (*job)(void *), void *context, kk_status *status);

#endif
