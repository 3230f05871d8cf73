// The functions behind the spatial part of the engine's table. They report failure by throwing.
#ifndef KK_KERNELS_SPATIAL_ENTRIES_HPP
#define KK_KERNELS_SPATIAL_ENTRIES_HPP

#include "call.hpp"

extern "C" {
#include "device/spatial_engine.h"
}

namespace kk {

void survey(const Call &call, const double *limits, kk_surveyed *table);
void survey_together(const Call &call, const kk_surveys *surveys);
void nearest(const Call &call, const kk_nearest_job *job);
void nearest_segments(const Call &call, const kk_segments_job *job);
void within(const Call &call, const kk_within_job *job, int64_t *count);
void inside(const Call &call, const kk_inside_job *job);
void build_index(const Call &call, const kk_surveyed *points, kk_metric metric, void **index);
void free_index(void *index) noexcept;
void shepard(const Call &call, const kk_shepard_job *job);
void krige(const Call &call, const kk_kriging_job *job);

} // namespace kk

#endif
