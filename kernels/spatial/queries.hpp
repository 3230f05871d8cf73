// Queries, in an order that keeps neighbouring ones in the same part of the index.
#ifndef KK_KERNELS_SPATIAL_QUERIES_HPP
#define KK_KERNELS_SPATIAL_QUERIES_HPP

#include "spatial/hilbert.hpp"
#include "spatial/tree.hpp"

namespace kk {

struct Query {
  Place<double> place, position;
  uint32_t row;
  uint32_t excluded; // a row of the index that is no neighbour, or no_row
  uint32_t leaf;     // one that is near
};

template <class Geometry> struct Queries {
  Table table;
  const uint32_t *rows; // null when the queries are the index's own points

  KK_KERNEL uint32_t row_at(const Tree<Geometry> &tree, int64_t i) const {
    return rows ? rows[i] : tree.row_at(i);
  }

  KK_KERNEL Query at(const Tree<Geometry> &tree, int64_t i) const {
    const uint32_t row = row_at(tree, i);
    if (rows && i + prefetch_distance < table.rows)
      table.prefetch(rows[i + prefetch_distance]);
    const auto place = rows ? tree.geometry.place(table, row) : tree.place_at(i);
    const auto position = Geometry::position(place);
    return {place, position, row, rows ? no_row : row,
            rows ? leaf_near(tree, position) : tree.leaf_at(i)};
  }

private:
  // The first point from `first` on whose key is at least `key`, or else the last point.
  static KK_KERNEL int64_t first_from(const Tree<Geometry> &tree, int64_t first, uint64_t key) {
    for (int64_t count = tree.points.rows - first; count > 1; count -= count / 2)
      first += tree.keys[first + count / 2 - 1] < key ? count / 2 : 0;
    return first;
  }

  // The leaf where the position would be sorted. Within a cluster that shares one key, boxes lead.
  static KK_KERNEL uint32_t leaf_near(const Tree<Geometry> &tree, const Place<double> &position) {
    const uint32_t key = hilbert_key(tree.bounds, position);
    const int64_t first = first_from(tree, 0, key), further = first + 4 * leaf_size;
    uint32_t node = tree.leaf_at(first);
    if (further >= tree.points.rows || tree.keys[further] != key)
      return node;
    const uint32_t last = tree.leaf_at(first_from(tree, further, uint64_t{key} + 1));
    for (node >>= highest_bit(node ^ last) + 1; node < tree.first_leaf;) {
      const Box<Geometry::dimensions> &left = tree.boxes[2 * node], &right = (&left)[1];
      const double to_left = left.gap_to(position), to_right = right.gap_to(position);
      // Of two boxes that both hold the position, the tighter is likelier to have points near it.
      const bool go_right =
          to_left == to_right ? right.longest_side() < left.longest_side() : to_right < to_left;
      node = 2 * node + uint32_t{go_right};
    }
    return node;
  }
};

} // namespace kk

#endif
