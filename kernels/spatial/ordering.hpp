// Sorts points so that neighbours in space are mostly neighbours in memory.
#ifndef KK_KERNELS_SPATIAL_ORDERING_HPP
#define KK_KERNELS_SPATIAL_ORDERING_HPP

#include "spatial/geometry.hpp"

namespace kk {

template <int dimensions> struct Ordering {
  Scratch<uint32_t> rows; // equal points stay in the order of their rows
  Scratch<uint32_t> keys; // ascending Hilbert keys within `bounds`
  Box<dimensions> bounds;
  bool has_piles = false; // many points at one position
};

// Clusters are sorted again within their own bounds, however tight they are.
template <class Geometry>
Ordering<Geometry::dimensions> order_points(const Call &call, const Geometry &geometry,
                                            const kk_surveyed &points);

} // namespace kk

#endif
