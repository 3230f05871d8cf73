// Sparse matrices, as compressed rows. The three arrays lie in one view of bytes, `storage`, so
// that a matrix is moved, counted and closed as a view is.
#ifndef KK_LINALG_SPARSE_H
#define KK_LINALG_SPARSE_H

#include "array/lanes.h"

typedef struct {
  int64_t rows, columns, count;
  kk_dtype dtype;
} kk_sparse;

// Lists of one length, from 1; `values` may instead be one number.
typedef struct {
  const kk_view *rows, *columns, *values;
} kk_triplets;

// `matrix` comes with its shape. These create their last argument, in the call's space.
bool kk_sparse_build(const kk_call *call, const kk_triplets *triplets, kk_sparse *matrix,
                     kk_view *storage);
bool kk_sparse_multiply(const kk_call *call, const kk_sparse *matrix, const kk_view *storage,
                        const kk_view *x, kk_view *result);
bool kk_sparse_expand(const kk_call *call, const kk_sparse *matrix, const kk_view *storage,
                      kk_view *result);

#endif
