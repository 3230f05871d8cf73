// The fast pass of Shepard interpolation over all samples. Each engine has its own pair_sweep.cpp.
#ifndef KK_KERNELS_SPATIAL_PAIR_SWEEP_HPP
#define KK_KERNELS_SPATIAL_PAIR_SWEEP_HPP

#include "launch.hpp"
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

// The rectangle around a block of queries in which samples count as near (far_field.hpp). On the
// sphere, distance has a kink at the antipode, so the opposite rectangle is near too.
template <class T> struct Zone {
  T centre[2], reach[2];

  // Without a product that could be fused, so that every kernel decides alike.
  KK_KERNEL bool holds(const Sample<T> &sample, Form form) const {
    const T x = sample.coordinate[0], y = sample.coordinate[1];
    const auto within = [&](T along, T across) KK_INLINED {
      return int{std::abs(along) <= reach[0]} & int{across <= reach[1]};
    };
    const T across = std::abs(y - centre[1]);
    if (form != Form::sphere)
      return within(x - centre[0], across);
    const T east = lesser(across, (180 - std::abs(y)) + (180 - std::abs(centre[1])));
    return within(x - centre[0], east) | within(x + centre[0], 180 - east);
  }
};

// Far samples are weighed at a square of nodes in each block, with this many to a side.
template <class T> constexpr int nodes_across = std::is_same_v<T, float> ? 8 : 16;
template <class T> constexpr int nodes_in_block = nodes_across<T> *nodes_across<T>;

enum class Among { all, near, far };

template <class T> struct Pairs {
  Weighting weighting;
  const Sample<T> *samples;
  int64_t sample_count;
  PlaceReader queries;
  Among among;
  // Queries share a zone in blocks: of whole tasks among near samples, and of nodes among far ones.
  int64_t block_size;
  const Zone<T> *zones;
};

// Samples are cut into slices, so that few queries still make many tasks, and no task is long.
template <class T> struct PairSweep : Pairs<T> {
  int64_t slice_size, slices;
  int64_t first_query, query_count;
  Sums<double> *partials; // [slices][query_count]

  KK_KERNEL const Zone<T> &zone_of(int64_t query) const {
    return this->zones[(first_query + query) / this->block_size];
  }
};

// About how many queries one task takes, and how many tasks keep the machine evenly busy.
constexpr int64_t queries_per_task = on_gpu ? 1024 : 64;
constexpr int64_t tasks_wanted = on_gpu ? 8192 : 512;

// Bounds the memory for partial sums, and on the CPU the time between reports of progress.
constexpr int64_t most_partials = on_gpu ? 1 << 24 : 1 << 20;
constexpr int64_t longest_slice = on_gpu ? 1 << 18 : 1 << 15;

// Waiting lets a sweep be interrupted. With fewer pairs, it would only cost time.
constexpr int64_t pairs_worth_waiting_for = int64_t{1} << 30;

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work);

// Calls consume(query, sums) for each query.
template <class T, class Consumer>
void sum_pairs(const Call &call, const Pairs<T> &pairs, const Consumer &consume) {
  const int64_t n = pairs.sample_count, m = pairs.queries.table.rows, block = pairs.block_size;
  // Near samples are few, so writing a slice's sums would take as long as finding them.
  const int64_t tasks = pairs.among == Among::near ? tasks_wanted / 8 : tasks_wanted;
  const int64_t wanted = divide_up(n, divide_up(tasks, divide_up(m, block)));
  const int64_t slice_size = lesser(longest_slice, divide_up(wanted, sweep_size) * sweep_size);
  const int64_t slices = divide_up(n, slice_size);
  const int64_t batch = lesser(m, divide_up(most_partials, slices * block) * block);
  const Scratch<Sums<double>> partials(call, slices * batch, "kk.shepard.partials");
  for (int64_t first = 0; first < m; first += batch) {
    const int64_t count = lesser(batch, m - first);
    const Call part = kk_call_for_part(&call, first, count, m);
    Sums<double> *sums = partials.data();
    sweep_pairs(part, PairSweep<T>{pairs, lesser(n, slice_size), slices, first, count, sums});
    if (!on_gpu || n * count > pairs_worth_waiting_for)
      finish(part);
    const auto join_slices = KK_LAMBDA(int64_t i) {
      Sums<double> total{};
      for (int64_t slice = 0; slice < slices; slice++) {
        total.weighted += sums[slice * count + i].weighted;
        total.weights += sums[slice * count + i].weights;
      }
      consume(first + i, total);
    };
    for_each(kk_call_for_part(&part, 1, 0, 1), "kk.shepard.join", count, divide_up(4096, slices),
             join_slices);
  }
}

} // namespace kk

#endif
