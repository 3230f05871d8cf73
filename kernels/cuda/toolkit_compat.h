// Force-included when Kokkos is compiled, and when we compile against it, to suit older releases of
// Kokkos to newer toolkits.
#ifndef KK_TOOLKIT_COMPAT_H
#define KK_TOOLKIT_COMPAT_H

// Skips Kokkos's half-precision header, which in Kokkos 3 compiles with neither CUDA 12 nor 13.
#define KOKKOS_CUDA_HALF_HPP_

// Kokkos before 4.7.01 calls three runtime functions by signatures that CUDA 13 replaced.
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 13
#include <cuda_runtime.h>

inline cudaMemLocation kk_location_of(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device;
  return location;
}

inline cudaError_t cudaMemPrefetchAsync(const void *data, size_t bytes, int device,
                                        cudaStream_t stream) {
  return cudaMemPrefetchAsync(data, bytes, kk_location_of(device), 0, stream);
}

inline cudaError_t cudaMemAdvise(const void *data, size_t bytes, cudaMemoryAdvise advice,
                                 int device) {
  return cudaMemAdvise(data, bytes, advice, kk_location_of(device));
}

inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                            const cudaGraphNode_t *to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}
#endif

#endif
