// Everything that differs between the Kokkos releases from 3.4 to 5.x.
#ifndef KK_KERNELS_KOKKOS_VERSION_HPP
#define KK_KERNELS_KOKKOS_VERSION_HPP

#include <Kokkos_Core.hpp>

namespace kk {

inline void initialize_kokkos(int threads, int device) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_num_threads(threads).set_disable_warnings(true);
  if (device >= 0)
    settings.set_device_id(device);
#else
  Kokkos::InitArguments settings;
  settings.num_threads = threads;
  settings.device_id = device;
  settings.disable_warnings = true;
#endif
  Kokkos::initialize(settings);
}

constexpr bool kokkos_reads_tools_libs = KOKKOS_VERSION >= 30700;

} // namespace kk

#endif
