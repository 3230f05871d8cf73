// The walk through the index. Neighbouring queries walk together, as a packet.
// They open nearly the same nodes, so the tree's upper levels are paid for once a packet.
//
// A task says what to do with each query:
//
//   wants(row)                       whether to search for it at all
//   begin(collector, i, query)       sets up its collector
//   end(collector, query)            uses what was collected
//
// and its Collector decides what is kept:
//
//   bound()                          the largest key that can still matter
//   offer(key, row)                  a point within the bound
//   offer_pile(tree, node, ...)      a node whose points all lie at one position
#ifndef KK_KERNELS_SPATIAL_SEARCH_HPP
#define KK_KERNELS_SPATIAL_SEARCH_HPP

#include "spatial/packet.hpp"
#include "spatial/queries.hpp"

namespace kk {

template <int dimensions, int size>
KK_KERNEL Place<Wide> load_places(const double (&coordinate)[dimensions][size], int first) {
  Place<Wide> places{};
  KK_UNROLL
  for (int d = 0; d < dimensions; d++)
    places.coordinate[d] = load_wide(&coordinate[d][first]);
  return places;
}

template <class Geometry, class Collector>
KK_KERNEL void scan_leaf(const Leaf<Geometry::dimensions> &leaf, const Query &query,
                         Collector &collector) {
  const double *own = query.place.coordinate;
  const Place<Wide> place{{spread<Wide>(own[0]), spread<Wide>(own[1]), spread<Wide>(own[2])}};
  // Not alignas(Wide), which is 16 outside the functions that are built for AVX.
  alignas(sizeof(Wide)) double keys[leaf_size];
  uint32_t within = 0;
  KK_UNROLL
  for (int slot = 0; slot < leaf_size; slot += wide_size) {
    const Wide key = Geometry::key(place, load_places(leaf.coordinate, slot));
    *reinterpret_cast<Wide *>(&keys[slot]) = key;
    within |= bits_of(key <= collector.bound()) << slot;
  }
  KK_NO_UNROLL
  for (; within; within &= within - 1) {
    const int slot = lowest_bit(within);
    double key = keys[on_gpu ? 0 : slot];
    if constexpr (on_gpu) { // registers cannot be indexed
      KK_UNROLL
      for (int other = 1; other < leaf_size; other++)
        key = other == slot ? keys[other] : key;
    }
    if (leaf.row[slot] != query.excluded)
      collector.offer(key, leaf.row[slot]);
  }
}

template <class Geometry, class Collector>
KK_KERNEL void scan_pile(const Tree<Geometry> &tree, uint32_t node, const Query &query,
                         Collector &collector) {
  const int height = highest_bit(tree.first_leaf) - highest_bit(node);
  const int64_t first = int64_t{(node << height) - tree.first_leaf} * leaf_size;
  const int64_t end = lesser(tree.points.rows, first + (int64_t{leaf_size} << height));
  const double key = Geometry::key(query.place, tree.place_at(first));
  if (key <= collector.bound())
    collector.offer_pile(tree, node, first, end, key, query.excluded);
}

template <class Geometry, class Collector> class Packet {
public:
  static constexpr int dimensions = Geometry::dimensions;

  KK_KERNEL explicit Packet(const Tree<Geometry> &tree) : tree_(tree) {}

  Query query[packet_size];
  Collector collector[packet_size];

  // The lanes' queries and collectors must be set. Gives the lanes their first bounds from their
  // own leaves, then searches the middle lane's leaf and, climbing, each sibling that a lane can
  // reach.
  //
  // No stack is needed: `pending` has a bit for each level, set while the sibling at that level is
  // still to be searched.
  KK_KERNEL void search(uint32_t lanes, const Stop &stop) {
    for (int lane = 0; lane < packet_size; lane++) {
      for (int d = 0; d < dimensions; d++)
        position_[d][lane] = query[lane].position.coordinate[d];
      reach_[lane] = -1;
      scanned_[lane] = 0;
    }
    for_lanes(lanes, [&](int lane) KK_INLINED { start(lane); });
    uint32_t node = query[packet_size / 2].leaf, pending = (1U << highest_bit(node)) - 1;
    Gaps gaps;
    lanes = packet_size > 1 || scanned_[0] == 0 ? can_reach(node, gaps) : 0;
    for (uint32_t rounds = 1; rounds % 64 != 0 || !stop.requested(); rounds++) {
      for (; !lanes; lanes = can_reach(node, gaps)) {
        if (pending == 0)
          return;
        const int levels = lowest_bit(pending);
        node = (node >> levels) ^ 1;
        pending = (pending >> levels) ^ 1;
      }
      while (lanes && node < tree_.first_leaf && !tree_.is_pile(node))
        lanes = descend(node, pending);
      for_lanes(lanes, [&](int lane) KK_INLINED { scan(node, lane); });
      lanes = 0;
    }
  }

private:
  static constexpr int wides = packet_size / wide_size;
  using Gaps = Wide[wides];

  KK_KERNEL uint32_t can_reach(uint32_t node, Gaps &gaps) const {
    const Box<dimensions> box = tree_.boxes[node];
    uint32_t lanes = 0;
    KK_UNROLL
    for (int i = 0; i < wides; i++) {
      gaps[i] = box.gap_to(load_places(position_, i * wide_size));
      lanes |= bits_of(gaps[i] <= load_wide(&reach_[i * wide_size])) << i * wide_size;
    }
    return lanes;
  }

  // A leaf within a pile is left for the walk, which takes the pile whole.
  KK_KERNEL void start(int lane) {
    const uint32_t leaf = query[lane].leaf;
    if (!tree_.is_pile(leaf)) {
      scan_leaf<Geometry>(tree_.leaves[leaf - tree_.first_leaf], query[lane], collector[lane]);
      scanned_[lane] = leaf;
    }
    reach_[lane] = Geometry::reach(collector[lane].bound());
  }

  // Goes to the child that most lanes find nearer, and gives the lanes that can reach it.
  KK_KERNEL uint32_t descend(uint32_t &node, uint32_t &pending) const {
    Gaps left, right;
    const uint32_t reach_left = can_reach(2 * node, left);
    const uint32_t reach_right = can_reach(2 * node + 1, right);
    const bool both = reach_left && reach_right;
    bool go_right = reach_right != 0;
    if (both) {
      uint32_t for_right = 0;
      KK_UNROLL
      for (int i = 0; i < wides; i++)
        for_right |= bits_of(right[i] < left[i]) << i * wide_size;
      const uint32_t voters = reach_left | reach_right;
      go_right = 2 * count_bits(voters & for_right) > count_bits(voters);
    }
    node = 2 * node + uint32_t{go_right};
    pending = pending << 1 | uint32_t{both};
    return go_right ? reach_right : reach_left;
  }

  KK_KERNEL void scan(uint32_t node, int lane) {
    if (node == scanned_[lane])
      return;
    if (node < tree_.first_leaf)
      scan_pile(tree_, node, query[lane], collector[lane]);
    else
      scan_leaf<Geometry>(tree_.leaves[node - tree_.first_leaf], query[lane], collector[lane]);
    reach_[lane] = Geometry::reach(collector[lane].bound());
  }

  const Tree<Geometry> &tree_;
  double position_[dimensions][packet_size];
  double reach_[packet_size];
  uint32_t scanned_[packet_size];
};

template <class Geometry, class Task> struct SearchKernel {
  Tree<Geometry> tree;
  Queries<Geometry> queries;
  int64_t first, count;
  Task task;
  Stop stop;

  KK_KERNEL void operator()(int64_t index) const {
    const int64_t base = index * packet_size;
    uint32_t lanes = 0;
    for (int lane = 0; lane < packet_size && base + lane < count; lane++)
      lanes |= uint32_t{task.wants(queries.row_at(tree, first + base + lane))} << lane;
    if (!lanes || (Task::may_be_slow && stop.requested()))
      return;
    Packet<Geometry, typename Task::Collector> packet(tree);
    for (int lane = 0; lane < packet_size; lane++)
      packet.query[lane] = queries.at(tree, first + lesser(base + lane, count - 1));
    for_lanes(lanes, [&](int lane) KK_INLINED {
      task.begin(packet.collector[lane], base + lane, packet.query[lane]);
    });
    packet.search(lanes, stop);
    for_lanes(lanes,
              [&](int lane) KK_INLINED { task.end(packet.collector[lane], packet.query[lane]); });
  }
};

// Runs the task for `count` queries from the `first`, and waits. `grain` queries make one CPU task.
template <class Geometry, class Task>
void search(const Call &call, const char *label, const Tree<Geometry> &tree,
            const Queries<Geometry> &queries, int64_t first, int64_t count, int64_t grain,
            const Task &task) {
  const Call part = kk_call_for_part(&call, first, count, queries.table.rows);
  // The walk waits on memory, so more warps help, unless a long list would leave the registers.
  constexpr int warps = sizeof(typename Task::Collector) <= 32 ? 32 : 16;
  for_each<warps>(part, label, divide_up(count, packet_size), divide_up(grain, packet_size),
                  SearchKernel<Geometry, Task>{tree, queries, first, count, task, Stop(call)});
  finish(part);
}

} // namespace kk

#endif
