// Shares a launch's tasks between the thread that makes it and the helpers that Kokkos lends us.
//
// An OpenMP loop waits for every one of its threads, at both ends, and they spin for milliseconds
// meanwhile. So one busy neighbour can make each loop take two time slices. Here a launch waits
// only for the helpers that have joined it, and an idle helper gives way to whatever else can run.
#ifndef KK_BACKENDS_CPU_TEAM_H
#define KK_BACKENDS_CPU_TEAM_H

#include <stdbool.h>
#include <stdint.h>

// `size` counts the caller. The helpers may arrive at any time afterwards.
void kk_team_start(int size);

// Never returns. The thread numbered 0 only sleeps, since each caller takes its place.
void kk_team_help(int member);

// Calls `task` for each index below `count`, and waits. Callers take turns, and a task must not be
// one. False, with nothing run, when there is no team.
bool kk_team_run(int64_t count, void (*task)(const void *context, int64_t index),
                 const void *context);

// For a forked child, where the helpers are gone.
void kk_team_forget(void);

#endif
