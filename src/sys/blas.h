// Dense products by OpenBLAS and cuBLAS, each opened on first use.
#ifndef KK_SYS_BLAS_H
#define KK_SYS_BLAS_H

#include "core/status.h"

// Row-major, with `leading` elements from row to row; or, if transposed, from column to column.
typedef struct {
  const void *data;
  int leading;
  bool transposed;
} kk_matrix;

// c = a b, where a is m by k and b is k by n, and none of the three is 0. A `c_leading` of 0 marks
// a dot product: then `c` is a double on the host, whatever the precision.
typedef struct {
  bool single;
  int m, n, k;
  kk_matrix a, b;
  void *c;
  int c_leading;
} kk_product;

// The spacing of the elements of a product's first row of a, and first column of b.
static inline int kk_row_step(kk_matrix a) { return a.transposed ? a.leading : 1; }
static inline int kk_column_step(kk_matrix b) { return b.transposed ? 1 : b.leading; }

bool kk_openblas_present(kk_status *status);

// Between these two, OpenBLAS keeps to its caller's thread. Its own threads would fight OpenMP's
// for the cores, since both spin after their work; so callers share the work out themselves.
bool kk_openblas_enter(int threads, kk_status *status);
void kk_openblas_leave(void);
void kk_openblas_multiply(const kk_product *product);

bool kk_cublas_present(kk_status *status);

// Needs the GPU's context and lock.
bool kk_cublas_multiply(const kk_product *product, kk_status *status);

#endif
