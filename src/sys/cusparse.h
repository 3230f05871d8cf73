// Sparse products by cuSPARSE, which is opened on first use.
#ifndef KK_SYS_CUSPARSE_H
#define KK_SYS_CUSPARSE_H

#include "core/array_engine.h"

typedef struct {
  const kk_csr *matrix;
  const void *x; // dense, `width` to a row, as `y` is
  int64_t width;
  void *y;
  // Gives GPU memory that lasts through the call, or NULL and a status.
  void *(*scratch)(void *context, size_t bytes);
  void *context;
} kk_sparse_job;

bool kk_cusparse_present(kk_status *status);

// Needs the GPU's context and lock. Nothing may be empty.
bool kk_cusparse_multiply(const kk_sparse_job *job, kk_status *status);

#endif
