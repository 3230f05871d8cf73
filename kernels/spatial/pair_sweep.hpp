// The fast pass of Shepard interpolation over all samples. Each engine has its own pair_sweep.cpp.
#ifndef KK_KERNELS_SPATIAL_PAIR_SWEEP_HPP
#define KK_KERNELS_SPATIAL_PAIR_SWEEP_HPP

#include "spatial/table.hpp"
#include "spatial/weights.hpp"

namespace kk {

// Reads rows as the inner loop wants them.
struct PlaceReader {
  Table table;
  bool on_sphere;
  double scale;

  KK_KERNEL Place<double> at(int64_t row) const {
    if (on_sphere)
      return place_on_sphere(table.at(row, 0), table.at(row, 1));
    return {{table.at(row, 0) * scale, table.at(row, 1) * scale, table.at(row, 2) * scale}};
  }
};

// Samples are cut into slices, so that few queries still make many tasks, and no task is long.
template <class T> struct PairSweep {
  Weighting weighting;
  const Sample<T> *samples;
  int64_t sample_count, slice_size, slices;
  PlaceReader queries;
  int64_t first_query, query_count;
  Sums<double> *partials; // [slices][query_count]
};

// About how many queries one task takes, and how many tasks keep the machine evenly busy.
constexpr int64_t queries_per_task = on_gpu ? 1024 : 64;
constexpr int64_t tasks_wanted = on_gpu ? 8192 : 512;

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work);

} // namespace kk

#endif
