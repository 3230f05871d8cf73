// This process's place in an MPI job. Without a launcher it is the only rank, and MPI is not
// loaded.
#ifndef KK_MPI_JOB_H
#define KK_MPI_JOB_H

#include "core/status.h"
#include "mpi/shim.h"

typedef struct {
  const kk_mpi_shim *shim; // may be NULL when `size` is 1
  int rank, size;
  bool takes_cuda_memory;
} kk_mpi_job;

extern kk_mpi_job kk_mpi;

// Starts MPI if that has not been done, and takes the lock that the rest of this folder needs.
bool kk_mpi_enter(kk_status *status);
bool kk_mpi_leave(bool result);

bool kk_mpi_check(int error, kk_status *status);

// Whether a shim loads. Starts nothing.
bool kk_mpi_present(kk_status *status);

#endif
