// astype. Fractions are cut toward zero; a value that an integer dtype cannot hold is reported.
#include "dtypes.hpp"
#include "entries.hpp"
#include "launch.hpp"

#include <limits>

namespace kk {
namespace {

template <class To, class From> KK_KERNEL bool fits(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    return true;
  } else if constexpr (std::is_floating_point_v<From>) {
    // Both ends are exact as doubles, where max() itself might round upward.
    constexpr double lowest = static_cast<double>(Limits::min());
    constexpr double beyond = 2.0 * static_cast<double>(To{1} << (Limits::digits - 1));
    return static_cast<double>(value) - lowest > -1 && static_cast<double>(value) < beyond;
  } else {
    const To converted = static_cast<To>(value);
    return static_cast<From>(converted) == value && (converted > 0) == (value > 0);
  }
}

struct Convert {
  void *to;
  const void *from;
  kk_dtype to_dtype, from_dtype;
  int64_t *first_misfit;

  template <class To, class From> KK_KERNEL void run(Span span) const {
    using Target = typename To::Type;
    using Source = typename From::Type;
    auto *__restrict__ target = static_cast<Target *>(to);
    const auto *__restrict__ source = static_cast<const Source *>(from);
    int misfits = 0;
    for (int64_t i = span.begin; i < span.end; i += span.step) {
      if constexpr (To::kind == KK_KIND_BOOL || From::kind == KK_KIND_BOOL) {
        target[i] = source[i] != 0;
      } else {
        const bool fitting = fits<Target>(source[i]);
        target[i] = static_cast<Target>(fitting ? source[i] : Source{});
        misfits |= !fitting;
      }
    }
    if (!misfits)
      return;
    int64_t i = span.begin;
    while (i < span.end && fits<Target>(source[i]))
      i += span.step;
    atomic_min(first_misfit, i < span.end ? i : span.begin);
  }

  KK_KERNEL void operator()(Span span) const {
    visit(to_dtype, [&](auto target) {
      visit(from_dtype, [&](auto source) { run<decltype(target), decltype(source)>(span); });
    });
  }
};

} // namespace

void convert(const Call &call, const kk_array *to, const kk_array *from, int64_t *misfit) {
  int64_t size = 1;
  for (int d = 0; d < to->rank; d++)
    size *= to->shape[d];
  const kk_kind kind = kk_dtype_kind(to->dtype);
  const bool may_fail = kind == KK_KIND_SIGNED || kind == KK_KIND_UNSIGNED;
  const FirstFault fault(call);
  for_spans(call, "kk.astype", size,
            Convert{to->data, from->data, to->dtype, from->dtype, fault.place()});
  *misfit = may_fail ? fault.read() : INT64_MAX;
}

} // namespace kk
