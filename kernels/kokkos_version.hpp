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

#ifdef __CUDACC__
// Kokkos's own way is an instance for each stream. But making one waits for the whole GPU, and it
// must be destroyed before its stream, which a host owns. This field is the same from 3.4 to 5.0.
inline void redirect(const Kokkos::Cuda &instance, cudaStream_t stream) {
  instance.impl_internal_space_instance()->m_stream = stream;
}
#endif

constexpr bool kokkos_reads_tools_libs = KOKKOS_VERSION >= 30700;

} // namespace kk

#endif
