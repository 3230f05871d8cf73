// The CPU's one copy of the searches for the k nearest points.
#include "spatial/nearest_set.hpp"

namespace kk {

template <class Geometry>
void rank_nearest_for_any(const Call &call, const Tree<Geometry> &tree,
                          const Queries<Geometry> &queries, const kk_neighbourhood &within,
                          const AnyConsumer &consume) {
  rank_nearest(call, tree, queries, within, consume);
}

#define KK_INSTANTIATE(Geometry)                                                                   \
  template void rank_nearest_for_any(const Call &, const Tree<Geometry> &,                         \
                                     const Queries<Geometry> &, const kk_neighbourhood &,          \
                                     const AnyConsumer &);
KK_INSTANTIATE(Flat<2>)
KK_INSTANTIATE(Flat<3>)
KK_INSTANTIATE(Sphere)

} // namespace kk
