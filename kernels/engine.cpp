// The plug-in's table.
#include "arrays/entries.hpp"
#include "entries.hpp"
#include "kokkos_version.hpp"
#include "spatial/entries.hpp"

#include <cstdio>
#include <sstream>

namespace kk {

const kk_services *services;

namespace {

// Taken at the start, since only the thread that owns OpenMP may ask Kokkos.
std::string description;

void set_status(const Call &call, kk_code code, const char *message) {
  call.status->code = code;
  std::snprintf(call.status->message, sizeof call.status->message, "%s", message);
}

void start(const Call &, const kk_services *lent, kk_settings *settings) {
  services = lent;
  start_target(*settings);
  std::ostringstream text;
  text << describe_target() << '\n';
  Kokkos::print_configuration(text);
  description = text.str();
}

// Only the tools need an ending, to write their reports. Kokkos itself stays usable to the last.
void stop() noexcept {
  try {
    Kokkos::Tools::finalize();
  } catch (...) {
    return;
  }
}

void describe(const Call &, const char **text) { *text = description.c_str(); }

void announce(const char *label, const void *data, size_t bytes, bool allocated) noexcept {
  if (!Kokkos::Tools::profileLibraryLoaded())
    return;
  try {
    const auto space = Kokkos::Tools::make_space_handle(on_gpu ? "Cuda" : "Host");
    if (allocated)
      Kokkos::Tools::allocateData(space, label, data, bytes);
    else
      Kokkos::Tools::deallocateData(space, label, data, bytes);
  } catch (...) {
    return;
  }
}

kk_array_engine make_array_table() {
  kk_array_engine table{};
  table.map = guarded<map>;
  table.reduce = guarded<reduce>;
  table.accumulate = guarded<accumulate>;
  table.sort = guarded<sort>;
  table.quantile = guarded<quantile>;
  table.histogram = guarded<histogram>;
  table.take = guarded<take>;
  table.put = guarded<scatter>;
  table.filter = guarded<filter>;
  table.search = guarded<search_sorted>;
  table.bounds = guarded<bounds>;
  table.corrects_squares = on_gpu;
  table.generate = guarded<generate>;
  table.integer_product = guarded<integer_product>;
  table.compress = guarded<compress>;
  table.expand = guarded<expand>;
#ifndef __CUDACC__
  table.select_quantiles = guarded<select_quantiles>;
  table.interpret = guarded<interpret>;
  table.sparse_product = guarded<sparse_product>;
#endif
  return table;
}

kk_spatial_engine make_spatial_table() {
  kk_spatial_engine table{};
  table.survey = guarded<survey>;
  table.survey_together = guarded<survey_together>;
  table.nearest = guarded<nearest>;
  table.nearest_segments = guarded<nearest_segments>;
  table.within = guarded<within>;
  table.inside = guarded<inside>;
  table.build_index = guarded<build_index>;
  table.free_index = free_index;
  table.shepard = guarded<shepard>;
#ifdef __CUDACC__
  table.krige = guarded<krige>;
#endif
  return table;
}

kk_engine make_table() {
  static const kk_array_engine arrays = make_array_table();
  static const kk_spatial_engine spatial = make_spatial_table();
  kk_engine table{};
  table.start = guarded<start>;
  table.stop = stop;
  table.describe = guarded<describe>;
  table.announce = announce;
  table.fill = guarded<fill>;
  table.copy = guarded<copy>;
  table.copy_in_turn = guarded<copy_in_turn>;
  table.convert = guarded<convert>;
  table.sum = guarded<sum>;
  table.scan = guarded<scan>;
  table.lines = guarded<lines>;
  table.arrays = &arrays;
  table.spatial = &spatial;
  add_target_entries(table);
  return table;
}

} // namespace

void report_exception(const Call &call) noexcept {
  try {
    throw;
  } catch (const Reported &) {
    return;
  } catch (const Failure &failure) {
    set_status(call, failure.code, failure.message.c_str());
  } catch (const std::bad_alloc &) {
    set_status(call, KK_NO_MEMORY, "out of memory");
  } catch (const std::exception &error) {
    set_status(call, KK_FAILED, error.what());
  } catch (...) {
    set_status(call, KK_FAILED, "Kokkos threw an unknown exception");
  }
}

} // namespace kk

extern "C" __attribute__((visibility("default"))) const kk_engine *kk_engine_table(int version) {
  static const kk_engine table = kk::make_table();
  return version == KK_ENGINE_VERSION ? &table : nullptr;
}
