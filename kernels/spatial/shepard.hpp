// The two ways to interpolate. Both take a job with queries, and samples whose values are numbers.
#ifndef KK_KERNELS_SPATIAL_SHEPARD_HPP
#define KK_KERNELS_SPATIAL_SHEPARD_HPP

#include "spatial/entries.hpp"

namespace kk {

void shepard_all_pairs(const Call &call, const kk_shepard_job &job);
void shepard_indexed(const Call &call, const kk_shepard_job &job);

} // namespace kk

#endif
