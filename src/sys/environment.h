// The environment variables that stand in for kk.initialize's options, checked before use.
#ifndef KK_SYS_ENVIRONMENT_H
#define KK_SYS_ENVIRONMENT_H

#include "base/status.h"

// Kokkos 3's OpenMP back end has room for no more.
enum { KK_MAX_THREADS = 512 };

// KOKKOS_NUM_THREADS, else OMP_NUM_THREADS, else this rank's share of what affinity and the CPU
// quota allow.
bool kk_default_threads(int *threads, kk_status *status);

// Leaves `value` alone if the variable is unset or empty. Of a list, the first number counts.
bool kk_read_count(const char *name, int most, int *value, kk_status *status);

// Kokkos aborts when a tool that the environment names cannot be loaded.
bool kk_check_kokkos_tools(kk_status *status);

#endif
