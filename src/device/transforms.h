// Discrete Fourier transforms, as a back end takes them.
#ifndef KK_DEVICE_TRANSFORMS_H
#define KK_DEVICE_TRANSFORMS_H

#include "base/dtype.h"

// The real forms keep only the first n / 2 + 1 terms along the last dimension.
typedef enum { KK_FORWARD, KK_BACKWARD, KK_FROM_REAL, KK_TO_REAL } kk_direction;

enum { KK_MOST_TRANSFORMED = 3 };

// Both arrays are dense, apart, and aligned to 16 bytes, with the shape [outer, n..., inner]. No
// extent is 0. A real form has an `inner` of 1. KK_TO_REAL may overwrite `in`, and on the host has
// rank 1.
typedef struct {
  kk_direction direction;
  kk_dtype dtype; // the complex one
  int rank;
  int64_t outer, n[KK_MOST_TRANSFORMED], inner;
  void *in, *out;
  double scale; // of the result
} kk_transform;

// Of a last dimension whose transform has length `n`.
static inline int64_t kk_extent_in(kk_direction direction, int64_t n) {
  return direction == KK_TO_REAL ? n / 2 + 1 : n;
}

static inline int64_t kk_extent_out(kk_direction direction, int64_t n) {
  return direction == KK_FROM_REAL ? n / 2 + 1 : n;
}

#endif
