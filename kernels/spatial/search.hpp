// One query's walk through the index. A collector decides what is kept:
//
//   bound()                          the largest key that can still matter
//   offer(key, row)                  a point within the bound
//   offer_pile(tree, node, ...)      a node whose points all lie at one position
#ifndef KK_KERNELS_SPATIAL_SEARCH_HPP
#define KK_KERNELS_SPATIAL_SEARCH_HPP

#include "spatial/hilbert.hpp"
#include "spatial/tree.hpp"

namespace kk {

struct Query {
  Place<double> place, position;
  uint32_t row;
  uint32_t excluded; // a row of the index that is no neighbour, or no_row
  uint32_t start;    // the node to search first
};

// The queries in an order that keeps neighbouring threads in the same part of the tree.
template <class Geometry> struct Queries {
  Table table;
  const uint32_t *rows; // null when the queries are the index's own points

  KK_KERNEL Query at(const Tree<Geometry> &tree, int64_t i) const {
    const uint32_t row = rows ? rows[i] : tree.row_at(i);
    const auto place = rows ? tree.geometry.place(table, row) : tree.place_at(i);
    const auto position = Geometry::position(place);
    return {place, position, row, rows ? no_row : row,
            rows ? node_near(tree, position) : tree.leaf_at(i)};
  }

  static KK_KERNEL int64_t first_from(const Tree<Geometry> &tree, int64_t first, uint64_t key) {
    for (int64_t count = tree.points.rows - first; count > 1; count -= count / 2)
      first += tree.keys[first + count / 2 - 1] < key ? count / 2 : 0;
    return first;
  }

  // The leaf where the position would be sorted; within a cluster that shares one key, a node over
  // the whole cluster.
  static KK_KERNEL uint32_t node_near(const Tree<Geometry> &tree, const Place<double> &position) {
    const uint32_t key = hilbert_key(tree.bounds, position);
    const int64_t first = first_from(tree, 0, key), beyond_leaf = first + 4 * leaf_size;
    const uint32_t leaf = tree.leaf_at(first);
    if (beyond_leaf >= tree.points.rows || tree.keys[beyond_leaf] != key)
      return leaf;
    const uint32_t last_leaf = tree.leaf_at(first_from(tree, beyond_leaf, uint64_t{key} + 1));
    return leaf >> (highest_bit(leaf ^ last_leaf) + 1);
  }
};

template <class Geometry, class Collector>
KK_KERNEL void scan_leaf(const Leaf<Geometry::dimensions> &leaf, const Query &query,
                         Collector &collector) {
  double keys[leaf_size];
  uint32_t within = 0;
  const double bound = collector.bound();
  KK_UNROLL
  for (int slot = 0; slot < leaf_size; slot++)
    keys[slot] = Geometry::key(query.place, leaf.place(slot));
  KK_UNROLL
  for (int slot = 0; slot < leaf_size; slot++)
    within |= uint32_t{keys[slot] <= bound} << slot;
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

// Searches the start node and then, climbing, each sibling that is within reach. No stack is needed:
// `pending` has a bit for each level, set while the sibling at that level is still to be searched.
template <class Geometry, class Collector>
KK_KERNEL void search(const Tree<Geometry> &tree, const Query &query, Collector &collector,
                      const Stop &stop) {
  uint32_t node = query.start, pending = (1U << highest_bit(node)) - 1;
  double reach = Geometry::reach(collector.bound());
  for (uint32_t rounds = 1; rounds % 256 != 0 || !stop.requested(); rounds++) {
    bool in_reach = true, is_pile = false;
    while (in_reach && node < tree.first_leaf) {
      is_pile = tree.has_piles && tree.boxes[node].longest_side() == 0;
      if (is_pile)
        break;
      const double left = tree.boxes[2 * node].gap_to(query.position);
      const double right = tree.boxes[2 * node + 1].gap_to(query.position);
      in_reach = lesser(left, right) <= reach;
      pending = pending << 1 | uint32_t{greater(left, right) <= reach};
      node = 2 * node + uint32_t{right < left};
    }
    if (in_reach) {
      if (is_pile)
        scan_pile(tree, node, query, collector);
      else
        scan_leaf<Geometry>(tree.leaves[node - tree.first_leaf], query, collector);
      reach = Geometry::reach(collector.bound());
    }
    do {
      if (pending == 0)
        return;
      const int levels = lowest_bit(pending);
      node = (node >> levels) ^ 1;
      pending = (pending >> levels) ^ 1;
    } while (tree.boxes[node].gap_to(query.position) > reach);
  }
}

} // namespace kk

#endif
