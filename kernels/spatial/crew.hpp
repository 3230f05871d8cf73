// The threads of a for_each that can share values: a GPU's warp, or one CPU thread. All of a crew
// must make each call, so the count must be of whole crews.
#ifndef KK_KERNELS_SPATIAL_CREW_HPP
#define KK_KERNELS_SPATIAL_CREW_HPP

#include "portable.hpp"

#ifdef __CUDACC__
#include <cub/util_ptx.cuh>
#endif

namespace kk {

struct Crew {
#ifdef __CUDACC__
  static constexpr int size = 32;

  static KK_KERNEL int member() { return threadIdx.y % size; }
  static KK_KERNEL uint32_t votes(bool vote) { return __ballot_sync(~0U, vote); }
  static KK_KERNEL void meet() { __syncwarp(); }

  // That of the member whose number differs in the bit `apart`.
  template <class T> static KK_KERNEL T exchange(const T &value, int apart) {
    return cub::ShuffleIndex<size>(value, member() ^ apart, ~0U);
  }
#else
  static constexpr int size = 1;

  static KK_KERNEL int member() { return 0; }
  static KK_KERNEL uint32_t votes(bool vote) { return vote; }
  static KK_KERNEL void meet() {}
  template <class T> static KK_KERNEL T exchange(const T &value, int) { return value; }
#endif

  static int64_t whole(int64_t count) { return divide_up(count, size) * size; }

  // The sum over each `members` in a row.
  template <class T> static KK_KERNEL T sum(T value, int members = size) {
    KK_UNROLL
    for (int apart = 1; apart < members; apart *= 2)
      value = value + exchange(value, apart);
    return value;
  }
};

} // namespace kk

#endif
