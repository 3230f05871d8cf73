#include "sys/environment.h"

#include "sys/launcher.h"
#include "sys/library.h"
#include "sys/limits.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool kk_read_count(const char *name, int most, int *value, kk_status *status) {
  const char *text = getenv(name);
  if (!text || !text[0])
    return true;
  char *end = NULL;
  long number = strtol(text, &end, 10);
  if (end == text || (*end && *end != ',') || number < 0 || number > most)
    return kk_fail(status, KK_INVALID, "%s is '%.60s', not a whole number from 0 to %d", name, text,
                   most);
  *value = (int)number;
  return true;
}

// A launcher may have bound this rank to CPUs that others share, so its own are shared out too.
static int share_of_cpus(void) {
  const kk_ranks ranks = kk_local_ranks();
  const int own = kk_usable_cpus();
  if (ranks.size == 1)
    return own;
  const int share = (ranks.cpus ? ranks.cpus : kk_usable_cpus_of(getppid())) / ranks.size;
  return share < 1 ? 1 : share < own ? share : own;
}

bool kk_default_threads(int *threads, kk_status *status) {
  *threads = 0;
  if (!kk_read_count("KOKKOS_NUM_THREADS", KK_MAX_THREADS, threads, status))
    return false;
  if (*threads == 0 && !kk_read_count("OMP_NUM_THREADS", KK_MAX_THREADS, threads, status))
    return false;
  if (*threads == 0)
    *threads = share_of_cpus();
  if (*threads > KK_MAX_THREADS)
    *threads = KK_MAX_THREADS;
  return true;
}

bool kk_check_kokkos_tools(kk_status *status) {
  static const char *const variables[] = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"};
  static const kk_symbol no_symbols[] = {{NULL, NULL}};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *list = getenv(variables[i]);
    if (!list || !list[0])
      continue;
    char first[PATH_MAX];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(list, ";"), list);
    kk_status loading;
    if (!kk_library_open(first, no_symbols, &loading))
      return kk_fail(status, KK_INVALID, "%s names a tool that cannot be loaded: %s", variables[i],
                     loading.message);
  }
  return true;
}
