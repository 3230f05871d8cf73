#include "mpi/job.h"

kk_mpi_job kk_mpi = {.direct_space = KK_SPACE_COUNT};

bool kk_mpi_check(int error, kk_status *status) {
  char text[800] = "";
  if (error)
    kk_mpi.shim->describe(error, text, sizeof text);
  return !error || kk_fail(status, KK_FAILED, "MPI failed: %s", text);
}
