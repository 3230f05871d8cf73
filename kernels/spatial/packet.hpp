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

KK_KERNEL uint32_t bits_of(bool passed) { return passed; }

#ifdef __CUDACC__

constexpr int packet_size = 1;
using Wide = double;
using Words = uint32_t;

// memcpy would load byte by byte.
KK_KERNEL Wide load_wide(const double *from) { return *from; }
KK_KERNEL Words load_words(const uint32_t *from) { return *from; }
KK_KERNEL double dot(Wide a, const double *b) { return a * *b; }
KK_KERNEL Wide least_of(Wide wide) { return wide; }
KK_KERNEL Wide nan_where(bool passed, Wide wide) { return passed ? NAN : wide; }

#else

constexpr int packet_size = 16;

// Only KK_KERNEL functions may take or give one: how it is passed depends on the instruction set.
using Wide = double __attribute__((vector_size(32)));
using Words = uint32_t __attribute__((vector_size(16)));

KK_KERNEL Wide load_wide(const double *from) {
  Wide loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

KK_KERNEL Words load_words(const uint32_t *from) {
  Words loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

template <class Comparison> KK_KERNEL uint32_t bits_of(Comparison passed) {
#ifdef __SSE2__
  if constexpr (sizeof passed == sizeof(Words)) {
    return static_cast<uint32_t>(_mm_movemask_ps(__m128(passed)));
  } else {
#if __has_builtin(__builtin_shufflevector)
    const auto low = __m128(__builtin_shufflevector(passed, passed, 0, 1));
    const auto high = __m128(__builtin_shufflevector(passed, passed, 2, 3));
#else // slower, and only for GCC 11
    const auto low = __m128(__m128i{passed[0], passed[1]});
    const auto high = __m128(__m128i{passed[2], passed[3]});
#endif
    return static_cast<uint32_t>(_mm_movemask_ps(_mm_shuffle_ps(low, high, 0x88)));
  }
#else
  return static_cast<uint32_t>((passed[0] & 1) | (passed[1] & 2) | (passed[2] & 4) |
                               (passed[3] & 8));
#endif
}

// For numbers just stored one by one, which a wide load would have to wait for.
KK_KERNEL double dot(Wide a, const double *b) {
  return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
}

// In every lane.
KK_KERNEL Wide least_of(Wide wide) {
  wide = lesser(wide, shuffle<2, 3, 0, 1>(wide));
  return lesser(wide, shuffle<1, 0, 3, 2>(wide));
}

template <class Comparison> KK_KERNEL Wide nan_where(Comparison passed, Wide wide) {
  using Bits = int64_t __attribute__((vector_size(32)));
  return Wide(Bits(wide) | __builtin_convertvector(passed, Bits));
}

#endif

constexpr int wide_size = sizeof(Wide) / sizeof(double);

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
