// The vectors of the instruction set that this file is being compiled for, and the arithmetic that
// spatial/weights.hpp asks of them.
#ifndef KK_KERNELS_CPU_SIMD_LANES_HPP
#define KK_KERNELS_CPU_SIMD_LANES_HPP

#include "portable.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kk {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class T> struct LanesOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T Type __attribute__((vector_size(vector_bytes)));
};
template <class T> using Lanes = typename LanesOf<T>::Type;

// So many neighbouring elements, in one register.
template <class T, int width> struct PackOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef T Type __attribute__((vector_size(width * sizeof(T))));
};
template <class T> struct PackOf<T, 1> { using Type = T; };
template <class T, int width> using Pack = typename PackOf<T, width>::Type;

template <int width, class T> KK_KERNEL Pack<T, width> load_pack(const T *from) {
  Pack<T, width> pack;
  __builtin_memcpy(&pack, from, sizeof pack);
  return pack;
}

template <class T, class Elements> KK_KERNEL void store_pack(T *to, Elements pack) {
  __builtin_memcpy(to, &pack, sizeof pack);
}

template <class T, int width> KK_KERNEL T add_lanes(Pack<T, width> pack) {
  if constexpr (width == 1) {
    return pack;
  } else {
    Pack<T, width / 2> halves[2];
    __builtin_memcpy(halves, &pack, sizeof pack);
    return add_lanes<T, width / 2>(halves[0] + halves[1]);
  }
}

// To 12 bits or more.
#if defined(__AVX512F__)
KK_KERNEL Lanes<float> estimate_inverse_root(Lanes<float> x) {
  return _mm512_maskz_rsqrt14_ps(0xffff, x);
}
KK_KERNEL Lanes<double> estimate_inverse_root(Lanes<double> x) {
  return _mm512_maskz_rsqrt14_pd(0xff, x);
}
#elif defined(__AVX2__)
KK_KERNEL Lanes<float> estimate_inverse_root(Lanes<float> x) { return _mm256_rsqrt_ps(x); }
KK_KERNEL Lanes<double> estimate_inverse_root(Lanes<double> x) {
  return _mm256_cvtps_pd(_mm_rsqrt_ps(_mm256_cvtpd_ps(x)));
}
#endif

template <class T> struct FloatFormat;
template <> struct FloatFormat<float> {
  using Bits = uint32_t;
  static constexpr int fraction_bits = 23, bias = 127, log_terms = 5, exp_terms = 7;
};
template <> struct FloatFormat<double> {
  using Bits = uint64_t;
  static constexpr int fraction_bits = 52, bias = 1023, log_terms = 10, exp_terms = 13;
};

template <class T> struct Arithmetic {
  using Scalar = T;
  using Value = Lanes<T>;
  using Format = FloatFormat<T>;
  using Word = typename Format::Bits;
  using Bits = Lanes<Word>;

  // Wide vectors divide no faster than narrow ones, so more samples share each division.
  static constexpr int samples_per_division = vector_bytes == 64 ? 4 : 2;

  static KK_KERNEL Value spread(T value) { return value - Value{}; }
  static KK_KERNEL Value reciprocal(Value x) { return 1 / x; }

  // For x within float32's normal range. The divider is far slower than an estimate and its series:
  // with e = 1 - x * guess², the answer is guess / √(1 - e).
  static KK_KERNEL Value inverse_root(Value x) {
#ifdef __AVX2__
    const Value guess = estimate_inverse_root(x), e = 1 - x * guess * guess;
    if constexpr (std::is_same_v<T, float>)
      return guess + guess * T(0.5) * e;
    else
      return guess + guess * e * (0.5 + e * (0.375 + e * (0.3125 + e * 0.2734375)));
#else
    return 1 / root(x);
#endif
  }

  static KK_KERNEL Value root(Value x) {
    Value result{};
#pragma omp simd
    for (size_t lane = 0; lane < vector_bytes / sizeof(T); lane++)
      result[lane] = std::sqrt(x[lane]);
    return result;
  }

  // For normal, positive x: the exponent, plus the series of atanh on a mantissa near 1.
  static KK_KERNEL Value log2(Value x) {
    const Bits exponent = (Bits(x) + (Bits(spread(1)) - Bits(spread(T(M_SQRT1_2))))) >> shift;
    const auto mantissa = Value(Bits(x) - (exponent << shift) + Bits(spread(1)));
    const Value t = (mantissa - 1) / (mantissa + 1), square = t * t;
    Value series{};
    KK_UNROLL
    for (int term = Format::log_terms - 1; term >= 0; term--)
      series = series * square + T(2 / M_LN2 / (2 * term + 1));
    return (Value(exponent | Bits(spread(integers_only))) - (integers_only + Format::bias)) +
           t * series;
  }

  // For results that are normal: Taylor's series on the fraction, times a power of two.
  static KK_KERNEL Value exp2(Value x) {
    const T rounder = T(1.5) * integers_only;
    const Value rounded = x + rounder, fraction = x - (rounded - rounder);
    Value series{};
    KK_UNROLL
    for (int term = Format::exp_terms - 1; term >= 0; term--)
      series = series * fraction + T(exp_series.coefficient[term]);
    return Value(Bits(series) + (Bits(rounded) << shift));
  }

private:
  static constexpr int shift = Format::fraction_bits;
  // From here upward the format holds only integers, which then stand in its low bits.
  static constexpr T integers_only = T(Word{1} << shift);

  struct Series {
    double coefficient[Format::exp_terms];
  };
  static constexpr Series exp_series = [] {
    Series series{{1}};
    for (int term = 1; term < Format::exp_terms; term++)
      series.coefficient[term] = series.coefficient[term - 1] * M_LN2 / term;
    return series;
  }();
};

// One bit for each of 64 bytes.
KK_KERNEL uint64_t newlines_in(const uint8_t *text) {
#if defined(__AVX512BW__)
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8('\n'));
#else
  uint64_t mask = 0;
  KK_UNROLL
  for (int at = 0; at < 64; at += vector_bytes) {
    Lanes<uint8_t> bytes;
    __builtin_memcpy(&bytes, text + at, sizeof bytes);
    const auto equal = bytes == '\n';
#if defined(__AVX2__)
    mask |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(__m256i(equal)))} << at;
#elif defined(__SSE2__)
    mask |= uint64_t{static_cast<uint32_t>(_mm_movemask_epi8(__m128i(equal)))} << at;
#else
    for (int lane = 0; lane < vector_bytes; lane++)
      mask |= uint64_t{equal[lane] != 0} << (at + lane);
#endif
  }
  return mask;
#endif
}

} // namespace kk

#endif
