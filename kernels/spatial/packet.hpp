// Queries that walk the index together, as the lanes of a few vectors. A set of lanes is a bit
// mask.
//
// On the GPU a packet is one thread's one query.
#ifndef KK_KERNELS_SPATIAL_PACKET_HPP
#define KK_KERNELS_SPATIAL_PACKET_HPP

#include "portable.hpp"

#include <cstring>

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <xmmintrin.h>
#endif

namespace kk {

#ifdef __CUDACC__

constexpr int packet_size = 1;
using Wide = double;
KK_KERNEL uint32_t bits_of(bool passed) { return passed; }

#else

constexpr int packet_size = 16;

// Only KK_KERNEL functions may take or give one: how it is passed depends on the instruction set.
using Wide = double __attribute__((vector_size(32)));

template <class Comparison> KK_KERNEL uint32_t bits_of(Comparison passed) {
#ifdef __SSE2__
  const auto low = __m128(__builtin_shufflevector(passed, passed, 0, 1));
  const auto high = __m128(__builtin_shufflevector(passed, passed, 2, 3));
  return static_cast<uint32_t>(_mm_movemask_ps(_mm_shuffle_ps(low, high, 0x88)));
#else
  return static_cast<uint32_t>((passed[0] & 1) | (passed[1] & 2) | (passed[2] & 4) |
                               (passed[3] & 8));
#endif
}

#endif

constexpr int wide_size = sizeof(Wide) / sizeof(double);

KK_KERNEL Wide load_wide(const double *from) {
#ifdef __CUDACC__
  return *from; // memcpy would load byte by byte
#else
  Wide loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
#endif
}

template <class Body> KK_KERNEL void for_lanes(uint32_t lanes, const Body &body) {
  if constexpr (packet_size == 1) {
    if (lanes)
      body(0);
  } else {
    for (; lanes; lanes &= lanes - 1)
      body(lowest_bit(lanes));
  }
}

} // namespace kk

#endif
