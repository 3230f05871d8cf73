#include "spatial/tree.hpp"

namespace kk {
namespace {

template <class Geometry> struct FillLeaf {
  static constexpr int dimensions = Geometry::dimensions;

  Tree<Geometry> tree;
  const uint32_t *rows;
  Leaf<dimensions> *leaves;
  Box<dimensions> *boxes;

  KK_KERNEL void operator()(int64_t index) const {
    auto box = Box<dimensions>::empty();
    const int64_t first = index * leaf_size, last = tree.points.rows - 1;
    if (first <= last) {
      Leaf<dimensions> leaf;
      KK_UNROLL
      for (int slot = 0; slot < leaf_size; slot++) {
        const bool used = first + slot <= last;
        const uint32_t row = rows[lesser(first + slot, last)];
        const auto place = tree.geometry.place(tree.points, row);
        box.take_in(Geometry::position(place));
        leaf.row[slot] = used ? row : no_row;
        for (int d = 0; d < dimensions; d++)
          leaf.coordinate[d][slot] = used ? place.coordinate[d] : NAN;
      }
      leaves[index] = leaf;
    }
    boxes[tree.first_leaf + index] = box;
  }
};

} // namespace

template <class Geometry>
Index<Geometry>::Index(const Call &call, const Geometry &geometry, const kk_surveyed &points)
    : ordering(order_points(call, geometry, points, Precision::fine)) {
  const Table table = Table::of(points.array);
  const int64_t leaf_count = divide_up(table.rows, leaf_size);
  uint32_t first_leaf = 1;
  while (first_leaf < leaf_count)
    first_leaf *= 2;
  leaves = {call, leaf_count, "kk.index.leaves"};
  boxes = {call, 2 * int64_t{first_leaf}, "kk.index.boxes"};
  tree = {geometry,      table,        first_leaf,           ordering.has_piles,
          leaves.data(), boxes.data(), ordering.keys.data(), ordering.bounds};
  for_each(call, "kk.index.leaves", first_leaf, 512,
           FillLeaf<Geometry>{tree, ordering.rows.data(), leaves.data(), boxes.data()});
  sum_upward(call, boxes.data(), first_leaf);
}

template struct Index<Flat<2>>;
template struct Index<Flat<3>>;
template struct Index<Sphere>;

} // namespace kk
