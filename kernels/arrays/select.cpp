// Choosing elements by index, and finding the indices of values.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

struct Take {
  kk_take_job job;
  int element_size;
  int64_t *bad;

  KK_KERNEL void operator()(Span span) const {
    const kk_lanes &rows = job.rows;
    visit_size(element_size, [&](auto word) {
      using Word = decltype(word);
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const int64_t row = rows.inner > 1 ? i / rows.inner : i, column = i - row * rows.inner;
        const int64_t index = load_index(job.indices, row);
        if (index < (job.has_missing ? 0 : 1) || index > rows.length)
          atomic_min(bad, row);
        else if (rows.inner > 0)
          static_cast<Word *>(job.result)[i] =
              index == 0 ? static_cast<Word>(job.missing.bits)
                         : static_cast<const Word *>(
                               rows.data)[(index - 1) * rows.stride + column * rows.inner_stride];
      }
    });
  }
};

// Cuts the span of a sorted list's values into equal bins, with one more for NaN. A larger value
// never has an earlier bin, so its place in the list is between the starts of its bin and the next.
template <class D> struct SearchBins {
  double lowest = 0, scale = 0;
  int count;

  KK_KERNEL SearchBins(const kk_search_job &job, int bins) : count(bins) {
    if (bins == 0)
      return;
    lowest = static_cast<double>(element<D>(job.sorted.data, 0));
    const auto highest = element<D>(job.sorted.data, (job.sorted.length - 1) * job.sorted.stride);
    scale = bins / (static_cast<double>(highest) - lowest);
  }

  template <class T> KK_KERNEL int of(T x) const {
    const double bin = (static_cast<double>(x) - lowest) * scale;
    return is_nan(x) ? count : bin >= count - 1 ? count - 1 : bin > 0 ? static_cast<int>(bin) : 0;
  }
};

// Counts the elements that come first, among `count` from `before` on.
template <class D, class Test>
KK_KERNEL int64_t bisect(const kk_search_job &job, int64_t before, int64_t count,
                         Test comes_first) {
  for (int64_t range = count + 1; range > 1; range -= range / 2) {
    const auto y = element<D>(job.sorted.data, (before + range / 2 - 1) * job.sorted.stride);
    before += comes_first(y) ? range / 2 : 0;
  }
  return before;
}

struct FindBinStarts {
  kk_search_job job;
  int bins;
  int32_t *starts;

  KK_KERNEL void operator()(Span span) const {
    visit(job.sorted.dtype, [&](auto type) {
      using D = decltype(type);
      const SearchBins<D> all(job, bins);
      for (int64_t bin = span.begin; bin < span.end; bin += span.step)
        starts[bin] = static_cast<int32_t>(
            bisect<D>(job, 0, job.sorted.length, [&](auto y) { return all.of(y) < bin; }));
    });
  }
};

// Counts the elements of the list that come before the value. NaN comes after every number.
struct SearchSorted {
  kk_search_job job;
  int bins; // or 0
  const int32_t *starts;

  KK_KERNEL void operator()(Span span) const {
    visit(job.sorted.dtype, [&](auto type) {
      using D = decltype(type);
      const auto precedes = [](auto a, auto b) { return a < b || (is_nan(b) && !is_nan(a)); };
      const SearchBins<D> all(job, bins);
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const auto x = element<D>(job.values.data, i * job.values.stride);
        const int32_t *own = bins ? starts + all.of(x) : nullptr;
        job.places[i] = 1 + bisect<D>(job, own ? own[0] : 0,
                                      own ? own[1] - own[0] : job.sorted.length, [&](auto y) {
                                        return job.after_equals ? !precedes(x, y) : precedes(y, x);
                                      });
      }
    });
  }
};

} // namespace

void take(const Call &call, const kk_take_job *job, int64_t *bad) {
  const FirstFault fault(call);
  for_spans(call, "kk.take", job->indices.length * greater<int64_t>(job->rows.inner, 1),
            Take{*job, kk_dtype_size(job->rows.dtype), fault.place()});
  *bad = fault.read();
}

void search_sorted(const Call &call, const kk_search_job *job) {
  // Each bin's start costs a whole search.
  constexpr int64_t least_binned = 1 << 15, values_for_a_bin = 16;
  const int64_t length = job->sorted.length;
  const bool pays = job->values.length >= least_binned && length > 16 && length <= INT32_MAX;
  const int bins = pays ? static_cast<int>(lesser(lesser<int64_t>(length, 1 << 22),
                                                  job->values.length / values_for_a_bin))
                        : 0;
  const Scratch<int32_t> starts =
      bins ? Scratch<int32_t>(call, bins + 2, "kk.searchsorted.starts") : Scratch<int32_t>();
  if (bins)
    for_spans(call, "kk.searchsorted", bins + 2, FindBinStarts{*job, bins, starts.data()}, 4096);
  for_spans(call, "kk.searchsorted", job->values.length, SearchSorted{*job, bins, starts.data()},
            4096);
}

} // namespace kk
