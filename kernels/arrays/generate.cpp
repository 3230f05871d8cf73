// Even steps and random numbers. Each element depends on its place alone, and on nothing but
// exactly rounded arithmetic, so every space gives the same bits.
#include "arrays/elements.hpp"
#include "launch.hpp"

#include <cstring>

namespace kk {
namespace {

// As lua/kokkos/intrinsics.lua has them for kk.uniform.
constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;

KK_KERNEL uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

KK_KERNEL double fraction_of(uint64_t bits) {
  return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
}

// For a normal x above 0, by the series of atanh.
KK_KERNEL double logarithm(double x) {
  constexpr uint64_t bits_of_root_half = 0x3fe6a09e667f3bcd;
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  const int64_t exponent = static_cast<int64_t>(bits - bits_of_root_half) >> 52;
  bits -= static_cast<uint64_t>(exponent) << 52;
  memcpy(&x, &bits, sizeof x);
  const double ratio = (x - 1) / (x + 1);
  double series = 0;
  KK_UNROLL
  for (int n = 21; n > 0; n -= 2)
    series = series * (ratio * ratio) + 1.0 / n;
  return 2 * ratio * series + static_cast<double>(exponent) * M_LN2;
}

// For x within a quarter turn of 0.
KK_KERNEL double sine(double x) {
  double series = 1;
  KK_UNROLL
  for (int n = 21; n > 1; n -= 2)
    series = 1 - series * (x * x * (1.0 / (n * (n - 1))));
  return x * series;
}

// Box and Muller's transform. Half a turn gives the sine all of its values.
KK_KERNEL double normal(uint64_t bits) {
  const double radius = sqrt(-2 * logarithm(1 - fraction_of(bits)));
  return radius * sine(M_PI * (fraction_of(scramble(bits + golden_ratio)) - 0.5));
}

struct Generate {
  kk_generate_job job;

  template <class Make> KK_KERNEL void fill(Span span, const Make &make) const {
    visit(job.dtype, [&](auto type) {
      if constexpr (converts<decltype(make(0)), typename decltype(type)::Type>)
        for (int64_t i = span.begin; i < span.end; i += span.step)
          put<decltype(type)>(job.result, i, make(i));
    });
  }

  KK_KERNEL void operator()(Span span) const {
    const uint64_t stream = scramble(job.first.bits + golden_ratio);
    const auto random_bits = [=](int64_t i) {
      return scramble(stream + static_cast<uint64_t>(i + 1) * golden_ratio);
    };
    // Rounding to float32 could give 1.
    const uint64_t kept = job.dtype == KK_FLOAT32 ? ~uint64_t{0} << 40 : ~uint64_t{0};
    switch (job.sequence) {
    case KK_INTEGER_STEPS:
      return fill(span, [&](int64_t i) {
        return static_cast<int64_t>(job.first.bits + static_cast<uint64_t>(i) * job.step.bits);
      });
    case KK_REAL_STEPS:
      return fill(span, [&](int64_t i) {
        return i == job.size - 1 ? job.last.real
                                 : job.first.real + static_cast<double>(i) * job.step.real;
      });
    case KK_UNIFORM:
      return fill(span, [&](int64_t i) { return fraction_of(random_bits(i) & kept); });
    case KK_NORMAL:
      return fill(span, [&](int64_t i) { return normal(random_bits(i)); });
    }
  }
};

} // namespace

void generate(const Call &call, const kk_generate_job *job) {
  for_spans(call, "kk.generate", job->size, Generate{*job});
}

} // namespace kk
