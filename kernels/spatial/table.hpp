// The inputs and outputs of the spatial kernels. Their dtype is a run-time value: each element is
// touched about once, while the work in between is done in double precision.
#ifndef KK_KERNELS_SPATIAL_TABLE_HPP
#define KK_KERNELS_SPATIAL_TABLE_HPP

#include "spatial/entries.hpp"

namespace kk {

// Rows of up to three floats, with any strides.
struct Table {
  const void *data;
  int64_t rows, row_stride, column_stride;
  int columns;
  bool single;

  static Table of(const kk_array &array) {
    const bool flat = array.rank == 1;
    return {array.data,
            array.shape[0],
            array.stride[0],
            flat ? 0 : array.stride[1],
            flat ? 1 : static_cast<int>(array.shape[1]),
            array.dtype == KK_FLOAT32};
  }

  // Zero beyond the last column, so that a line is a thin plane.
  KK_KERNEL double at(int64_t row, int column = 0) const {
    if (column >= columns)
      return 0;
    const int64_t i = row * row_stride + column * column_stride;
    return single ? static_cast<const float *>(data)[i] : static_cast<const double *>(data)[i];
  }

  // For loops that read rows in an order that a CPU cannot foresee.
  KK_KERNEL void prefetch([[maybe_unused]] int64_t row) const {
#ifndef __CUDACC__
    const char *first = static_cast<const char *>(data) + row * row_stride * (single ? 4 : 8);
    __builtin_prefetch(first);
    __builtin_prefetch(first + (columns - 1) * column_stride * (single ? 4 : 8));
#endif
  }
};

constexpr int64_t prefetch_distance = 16;

struct Output {
  void *data;
  bool single;

  static Output of(const kk_array &array) { return {array.data, array.dtype == KK_FLOAT32}; }

  KK_KERNEL void set(int64_t i, double value) const {
    if (single)
      static_cast<float *>(data)[i] = static_cast<float>(value);
    else
      static_cast<double *>(data)[i] = value;
  }
};

// Each column's range, and the first rows that hold a NaN or a number beyond `limits`.
kk_survey survey_table(const Call &call, const Table &table, const double *limits);

// The largest magnitude in a surveyed table.
inline double largest_in(const kk_survey &survey) {
  double largest = 0;
  for (int d = 0; d < KK_MAX_DIMENSIONS; d++)
    largest = greater(largest, greater(-survey.low[d], survey.high[d]));
  return largest;
}

// The power of two that brings `size` just under 2^exponent. Scaling by it loses no bits.
inline double scale_to(double size, int exponent) {
  if (size == 0)
    return 1;
  return std::ldexp(1.0, greater(-1022, lesser(1000, exponent - 1 - std::ilogb(size))));
}

} // namespace kk

#endif
