// The functions behind the engine's table. They report failure by throwing.
#ifndef KK_KERNELS_ENTRIES_HPP
#define KK_KERNELS_ENTRIES_HPP

#include "call.hpp"

extern "C" {
#include "device/engine.h"
}

namespace kk {

// From the engine's own folder.
void start_target(kk_settings &settings);
std::string describe_target();
void add_target_entries(kk_engine &table);
void lines(const Call &call, const kk_lines_job *job, int64_t *count);

// Shared by both engines.
void fill(const Call &call, const kk_array *to, kk_element value);
void copy(const Call &call, const kk_array *to, const kk_array *from);
void copy_in_turn(const Call &call, const kk_small_copies *job);
void convert(const Call &call, const kk_array *to, const kk_array *from, int64_t *misfit);
void sum(const Call &call, const kk_array *array, kk_element *total);
void scan(const Call &call, const kk_array *array, kk_op op, bool exclusive, kk_element *total);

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
