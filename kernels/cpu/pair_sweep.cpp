// Shepard's fast pass on the CPU: vectors run across queries, and samples are broadcast.
#include "spatial/pair_sweep.hpp"

#include "cpu/simd/kernels.hpp"
#include "launch.hpp"

namespace kk {

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work) {
  constexpr int size = QueryTile<T>::size;
  const int64_t tiles = divide_up(work.query_count, size);
  const auto task = [&](int64_t index) {
    const int64_t slice = index / tiles, first = index % tiles * size;
    const int64_t count = lesser<int64_t>(size, work.query_count - first);
    QueryTile<T> tile{};
    for (int64_t i = 0; i < size; i++) {
      const auto place = work.queries.at(work.first_query + first + lesser(i, count - 1));
      for (int d = 0; d < 3; d++)
        tile.coordinate[d][i] = static_cast<T>(place.coordinate[d]);
    }
    const int64_t begin = slice * work.slice_size;
    const int64_t samples = lesser(work.slice_size, work.sample_count - begin);
    if constexpr (std::is_same_v<T, float>)
      simd_kernels().weigh_float(work.weighting, work.samples + begin, samples, tile);
    else
      simd_kernels().weigh_double(work.weighting, work.samples + begin, samples, tile);
    for (int64_t i = 0; i < count; i++)
      work.partials[slice * work.query_count + first + i] = {tile.weighted[i], tile.weights[i]};
  };
  const int64_t grain = divide_up(2048, work.slice_size);
  for_each(call, "kk.shepard.all_pairs", tiles * work.slices, grain, task);
}

template void sweep_pairs(const Call &, const PairSweep<float> &);
template void sweep_pairs(const Call &, const PairSweep<double> &);

} // namespace kk
