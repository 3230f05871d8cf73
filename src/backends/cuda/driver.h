// The CUDA driver: what must be known before Kokkos may start, and kernels that Kokkos does not
// know.
#ifndef KK_BACKENDS_CUDA_DRIVER_H
#define KK_BACKENDS_CUDA_DRIVER_H

#include "backends/cuda/api.h"
#include "device/launch.h"

typedef struct {
  char name[128];
  int architecture;   // 90 for compute capability 9.0
  int driver_version; // 13000 for CUDA 13.0
  size_t memory;
  int handle;
} kk_gpu;

// These load the driver. They create no context, so the process is not yet tied to a GPU.
bool kk_cuda_count_gpus(int *count, kk_status *status); // fails if there is none
bool kk_cuda_find_gpu(int device, kk_gpu *gpu, kk_status *status);

// One of the driver's CUdevice_attribute values; 0 if it does not know that one.
int kk_cuda_attribute(const kk_gpu *gpu, int attribute);

// Ties the process to a GPU that kk_cuda_find_gpu has found.
bool kk_cuda_retain_context(int device, kk_status *status);

// Bracket each use of the GPU, so that a host's own current context is left as it was.
bool kk_cuda_push_context(kk_status *status);
void kk_cuda_pop_context(void);

// The rest needs the context to be current.

// Waits for the GPU, and replaces the status if a kernel has faulted or the GPU is nearly full.
void kk_cuda_explain_failure(kk_status *status);

bool kk_cuda_load_module(const void *image, void **module, kk_status *status);
void *kk_cuda_function(void *module, const char *name); // NULL if there is none

bool kk_cuda_queue(void *function, const kk_launch_grid *grid, void *stream, const void *parameters,
                   size_t bytes, kk_status *status);

// Host memory that the GPU can write, at the same address.
bool kk_cuda_allocate_mapped(size_t bytes, void **data, kk_status *status);
void kk_cuda_free_mapped(void *data);

// Memory that other processes use too. Closing waits for the work that may still touch it.
bool kk_cuda_export_memory(void *data, kk_share_handle *handle, kk_status *status);
bool kk_cuda_import_memory(const kk_share_handle *handle, void **data, size_t *bytes,
                           kk_status *status);
bool kk_cuda_close_imported(void *data, kk_status *status);

#endif
