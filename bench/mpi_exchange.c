// usage: mpirun -n 2 mpi_exchange BYTES TURNS
// The peer of mpi_exchange.lua: prints the median time of sending a message there and back.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  enum { HUGE_PAGE = 2 << 20 };
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int bytes = (int)strtol(argv[1], NULL, 10), turns = (int)strtol(argv[2], NULL, 10);
  // With huge pages from the size at which views get them.
  char *data = aligned_alloc(bytes >= 2 * HUGE_PAGE ? HUGE_PAGE : 64, (size_t)bytes);
  if (bytes >= 2 * HUGE_PAGE)
    madvise(data, (size_t)bytes, MADV_HUGEPAGE);
  memset(data, 1, (size_t)bytes);
  double *times = calloc((size_t)turns, sizeof *times);
  for (int turn = 0; turn < turns; turn++) {
    const double started = MPI_Wtime();
    if (rank == 0)
      MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(data, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
      MPI_Send(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    times[turn] = MPI_Wtime() - started;
  }
  qsort(times, (size_t)turns, sizeof *times, ascending);
  if (rank == 0)
    printf("%.9f\n", times[turns / 2]);
  free(times);
  free(data);
  return MPI_Finalize();
}
