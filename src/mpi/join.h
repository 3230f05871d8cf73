// allreduce's arithmetic. MPI's own may lose a NaN, or saturate where ours wraps.
#ifndef KK_MPI_JOIN_H
#define KK_MPI_JOIN_H

#include "device/engine.h"

typedef struct {
  kk_dtype dtype;
  kk_op op;
} kk_joining;

// A kk_mpi_join, whose context is a kk_joining.
void kk_join_elements(const void *context, const void *in, void *result, int count);

#endif
