// Choosing elements: by index, by mask, and into bins.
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

constexpr int64_t mask_tile = on_gpu ? 8 : 1 << 15;

// Counts each tile's true elements; or, once the counts have been scanned, writes their places.
struct Places {
  kk_lanes mask;
  int64_t *starts, *places, room;

  KK_KERNEL void operator()(int64_t tile) const {
    const auto *flags = static_cast<const uint8_t *>(mask.data);
    const int64_t begin = tile * mask_tile, end = lesser(mask.length, begin + mask_tile);
    if (!places) {
      int64_t count = 0;
      for (int64_t i = begin; i < end; i++)
        count += flags[i * mask.stride] != 0;
      starts[tile] = count;
      return;
    }
    // A false element's place is overwritten by the next, which saves a branch on the data.
    const int64_t stop = lesser(starts[tile + 1], room);
    for (int64_t i = begin, next = starts[tile]; i < end && next < stop; i++) {
      places[next] = i + 1;
      next += flags[i * mask.stride] != 0;
    }
  }
};

// Each CPU task has its own copy of the counts. GPU threads share copies, and seldom meet in one.
struct Histogram {
  kk_histogram_job job;
  int64_t *tallies, copies, share;

  KK_KERNEL int64_t bin_of(double x, double low, double scale) const {
    const double guess = (x - low) * scale;
    if (job.even && guess < static_cast<double>(job.bins)) {
      const auto bin = static_cast<int64_t>(guess);
      if (job.edges[bin] <= x && x < job.edges[bin + 1])
        return bin;
    }
    int64_t bin = 0;
    for (int64_t span = job.bins; span > 1; span -= span / 2)
      bin += job.edges[bin + span / 2] <= x ? span / 2 : 0;
    return bin;
  }

  KK_KERNEL void operator()(Span span) const {
    int64_t *tally = tallies + (on_gpu ? span.begin % copies : span.begin / share) * job.bins;
    const double low = job.edges[0], high = job.edges[job.bins];
    const double scale = static_cast<double>(job.bins) / (high - low);
    visit(job.in.dtype, [&](auto type) {
      for (int64_t i = span.begin; i < span.end; i += span.step) {
        const auto x = static_cast<double>(element<decltype(type)>(job.in.data, i * job.in.stride));
        if (low <= x && x <= high)
          count_in(tally + bin_of(x, low, scale));
      }
    });
  }

  KK_KERNEL static void count_in(int64_t *bin) {
#ifdef __CUDACC__
    atomicAdd(reinterpret_cast<unsigned long long *>(bin), 1ULL);
#else
    ++*bin;
#endif
  }
};

} // namespace

void take(const Call &call, const kk_take_job *job, int64_t *bad) {
  const FirstFault fault(call);
  for_spans(call, "kk.take", job->indices.length * greater<int64_t>(job->rows.inner, 1),
            Take{*job, kk_dtype_size(job->rows.dtype), fault.place()});
  *bad = fault.read();
}

void places(const Call &call, const kk_lanes *mask, int64_t *found, int64_t room) {
  const int64_t tiles = divide_up(mask->length, mask_tile);
  const Scratch<int64_t> starts(call, tiles + 1, "kk.filter.starts");
  for_each(call, "kk.filter.count", tiles, 1, Places{*mask, starts.data(), nullptr, 0});
  exclusive_scan(call, starts.data(), tiles);
  for_each(call, "kk.filter.places", tiles, 1, Places{*mask, starts.data(), found, room});
}

void histogram(const Call &call, const kk_histogram_job *job) {
  const int64_t size = job->in.length, most_tallies = 1 << 21;
  const int64_t wanted = lesser<int64_t>(on_gpu ? 4096 : 256, size / (on_gpu ? 256 : 32768));
  const int64_t copies = greater<int64_t>(1, lesser(wanted, most_tallies / job->bins));
  const Scratch<int64_t> tallies(call, copies * job->bins, "kk.histogram.tallies");
  fill_bytes(call, tallies.data(), 0, copies * job->bins * int64_t{sizeof(int64_t)});
  const int64_t share = greater<int64_t>(1, divide_up(size, copies));
  for_spans(call, "kk.histogram", size, Histogram{*job, tallies.data(), copies, share}, share);
  const kk_lanes by_bin{tallies.data(), KK_INT64, 1, copies, job->bins, 0, job->bins, 1};
  const kk_reduce_job total{by_bin, KK_TOTAL, false, nullptr, job->counts, KK_INT64};
  reduce(call, &total);
}

} // namespace kk
