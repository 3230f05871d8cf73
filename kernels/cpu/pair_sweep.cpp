// Shepard's fast pass on the CPU: vectors run across queries, and samples are broadcast.
#include "spatial/pair_sweep.hpp"

#include "cpu/simd/kernels.hpp"

namespace kk {

namespace {

constexpr int64_t run = 32;

// Copies those of up to a run of samples that are to be weighed, and gives the copy's end.
template <class T>
Sample<T> *choose(const Pairs<T> &pairs, const Zone<T> &zone, const Sample<T> *from, int64_t count,
                  Sample<T> *to) {
  uint32_t chosen = 0;
  for (int i = 0; i < count; i++)
    chosen |= uint32_t{zone.holds(from[i], pairs.weighting.form)} << i;
  if (pairs.among == Among::far)
    chosen ^= UINT32_MAX >> (run - count);
  for (; chosen; chosen &= chosen - 1)
    *to++ = from[lowest_bit(chosen)];
  return to;
}

// Adds the samples to `count` queries' sums, or starts those sums.
template <class T>
void weigh(const Call &call, const PairSweep<T> &work, const Sample<T> *samples,
           int64_t sample_count, int64_t first, int64_t count, Sums<double> *sums, bool start) {
  constexpr int size = QueryTile<T>::size;
  for (int64_t done = 0; done < count && (done == 0 || !kk_cancelled(&call)); done += size) {
    const int64_t used = lesser<int64_t>(size, count - done);
    QueryTile<T> tile;
    for (int64_t i = 0; i < size; i++) {
      const auto place = work.queries.at(work.first_query + first + done + lesser(i, used - 1));
      for (int d = 0; d < 3; d++)
        tile.coordinate[d][i] = static_cast<T>(place.coordinate[d]);
      tile.weighted[i] = start || i >= used ? 0 : sums[done + i].weighted;
      tile.weights[i] = start || i >= used ? 0 : sums[done + i].weights;
    }
    if constexpr (std::is_same_v<T, float>)
      simd_kernels().weigh_float(work.weighting, samples, sample_count, tile);
    else
      simd_kernels().weigh_double(work.weighting, samples, sample_count, tile);
    for (int64_t i = 0; i < used; i++)
      sums[done + i] = {tile.weighted[i], tile.weights[i]};
  }
}

} // namespace

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work) {
  const int64_t blocks = divide_up(work.query_count, work.block_size);
  const auto task = [&](int64_t index) {
    const int64_t slice = index / blocks, first = index % blocks * work.block_size;
    const int64_t count = lesser(work.block_size, work.query_count - first);
    const Sample<T> *const begin = work.samples + slice * work.slice_size;
    const int64_t size = lesser(work.slice_size, work.sample_count - slice * work.slice_size);
    Sums<double> *sums = work.partials + slice * work.query_count + first;
    if (work.among == Among::all)
      return weigh(call, work, begin, size, first, count, sums, true);

    Sample<T> chosen[2 * sweep_size];
    for (int64_t next = 0; next < size;) {
      const bool start = next == 0;
      Sample<T> *end = chosen;
      for (; next < size && end - chosen + run <= 2 * sweep_size; next += run)
        end = choose(work, work.zone_of(first), begin + next, lesser(run, size - next), end);
      weigh(call, work, chosen, end - chosen, first, count, sums, start);
    }
  };
  const int64_t grain = divide_up(1 << 17, work.slice_size * work.block_size);
  for_each(call, "kk.shepard.all_pairs", blocks * work.slices, grain, task);
}

template void sweep_pairs(const Call &, const PairSweep<float> &);
template void sweep_pairs(const Call &, const PairSweep<double> &);

} // namespace kk
