// The markers that let one kernel source compile for both engines.
#ifndef KK_KERNELS_PORTABLE_HPP
#define KK_KERNELS_PORTABLE_HPP

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define KK_KERNEL __device__ __forceinline__
#define KK_ANYWHERE __host__ __device__ __forceinline__
#define KK_LAMBDA [=] __device__
#define KK_INLINED
#define KK_TABLE static __device__ const
#define KK_UNROLL _Pragma("unroll")
#define KK_NO_UNROLL _Pragma("unroll 1")
#else
// Always inlined, so that no copy built for one instruction set can stand in for another's.
#define KK_KERNEL inline __attribute__((always_inline))
#define KK_ANYWHERE KK_KERNEL
#define KK_LAMBDA [=]
#define KK_INLINED __attribute__((always_inline))
#define KK_TABLE constexpr
#define KK_UNROLL _Pragma("GCC unroll 32")
#define KK_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace kk {

#ifdef __CUDACC__
constexpr bool on_gpu = true;
#else
constexpr bool on_gpu = false;
#endif

constexpr double infinity = HUGE_VAL;

// These three also take SIMD vectors. With a NaN, the first two give `b`.
template <class T> KK_ANYWHERE T lesser(T a, T b) { return a < b ? a : b; }
template <class T> KK_ANYWHERE T greater(T a, T b) { return a > b ? a : b; }
template <class T> KK_ANYWHERE T magnitude(T a) { return greater(a, -a); }

#ifndef __CUDACC__
// The four doubles at these places of a vector. GCC 11 has only the second spelling, and clang only
// the first.
template <int a, int b, int c, int d, class V> KK_KERNEL V shuffle(V vector) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(vector, vector, a, b, c, d);
#else
  using Places = int64_t __attribute__((vector_size(32)));
  return __builtin_shuffle(vector, Places{a, b, c, d});
#endif
}
#endif

// A double, or a vector of four with `value` in each.
template <class V> KK_ANYWHERE V spread(double value) {
#ifndef __CUDACC__
  if constexpr (!std::is_same_v<V, double>)
    return shuffle<0, 0, 0, 0>(V{value});
  else
#endif
    return value;
}

#ifdef __CUDACC__
KK_KERNEL int count_bits(uint32_t bits) { return __popc(bits); }
KK_KERNEL int lowest_bit(uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }
KK_KERNEL int highest_bit(uint32_t bits) { return 31 - __clz(static_cast<int>(bits)); }
#else
KK_KERNEL int count_bits(uint32_t bits) { return __builtin_popcount(bits); }
KK_KERNEL int lowest_bit(uint32_t bits) { return __builtin_ctz(bits); }
KK_KERNEL int highest_bit(uint32_t bits) { return 31 - __builtin_clz(bits); }
#endif

KK_ANYWHERE int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

} // namespace kk

#endif
