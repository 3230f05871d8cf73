// Elements in some memory, as back ends and engines take them.
#ifndef KK_BASE_ARRAY_H
#define KK_BASE_ARRAY_H

#include "base/dtype.h"

enum { KK_MAX_RANK = 8 };

typedef struct {
  int rank;
  int64_t extent[KK_MAX_RANK];
} kk_shape;

// Strides count elements, and may be negative.
typedef struct {
  void *data;
  kk_dtype dtype;
  int rank;
  int64_t shape[KK_MAX_RANK];
  int64_t stride[KK_MAX_RANK];
} kk_array;

// How a reduction or a scan joins two values.
typedef enum { KK_SUM, KK_PROD, KK_MIN, KK_MAX, KK_MINLOC, KK_MAXLOC } kk_op;

static inline int64_t kk_shape_size(const kk_shape *shape) {
  int64_t size = 1;
  for (int d = 0; d < shape->rank; d++)
    size *= shape->extent[d];
  return size;
}

static inline int64_t kk_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static inline int64_t kk_clamp(int64_t value, int64_t least, int64_t most) {
  return value > most ? most : value < least ? least : value;
}

#endif
