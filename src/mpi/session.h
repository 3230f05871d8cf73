// Starts MPI on first use, and ends it at exit.
#ifndef KK_MPI_SESSION_H
#define KK_MPI_SESSION_H

#include "mpi/job.h"

// Starts MPI if that has not been done, and takes the lock that the rest of this folder needs.
bool kk_mpi_enter(kk_status *status);
bool kk_mpi_leave(bool result);

#endif
