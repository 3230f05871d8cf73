// A kernel of a user's CUDA library, with its declared signature.
#ifndef KK_BACKENDS_CUDA_USER_KERNEL_H
#define KK_BACKENDS_CUDA_USER_KERNEL_H

#include "backends/cuda/user_library.h"
#include "device/signature.h"

typedef struct {
  int most_threads, most_shared;
  int most_block[3], most_grid[3];
} kk_launch_limits;

typedef struct {
  kk_gpu_library *library;
  void *function;
  kk_signature signature;
  kk_launch_limits limits;
  int shared_allowed;
  char name[];
} kk_gpu_kernel;

// NULL and a status if there is none, or if the signature disagrees with the driver.
kk_gpu_kernel *kk_gpu_kernel_find(const kk_call *call, kk_gpu_library *library, const char *name,
                                  const char *signature);
void kk_gpu_kernel_release(kk_gpu_kernel *kernel);

// Queues it on the call's stream, with one argument for each parameter.
bool kk_gpu_kernel_launch(const kk_call *call, kk_gpu_kernel *kernel, const kk_launch_grid *grid,
                          int shared, kk_element *arguments);

// The block size with the best occupancy, up to `most`, and the fewest blocks that fill the GPU.
bool kk_gpu_kernel_suggest(const kk_call *call, kk_gpu_kernel *kernel, int shared, int most,
                           int *block, int *grid);

#endif
