// The sum of a whole view: floats in double precision, all else in 64 bits that wrap.
#include "dtypes.hpp"
#include "entries.hpp"
#include "walk.hpp"

namespace kk {
namespace {

struct Total {
  double real = 0;
  uint64_t integer = 0;

  KK_ANYWHERE void join(const Total &other) {
    real += other.real;
    integer += other.integer;
  }
};

template <class D> KK_KERNEL auto widen(typename D::Type value) {
  if constexpr (D::kind == KK_KIND_FLOAT)
    return static_cast<double>(value);
  else if constexpr (D::kind == KK_KIND_BOOL)
    return uint64_t{value != 0};
  else
    return static_cast<uint64_t>(value);
}

struct Sum {
  Walk walk;
  const void *data;
  kk_dtype dtype;

  template <class D> KK_KERNEL auto run(Span span) const {
    const auto *source = static_cast<const typename D::Type *>(data);
    decltype(widen<D>(0)) total = 0;
    if (walk.is_contiguous()) {
      // Independent sums fill the CPU's vectors, and keep several of a GPU thread's loads in
      // flight.
      constexpr int ways = on_gpu ? 8 : 16;
      decltype(total) partials[ways] = {};
      for (; span.begin + (ways - 1) * span.step < span.end; span.begin += ways * span.step) {
        KK_UNROLL
        for (int way = 0; way < ways; way++)
          partials[way] += widen<D>(source[span.begin + way * span.step]);
      }
      KK_UNROLL
      for (int way = 0; way < ways; way++)
        total += partials[way];
    }
    walk.over(span, [&](int64_t i, int64_t) { total += widen<D>(source[i]); });
    return total;
  }

  KK_KERNEL void operator()(Span span, Total &total) const {
    visit(dtype, [&](auto type) {
      if constexpr (decltype(type)::kind == KK_KIND_FLOAT)
        total.real = run<decltype(type)>(span);
      else
        total.integer = run<decltype(type)>(span);
    });
  }
};

} // namespace

void sum(const Call &call, const kk_array *array, kk_element *total) {
  const Walk walk(*array, *array);
  const auto found =
      reduce_spans<Total>(call, "kk.sum", walk.size(), Sum{walk, array->data, array->dtype});
  if (kk_dtype_kind(array->dtype) == KK_KIND_FLOAT)
    total->real = found.real;
  else
    total->bits = found.integer;
}

} // namespace kk
