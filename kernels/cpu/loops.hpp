// The dense loops that array work on the CPU is made of, each built once for each dtype.
#ifndef KK_KERNELS_CPU_LOOPS_HPP
#define KK_KERNELS_CPU_LOOPS_HPP

#include "arrays/entries.hpp"

namespace kk {

// Stands for the type Exact of arrays/operators.hpp.
constexpr kk_dtype exact_dtype = KK_DTYPE_COUNT;
constexpr int widest_element = 16;

// `out` overlaps no operand. `c` is a mask of zeros and ones.
using OperatorLoop = void (*)(void *out, const void *a, const void *b, const void *c,
                              int64_t count);
OperatorLoop operator_loop(kk_operator op, kk_dtype dtype);

// For the conversions that operands go through, none of which can fail. A bool becomes 0 or 1.
using ConversionLoop = void (*)(void *out, const void *in, int64_t count);
ConversionLoop conversion_loop(kk_dtype to, kk_dtype from);

// Joins each of `lanes` runs of `length` elements into one total, or into what is there if it
// continues.
using FoldLoop = void (*)(void *totals, const void *in, int64_t lanes, int64_t length,
                          bool continues);
FoldLoop fold_loop(kk_operator join, kk_dtype dtype);

// The same for `lanes` that lie side by side, in `length` rows.
FoldLoop row_fold_loop(kk_operator join, kk_dtype dtype);

// Some rows of an array, whose strides count elements of `size` bytes.
struct Patch {
  int64_t rows, columns, row_stride, stride;
};
void gather(void *dense, const void *array, int size, const Patch &patch);
void unpack(void *array, const void *dense, int size, const Patch &patch);

inline void gather(void *dense, const void *array, int size, int64_t stride, int64_t count) {
  gather(dense, array, size, {1, count, 0, stride});
}

} // namespace kk

#endif
