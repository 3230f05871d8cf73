#include "sys/launcher.h"

#include <limits.h>
#include <stdlib.h>

int kk_launcher_count(const char *const *names, int absent) {
  for (; *names; names++) {
    const char *text = getenv(*names);
    char *end = NULL;
    const long count = text ? strtol(text, &end, 10) : -1;
    if (end != text && count >= 0 && count <= INT_MAX)
      return (int)count;
  }
  return absent;
}

// Slurm gives each task its own CPUs, so those need no sharing out.
kk_ranks kk_local_ranks(void) {
  static const char *const ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                      "SLURM_LOCALID", NULL};
  static const char *const sizes[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL};
  const int size = kk_launcher_count(sizes, 1);
  return (kk_ranks){kk_launcher_count(ranks, 0), size > 0 ? size : 1};
}
