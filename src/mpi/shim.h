// The few calls that the module makes of MPI. Open MPI and MPICH differ in their binary interfaces,
// so shim/shim.c is built as a plug-in for each.
#ifndef KK_MPI_SHIM_H
#define KK_MPI_SHIM_H

#include <stdbool.h>
#include <stddef.h>

enum { KK_MPI_SHIM_VERSION = 1 };

typedef struct {
  void *room;
} kk_mpi_request;

// Joins `count` elements of `in` into those of `result`.
typedef void (*kk_mpi_join)(const void *context, const void *in, void *result, int count);

// Those that give an int give 0, or an MPI error code. One thread calls at a time.
typedef struct {
  bool (*is_initialized)(void);
  bool (*is_finalized)(void);
  int (*initialize)(void);
  void (*finalize)(void);
  void (*abort)(int code);
  int (*identify)(int *rank, int *size);
  bool (*takes_cuda_memory)(void);
  void (*describe)(int error, char *text, size_t size);

  int (*post)(const void *data, int bytes, int to, int tag, kk_mpi_request *request);
  int (*wait)(kk_mpi_request *request);
  int (*test)(kk_mpi_request *request, int *is_done);
  int (*probe)(int tag, int *from); // -1 if nothing is waiting
  int (*receive)(void *data, int bytes, int from, int tag);
  int (*broadcast)(void *data, int bytes, int root);
  int (*share)(const void *own, void *all, int bytes, kk_mpi_request *request);
  int (*combine)(void *data, int count, int element_bytes, kk_mpi_join join, const void *context);
} kk_mpi_shim;

// NULL if it was built for another version.
#define KK_MPI_SHIM_SYMBOL "kk_mpi_shim_table"
typedef const kk_mpi_shim *(*kk_mpi_shim_getter)(int version);

#endif
