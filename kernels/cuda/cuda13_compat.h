// Force-included when Kokkos is compiled, and when we compile against it: releases before 4.7.01
// call three runtime functions by signatures that CUDA 13 replaced.
#ifndef KK_CUDA13_COMPAT_H
#define KK_CUDA13_COMPAT_H

#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ >= 13
#include <cuda_runtime.h>

// Skips Kokkos 3's half-precision header, which no longer compiles.
#define KOKKOS_CUDA_HALF_HPP_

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
