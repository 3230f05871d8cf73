// Shepard interpolation from the k nearest samples, or from those within a radius.
#include "spatial/blend.hpp"
#include "spatial/nearest_set.hpp"
#include "spatial/shepard.hpp"

namespace kk {
namespace detail {

template <class Geometry> struct BlendNearest {
  Geometry geometry;
  Table points;
  Interpolation how;
  uint8_t *crowded; // by query: all k samples are at the query itself, and there may be more

  KK_KERNEL void operator()(const Query &query, const Ranking &ranking) const {
    Blend blend;
    for (int64_t rank = 0; rank < ranking.size && ranking[rank].row != no_row; rank++) {
      const Neighbour found = ranking[rank];
      const double distance = geometry.distance(found.key, query.place, points, found.row);
      if (distance <= how.radius)
        blend.add(distance, how.value(found.row), 1, how.power);
    }
    blend.write(how, query.row);
    const Neighbour last = ranking[ranking.size - 1];
    crowded[query.row] = last.row != no_row && last.key == 0;
  }
};

template <class Geometry> struct BlendWithinRadius {
  static constexpr bool may_be_slow = true;

  Geometry geometry;
  Table points;
  Interpolation how;
  double key_limit;
  const double *node_totals; // of the values; only if the tree has piles
  const uint8_t *only;       // by query; null for all

  struct Collector {
    static constexpr bool keeps_one = false;

    const BlendWithinRadius *task;
    Place<double> place;
    int64_t position; // of the query in the index, when it is one of the points
    Blend blend;

    KK_KERNEL double bound() const { return task->key_limit; }

    KK_KERNEL void add(double key, uint32_t row, double total, int64_t samples) {
      const double distance = task->geometry.distance(key, place, task->points, row);
      if (distance <= task->how.radius)
        blend.add(distance, total, samples, task->how.power);
    }

    KK_KERNEL void offer(double key, uint32_t row) { add(key, row, task->how.value(row), 1); }

    KK_KERNEL void offer_pile(const Tree<Geometry> &tree, uint32_t node, int64_t first, int64_t end,
                              double key, uint32_t excluded) {
      const bool leaves_out = excluded != no_row && first <= position && position < end;
      const double total = task->node_totals[node] - (leaves_out ? task->how.value(excluded) : 0);
      add(key, tree.row_at(first), total, end - first - leaves_out);
    }
  };

  KK_KERNEL bool wants(uint32_t row) const { return !only || only[row]; }
  static KK_KERNEL uint32_t leaves_beside(int) { return 0; }
  KK_KERNEL void begin(Collector &collector, int64_t i, const Query &query) const {
    collector = {this, query.place, i, {}};
  }
  KK_KERNEL void end(Collector &collector, const Query &query) const {
    collector.blend.write(how, query.row);
  }
};

// Lets a pile of any size be added in one step.
template <class Geometry>
Scratch<double> total_values(const Call &call, const Tree<Geometry> &tree,
                             const Interpolation &how) {
  Scratch<double> totals(call, 2 * int64_t{tree.first_leaf}, "kk.shepard.node_totals");
  double *out = totals.data();
  const auto total_leaf = KK_LAMBDA(int64_t leaf) {
    double total = 0;
    for (int64_t i = leaf * leaf_size; i < lesser(tree.points.rows, (leaf + 1) * leaf_size); i++)
      total += how.value(tree.row_at(i));
    out[tree.first_leaf + leaf] = total;
  };
  for_each(call, "kk.shepard.leaf_totals", tree.first_leaf, 1024, total_leaf);
  sum_upward(call, out, tree.first_leaf);
  return totals;
}

template <class Geometry>
void blend_in(const Call &call, const Geometry &wanted, const kk_shepard_job &job) {
  const TreeFor<Geometry> index(call, wanted, job.points, job.index);
  const Tree<Geometry> &tree = index.tree;
  const Geometry &geometry = tree.geometry;
  Scratch<uint32_t> query_rows;
  if (!job.leaves_one_out)
    query_rows = order_points(call, geometry, job.queries).rows;
  const Queries<Geometry> queries{Table::of(job.queries.array), query_rows.data()};
  auto how = Interpolation::of(job);
  const auto totals = tree.has_piles ? total_values(call, tree, how) : Scratch<double>();

  Scratch<uint8_t> crowded;
  if (job.within.k > 0) {
    crowded = {call, queries.table.rows, "kk.shepard.crowded"};
    find_nearest(call, tree, queries, job.within,
                 BlendNearest<Geometry>{geometry, tree.points, how, crowded.data()});
    how.radius = 0;
  }
  const BlendWithinRadius<Geometry> task{
      geometry, tree.points, how, geometry.key_limit(how.radius), totals.data(), crowded.data()};
  search(call, "kk.shepard.within_radius", tree, queries, 0, queries.table.rows,
         crowded.data() ? 4096 : 64, task);
}

} // namespace detail

void shepard_indexed(const Call &call, const kk_shepard_job &job) {
  visit_geometry(job.within, job.points, job.queries,
                 [&](const auto &geometry) { detail::blend_in(call, geometry, job); });
}

} // namespace kk
