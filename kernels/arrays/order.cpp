// Sorting, and quantiles of what is sorted. Every dtype becomes unsigned keys in the same order,
// cut to the bits in which they differ, for one stable radix sort.
#include "arrays/keys.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int64_t light_grain = 1 << 15;

// Counts through the elements lane by lane.
KK_KERNEL int64_t offset_at(const kk_lanes &in, int64_t position) {
  if (lane_count(in) == 1)
    return position * in.stride;
  return lane_start(in, position / in.length) + position % in.length * in.stride;
}

struct KeyRange {
  uint64_t least = UINT64_MAX, greatest = 0;
  bool loses_signs = false; // of zeros, if the values were made from the keys
  bool has_nan = false;

  KK_ANYWHERE void join(const KeyRange &other) {
    least = lesser(least, other.least);
    greatest = greater(greatest, other.greatest);
    loses_signs |= other.loses_signs;
    has_nan |= other.has_nan;
  }
};

struct SurveyKeys {
  kk_sort_job job;

  KK_KERNEL void operator()(Span span, KeyRange &range) const {
    visit(job.in.dtype, [&](auto type) {
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const auto x = element<decltype(type)>(job.in.data, offset_at(job.in, i));
        const uint64_t key = key_of(x, job.descending);
        range.join({key, key, x == 0 && std::signbit(static_cast<double>(x)), is_nan(x)});
      }
    });
  }
};

template <class Key> struct MakeKeys {
  kk_sort_job job;
  uint64_t least;
  Key *keys;
  uint32_t *positions; // may be NULL

  KK_KERNEL void operator()(Span span) const {
    visit(job.in.dtype, [&](auto type) {
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const auto x = element<decltype(type)>(job.in.data, offset_at(job.in, i));
        keys[i] = static_cast<Key>(key_of(x, job.descending) - least);
        if (positions)
          positions[i] = static_cast<uint32_t>(i);
      }
    });
  }
};

template <class Key> struct ValuesFromKeys {
  kk_sort_job job;
  uint64_t least;
  const Key *keys;

  KK_KERNEL void operator()(Span span) const {
    visit(job.in.dtype, [&](auto type) {
      using T = typename decltype(type)::Type;
      for (int64_t i = span.begin; i < span.end; i += span.step)
        static_cast<T *>(job.values)[i] = value_of<T>(keys[i] + least, job.descending);
    });
  }
};

struct LanesOfPositions {
  const uint32_t *positions;
  uint32_t *lanes, length;

  KK_KERNEL void operator()(int64_t i) const { lanes[i] = positions[i] / length; }
};

struct ResultsFromPositions {
  kk_sort_job job;
  const uint32_t *positions;

  KK_KERNEL void operator()(int64_t i) const {
    const int64_t to = offset_at(dense_like(job.in), i);
    if (job.places) {
      job.places[to] = positions[i] % static_cast<uint32_t>(job.in.length) + 1;
      return;
    }
    visit(job.in.dtype, [&](auto type) {
      using D = decltype(type);
      put<D>(job.values, to, element<D>(job.in.data, offset_at(job.in, positions[i])));
    });
  }
};

int bits_in(uint64_t value) { return 64 - __builtin_clzll(value | 1); }

// Lanes are sorted all together, and then parted again by a second stable sort.
template <class Key> void sort_with(const Call &call, const kk_sort_job &job, KeyRange range) {
  const int64_t lanes = lane_count(job.in), size = lanes * job.in.length;
  Scratch<uint32_t> positions;
  if (job.places || lanes > 1 || range.loses_signs)
    positions = Scratch<uint32_t>(call, size, "kk.sort.positions");
  {
    Scratch<Key> keys(call, size, "kk.sort.keys");
    for_spans(call, "kk.sort.keys", size,
              MakeKeys<Key>{job, range.least, keys.data(), positions.data()});
    sort_pairs(call, keys, positions, size, bits_in(range.greatest - range.least));
    if (!positions.data())
      return for_spans(call, "kk.sort.values", size,
                       ValuesFromKeys<Key>{job, range.least, keys.data()});
  }
  if (lanes > 1) {
    Scratch<uint32_t> lane_of(call, size, "kk.sort.lanes");
    for_each(
        call, "kk.sort.lanes", size, light_grain,
        LanesOfPositions{positions.data(), lane_of.data(), static_cast<uint32_t>(job.in.length)});
    sort_pairs(call, lane_of, positions, size, bits_in(static_cast<uint64_t>(lanes - 1)));
  }
  for_each(call, "kk.sort.results", size, light_grain, ResultsFromPositions{job, positions.data()});
}

struct Quantile {
  kk_quantile_job job;

  KK_KERNEL double at(int64_t start, int64_t i) const {
    return load<double>(job.in.data, job.in.dtype, start + i * job.in.stride);
  }

  KK_KERNEL double of(int64_t start, double fraction) const {
    int64_t numbers = 0;
    for (int64_t beyond = job.in.length; numbers < beyond;) {
      const int64_t middle = (numbers + beyond) / 2;
      is_nan(at(start, middle)) ? beyond = middle : numbers = middle + 1;
    }
    if (numbers == 0 || (numbers < job.in.length && !job.skip_nan))
      return NAN;
    const double place = fraction * static_cast<double>(numbers - 1), share = place - floor(place);
    const auto below = static_cast<int64_t>(place);
    return between(at(start, below), at(start, below + (share > 0)), share);
  }

  KK_KERNEL void operator()(int64_t i) const {
    const int64_t lanes = lane_count(job.in);
    store(job.result, job.result_dtype, i,
          of(lane_start(job.in, i % lanes), job.fractions[i / lanes]));
  }
};

} // namespace

void sort(const Call &call, const kk_sort_job *job) {
  const int64_t size = lane_count(job->in) * job->in.length;
  if (size == 0 || sort_short_lanes(call, *job))
    return;
  const auto range = reduce_spans<KeyRange>(call, "kk.sort.survey", size, SurveyKeys{*job});
  if (!range.has_nan && sort_natively(call, *job))
    return;
  if (range.greatest - range.least <= UINT32_MAX)
    sort_with<uint32_t>(call, *job, range);
  else
    sort_with<uint64_t>(call, *job, range);
}

void quantile(const Call &call, const kk_quantile_job *job) {
  for_each(call, "kk.quantile", job->count * lane_count(job->in), 1024, Quantile{*job});
}

} // namespace kk
