// Writing rows by index, or adding to them. The CPU takes the indices in order, on one thread
// unless none repeats.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

struct CheckIndices {
  kk_put_job job;
  int64_t *bad;
  int64_t *winners; // may be NULL

  KK_KERNEL void operator()(Span span) const {
    for (int64_t i = span.begin; i < span.end; i += span.step) {
      const int64_t index = load_index(job.indices, i);
      if (index < 1 || index > job.rows.length)
        atomic_min(bad, i);
      else if (winners)
        winners[index - 1] = 0;
    }
  }
};

// Places are negated, so that the least is the last.
struct FindWinners {
  kk_put_job job;
  int64_t *winners;

  KK_KERNEL void operator()(int64_t i) const {
    const int64_t index = load_index(job.indices, i);
    if (index >= 1 && index <= job.rows.length)
      atomic_min(winners + index - 1, -i);
  }
};

template <class D> KK_KERNEL void add_to(typename D::Type *place, typename D::Type value) {
  using T = typename D::Type;
  if constexpr (D::kind == KK_KIND_BOOL) {
    if (value)
      *place = 1;
    return;
  }
#ifdef __CUDACC__
  if constexpr (is_real<T>) {
    atomicAdd(place, value);
  } else if constexpr (sizeof(T) >= 4) {
    using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
    atomicAdd(reinterpret_cast<Word *>(place), static_cast<Word>(value));
  } else {
    const auto within = static_cast<unsigned>(reinterpret_cast<uintptr_t>(place) % 4);
    auto *word = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(place) - within);
    const unsigned bits = ((1U << 8 * sizeof(T)) - 1) << 8 * within;
    for (unsigned seen = *word, before = ~seen; seen != before;) {
      before = seen;
      const unsigned sum = before + (static_cast<unsigned>(value) << 8 * within);
      seen = atomicCAS(word, before, (before & ~bits) | (sum & bits));
    }
  }
#else
  using Sum = std::conditional_t<is_real<T>, T, uint64_t>;
  *place = static_cast<T>(static_cast<Sum>(*place) + static_cast<Sum>(value));
#endif
}

struct PutRows {
  kk_put_job job;
  const int64_t *winners; // may be NULL

  KK_KERNEL void operator()(Span span) const {
    const kk_lanes &rows = job.rows, &values = job.values;
    visit(rows.dtype, [&](auto type) {
      using T = typename decltype(type)::Type;
      T *to = const_cast<T *>(static_cast<const T *>(rows.data));
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const int64_t row = rows.inner > 1 ? i / rows.inner : i, column = i - row * rows.inner;
        const int64_t index = load_index(job.indices, row) - 1;
        // Another process could have changed it since the check.
        if (index < 0 || index >= rows.length || (winners && winners[index] != -row))
          continue;
        T *place = to + index * rows.stride + column * rows.inner_stride;
        const T value =
            static_cast<const T *>(values.data)[row * values.stride + column * values.inner_stride];
        if (job.repeats == KK_ALL_ADD)
          add_to<decltype(type)>(place, value);
        else
          *place = value;
      }
    });
  }
};

} // namespace

void scatter(const Call &call, const kk_put_job *job, int64_t *bad) {
  const int64_t count = job->indices.length, size = count * job->rows.inner;
  Scratch<int64_t> winners;
  if (on_gpu && job->repeats == KK_LAST_WINS)
    winners = Scratch<int64_t>(call, job->rows.length, "kk.put.winners");
  const FirstFault fault(call);
  for_spans(call, "kk.put.check", count, CheckIndices{*job, fault.place(), winners.data()});
  *bad = fault.read();
  if (*bad != INT64_MAX)
    return;
  if (winners.data())
    for_each(call, "kk.put.winners", count, count, FindWinners{*job, winners.data()});
  for_spans(call, "kk.put", size, PutRows{*job, winners.data()},
            job->repeats == KK_NONE_REPEATS ? 1 << 15 : greater<int64_t>(size, 1));
}

} // namespace kk
