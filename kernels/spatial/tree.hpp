// The spatial index: points in Hilbert order, eight to a leaf, under a complete binary tree of
// boxes. The tree has no pointers: node 1 is the root, and node i's children are 2i and 2i + 1.
#ifndef KK_KERNELS_SPATIAL_TREE_HPP
#define KK_KERNELS_SPATIAL_TREE_HPP

#include "launch.hpp"
#include "spatial/crew.hpp"
#include "spatial/ordering.hpp"

#include <optional>

namespace kk {

constexpr int leaf_size = 8;
constexpr uint32_t no_row = UINT32_MAX;

// Unused slots hold NaN, whose key passes no comparison.
template <int dimensions> struct alignas(16) Leaf {
  double coordinate[dimensions][leaf_size];
  uint32_t row[leaf_size];

  KK_KERNEL Place<double> place(int64_t slot) const {
    Place<double> found{};
    KK_UNROLL
    for (int d = 0; d < dimensions; d++)
      found.coordinate[d] = coordinate[d][slot];
    return found;
  }
};

// What kernels see of an index.
template <class Geometry> struct Tree {
  static constexpr int dimensions = Geometry::dimensions;

  Geometry geometry;
  Table points;
  uint32_t first_leaf; // a power of two; leaves past the last point have empty boxes
  bool has_piles;
  const Leaf<dimensions> *leaves;
  const Box<dimensions> *boxes;
  const uint32_t *keys;
  Box<dimensions> bounds; // of the keys

  KK_KERNEL bool is_pile(uint32_t node) const {
    return has_piles && boxes[node].longest_side() == 0;
  }

  // By position in the sorted order.
  KK_KERNEL Place<double> place_at(int64_t i) const {
    return leaves[i / leaf_size].place(i % leaf_size);
  }
  KK_KERNEL uint32_t row_at(int64_t i) const { return leaves[i / leaf_size].row[i % leaf_size]; }
  KK_KERNEL uint32_t leaf_at(int64_t i) const {
    return first_leaf + static_cast<uint32_t>(i / leaf_size);
  }
};

// The least power of two that is enough.
inline uint32_t leaves_for(int64_t items, int64_t in_each) {
  uint32_t leaves = 1;
  while (leaves * in_each < items)
    leaves *= 2;
  return leaves;
}

// Gives each inner node the sum of its children, several levels to a launch.
template <class Node> void sum_upward(const Call &call, Node *nodes, uint32_t first_leaf) {
  for (int64_t width = first_leaf; width > 1;) {
    const int64_t group = lesser<int64_t>(width, on_gpu ? Crew::size : 8);
    const auto sum_in_crew = KK_LAMBDA(int64_t i) {
      Node sum = nodes[width + lesser(i, width - 1)];
      for (int apart = 1, height = 1; apart < group; apart *= 2, height++) {
        sum = sum + Crew::exchange(sum, apart);
        if (i < width && (i & (2 * apart - 1)) == 0)
          nodes[(width + i) >> height] = sum;
      }
    };
    const int64_t roots = width / group;
    const auto sum_subtree = KK_LAMBDA(int64_t i) {
      for (int64_t count = group / 2; count > 0; count /= 2)
        for (int64_t node = (roots + i) * count; node < (roots + i + 1) * count; node++)
          nodes[node] = nodes[2 * node] + nodes[2 * node + 1];
    };
    if constexpr (on_gpu)
      for_each(call, "kk.index.inner_nodes", Crew::whole(width), 0, sum_in_crew);
    else
      for_each(call, "kk.index.inner_nodes", roots, 2048, sum_subtree);
    width = roots;
  }
}

struct AnyIndex {
  virtual ~AnyIndex() = default;
};

// Owns the memory that `tree` points into.
template <class Geometry> struct Index : AnyIndex {
  static constexpr int dimensions = Geometry::dimensions;

  Index(const Call &call, const Geometry &geometry, const kk_surveyed &points);

  Ordering<dimensions> ordering;
  Scratch<Leaf<dimensions>> leaves;
  Scratch<Box<dimensions>> boxes;
  Tree<Geometry> tree;
};

// A kept index's scale leaves room for queries this many times as large as its points.
constexpr double index_headroom = 0x1p30;

// The tree for one search: a kept index's if that suits the geometry, or else one built now.
template <class Geometry> class TreeFor {
public:
  TreeFor(const Call &call, const Geometry &geometry, const kk_surveyed &points, const void *kept) {
    const auto *index = static_cast<const Index<Geometry> *>(static_cast<const AnyIndex *>(kept));
    if constexpr (std::is_same_v<Geometry, Sphere>) {
      tree = index ? index->tree : own_.emplace(call, geometry, points).tree;
      tree.geometry = geometry;
    } else {
      const double room = index ? geometry.scale / index->tree.geometry.scale : 0;
      const bool suits = index && room >= 1 && room <= index_headroom;
      tree = suits ? index->tree : own_.emplace(call, geometry, points).tree;
    }
  }

  Tree<Geometry> tree;

private:
  std::optional<Index<Geometry>> own_;
};

} // namespace kk

#endif
