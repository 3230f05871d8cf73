// The few questions for the CUDA driver that must be answered before Kokkos may start.
#ifndef KK_SYS_CUDA_DRIVER_H
#define KK_SYS_CUDA_DRIVER_H

#include "core/status.h"

typedef struct {
  char name[128];
  int architecture;   // 90 for compute capability 9.0
  int driver_version; // 13000 for CUDA 13.0
  size_t memory;
} kk_gpu;

// Loads the driver. Creates no context, so the process is not yet tied to this GPU.
bool kk_cuda_find_gpu(int device, kk_gpu *gpu, kk_status *status);

// Ties the process to a GPU that kk_cuda_find_gpu has found.
bool kk_cuda_retain_context(int device, kk_status *status);

// Bracket each use of the GPU, so that a host's own current context is left as it was.
bool kk_cuda_push_context(kk_status *status);
void kk_cuda_pop_context(void);

#endif
