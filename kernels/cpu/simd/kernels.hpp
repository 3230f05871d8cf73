// The inner loops that are written for vectors. kernels.cpp is compiled once for each instruction
// set, and each copy fills in one of these tables.
#ifndef KK_KERNELS_CPU_SIMD_KERNELS_HPP
#define KK_KERNELS_CPU_SIMD_KERNELS_HPP

#include "device/products.h"

#include <cstdint>

namespace kk {

template <class T> struct Sample;
struct Weighting;

// The queries of one task, and their running sums.
template <class T> struct alignas(64) QueryTile {
  static constexpr int size = 64;
  T coordinate[3][size];
  double weighted[size], weights[size];
};

struct SimdKernels {
  // Counts newlines and, unless `masks` is null, sets one bit for each.
  int64_t (*mark_newlines)(const uint8_t *text, int64_t bytes, uint64_t *masks);
  // Writes the positions of the first `count` set bits, the first bit being at `origin`.
  void (*expand_masks)(const uint64_t *masks, int64_t origin, int64_t *positions, int64_t count);
  void (*weigh_float)(const Weighting &, const Sample<float> *, int64_t, QueryTile<float> &);
  void (*weigh_double)(const Weighting &, const Sample<double> *, int64_t, QueryTile<double> &);
  kk_multiplier (*multiplier_for)(const kk_product &);
};

extern const SimdKernels simd_baseline, simd_avx2, simd_avx512;
const SimdKernels &simd_kernels();

} // namespace kk

#endif
