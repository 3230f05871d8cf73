// launch.hpp's primitives for Kokkos Serial and OpenMP.
#ifndef KK_KERNELS_CPU_TARGET_HPP
#define KK_KERNELS_CPU_TARGET_HPP

#include "call.hpp"
#include "cpu/instruction_set.hpp"

#include <vector>

namespace kk {

struct Span {
  int64_t begin, end;
  static constexpr int64_t step = 1;
};

// Tasks do not depend on the thread count, so neither do results.
constexpr int64_t span_size = 1 << 15;

// Shares the tasks among the space's threads. Throws if the call is cancelled.
void run_tasks(const Call &call, const char *label, int64_t tasks,
               void (*task)(const void *body, int64_t index), const void *body);

namespace detail {

template <class Body> __attribute__((flatten)) void baseline_task(const void *body, int64_t index) {
  (*static_cast<const Body *>(body))(index);
}

// The same code again with wider vectors. Without FMA, so that results do not depend on the CPU.
template <class Body>
__attribute__((flatten)) KK_TARGET_AVX2 void avx2_task(const void *body, int64_t index) {
  (*static_cast<const Body *>(body))(index);
}

} // namespace detail

template <class Body>
void for_tasks(const Call &call, const char *label, int64_t tasks, const Body &body) {
  const bool wide = instruction_set() != InstructionSet::baseline;
  run_tasks(call, label, tasks, wide ? detail::avx2_task<Body> : detail::baseline_task<Body>,
            &body);
}

template <class Body>
void for_spans(const Call &call, const char *label, int64_t count, const Body &body,
               int64_t grain = span_size) {
  for_tasks(call, label, divide_up(count, grain), [&](int64_t task) {
    // A copy on the stack, which the compiler can tell that no store aliases.
    const Body local = body;
    local(Span{task * grain, lesser(count, (task + 1) * grain)});
  });
}

template <class Body>
void for_spans_on_stream(const Call &call, const char *label, int64_t count, const Body &body) {
  for_spans(call, label, count, body);
}

template <int = 0, class Body>
void for_each(const Call &call, const char *label, int64_t count, int64_t grain, const Body &body) {
  const auto over_span = [body](Span span) {
    for (int64_t i = span.begin; i < span.end; i++)
      body(i);
  };
  for_spans(call, label, count, over_span, grain);
}

template <class T, class Body>
T reduce_spans(const Call &call, const char *label, int64_t count, const Body &body) {
  std::vector<T> partials(static_cast<size_t>(divide_up(count, span_size)));
  for_spans(call, label, count, [body, out = partials.data()](Span span) {
    T partial{};
    body(span, partial);
    out[span.begin / span_size] = partial;
  });
  T total{};
  for (const T &partial : partials)
    total.join(partial);
  return total;
}

class Stop {
public:
  explicit Stop(const Call &call) : call_(&call) {}
  bool requested() const { return kk_cancelled(call_); }

private:
  const Call *call_;
};

// run_tasks has waited and checked already.
inline void finish(const Call &) {}

template <class T> T read_back(const Call &, const T *value) { return *value; }

template <class T, class Better> KK_KERNEL void atomic_improve(T *best, T value, Better better) {
  T seen;
  __atomic_load(best, &seen, __ATOMIC_RELAXED);
  while (better(value, seen) &&
         !__atomic_compare_exchange(best, &seen, &value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

template <class T> KK_KERNEL void atomic_min(T *least, T value) {
  atomic_improve(least, value, [](T a, T b) { return a < b; });
}

// NOLINTNEXTLINE(readability-non-const-parameter)
KK_KERNEL void atomic_add(int64_t *total, int64_t value) {
  __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
}

KK_KERNEL int64_t atomic_load(const int64_t *value) {
  return __atomic_load_n(value, __ATOMIC_RELAXED);
}

template <class T> KK_KERNEL void atomic_max(T *most, T value) {
  atomic_improve(most, value, [](T a, T b) { return a > b; });
}

// Gives the value before.
KK_KERNEL uint32_t atomic_increment(uint32_t *counter) { // NOLINT(readability-non-const-parameter)
  return __atomic_fetch_add(counter, 1U, __ATOMIC_RELAXED);
}

} // namespace kk

#endif
