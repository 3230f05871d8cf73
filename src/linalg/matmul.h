// Products of dense vectors and matrices, in the call's space.
#ifndef KK_LINALG_MATMUL_H
#define KK_LINALG_MATMUL_H

#include "array/lanes.h"

// Of two vectors. Floats are given as float64.
bool kk_dot(const kk_call *call, const kk_view *a, const kk_view *b, kk_element *value,
            kk_dtype *dtype);

// Creates `result`. At least one side is a matrix, or a batch of them.
bool kk_matmul(const kk_call *call, const kk_view *a, const kk_view *b, kk_view *result);

// Fails unless `b` is a vector or a matrix whose rows match the last extent of `a`.
bool kk_check_product(const kk_shape *a, const kk_shape *b, kk_status *status);

#endif
