// The functions behind the engine's table. They report failure by throwing.
#ifndef KK_KERNELS_ENTRIES_HPP
#define KK_KERNELS_ENTRIES_HPP

#include "call.hpp"

namespace kk {

// From the engine's own folder.
void start_target(kk_settings &settings);
std::string describe_target();
void add_target_entries(kk_engine &table);
void fence(const Call &call);
void lines(const Call &call, const kk_lines_job *job, int64_t *count);

// Shared by both engines.
void fill(const Call &call, const kk_array *to, kk_element value);
void copy(const Call &call, const kk_array *to, const kk_array *from);
void convert(const Call &call, const kk_array *to, const kk_array *from, int64_t *misfit);
void sum(const Call &call, const kk_array *array, kk_element *total);
void scan(const Call &call, const kk_array *array, kk_op op, bool exclusive, kk_element *total);
void survey(const Call &call, const double *limits, kk_surveyed *table);
void nearest(const Call &call, const kk_nearest_job *job);
void nearest_segments(const Call &call, const kk_segments_job *job);
void inside(const Call &call, const kk_inside_job *job);
void build_index(const Call &call, const kk_surveyed *points, kk_metric metric, void **index);
void free_index(void *index) noexcept;
void shepard(const Call &call, const kk_shepard_job *job);

const kk_array_engine *array_table();

// Fills in the call's status from the exception being handled.
void report_exception(const Call &call) noexcept;

// The C entry for `function`, which lets no exception through.
template <auto function, class... Arguments>
bool guarded(const kk_call *call, Arguments... arguments) noexcept {
  try {
    function(*call, arguments...);
    return true;
  } catch (...) {
    report_exception(*call);
    return false;
  }
}

} // namespace kk

#endif
