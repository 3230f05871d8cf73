// Products of float and complex matrices, as a back end takes them.
#ifndef KK_DEVICE_PRODUCTS_H
#define KK_DEVICE_PRODUCTS_H

#include "base/dtype.h"

#include <stdalign.h>

// The libraries have a routine for each of four dtypes. Tables of them are in this order.
enum { KK_FLOATING_DTYPES = 4 };
static inline int kk_routine_for(kk_dtype dtype) {
  return 2 * kk_is_complex(dtype) + (kk_part_dtype(dtype) == KK_FLOAT32);
}

// 1, in such a dtype, aligned as CUDA's complex types are.
static inline const void *kk_one_in(kk_dtype dtype) {
  alignas(16) static const kk_complex128 wide = {1, 0};
  alignas(16) static const kk_complex64 narrow = {1, 0};
  return kk_part_dtype(dtype) == KK_FLOAT32 ? (const void *)&narrow : &wide;
}

// Row-major, with `leading` elements from row to row; or, if transposed, from column to column.
typedef struct {
  const void *data;
  int leading;
  bool transposed;
} kk_matrix;

// c = a b, where a is m by k and b is k by n, and none of the three is 0.
typedef struct {
  kk_dtype dtype;
  int m, n, k;
  kk_matrix a, b;
  void *c;
  int c_leading;
  // So many products at once. The steps between them count elements, and c's is m * n.
  int64_t count, a_step, b_step;
} kk_product;

// Works on the calling thread, and gives false if it is out of memory.
typedef bool (*kk_multiplier)(const kk_product *product);

// The spacing of the elements of a product's first row of a, and first column of b.
static inline int kk_row_step(kk_matrix a) { return a.transposed ? a.leading : 1; }
static inline int kk_column_step(kk_matrix b) { return b.transposed ? 1 : b.leading; }

// The part of a matrix from this row and column on.
static inline kk_matrix kk_matrix_from(kk_matrix matrix, kk_dtype dtype, int64_t row,
                                       int64_t column) {
  const int64_t offset = row * kk_column_step(matrix) + column * kk_row_step(matrix);
  matrix.data = (const char *)matrix.data + offset * kk_dtype_size(dtype);
  return matrix;
}

// One of a batch, or some.
static inline kk_product kk_product_part(kk_product product, int64_t first, int64_t count) {
  const int size = kk_dtype_size(product.dtype);
  product.a.data = (const char *)product.a.data + first * product.a_step * size;
  product.b.data = (const char *)product.b.data + first * product.b_step * size;
  product.c = (char *)product.c + first * product.m * product.n * size;
  product.count = product.count - first < count ? product.count - first : count;
  return product;
}

typedef struct {
  bool single;
  int64_t length; // not 0
  const void *a, *b;
  int a_step, b_step;
} kk_dot_product;

// At most `count` of its terms, from the `first` on. BLAS counts in ints.
static inline kk_dot_product kk_dot_part(kk_dot_product dot, int64_t first, int count) {
  const int size = dot.single ? 4 : 8;
  dot.a = (const char *)dot.a + first * dot.a_step * size;
  dot.b = (const char *)dot.b + first * dot.b_step * size;
  dot.length = dot.length - first < count ? dot.length - first : count;
  return dot;
}

#endif
