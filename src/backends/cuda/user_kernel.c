#include "backends/cuda/user_kernel.h"

#include "backends/cuda/session.h"
#include "backends/cuda/stream.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCK = 2, MOST_GRID = 5, MOST_SHARED = 97 };

static bool check_signature(const kk_gpu_kernel *kernel, kk_status *status) {
  const kk_signature *signature = &kernel->signature;
  int count = 0;
  while (kk_cuda_parameter_size(kernel->function, count))
    count++;
  if (count != signature->count)
    return kk_fail(status, KK_INVALID, "'%.200s' has %d parameters, and the signature has %d",
                   kernel->name, count, signature->count);
  for (int i = 0; i < count; i++) {
    const kk_parameter declared = signature->parameters[i];
    const size_t size = kk_cuda_parameter_size(kernel->function, i);
    if (size != kk_parameter_size(declared))
      return kk_fail(status, KK_INVALID,
                     "parameter %d of '%.200s' has %zu bytes, and the signature's %s has %zu",
                     i + 1, kernel->name, size, kk_parameter_phrase(declared).text,
                     kk_parameter_size(declared));
  }
  return true;
}

static bool describe(kk_gpu_kernel *kernel, const kk_gpu *gpu, kk_status *status) {
  kk_function_limits limits;
  if (!kk_cuda_find_kernel(kernel->library->handle, kernel->name, &kernel->function, status) ||
      !check_signature(kernel, status) ||
      !kk_cuda_function_limits(kernel->function, &limits, status))
    return false;
  kernel->limits.most_threads = limits.most_threads;
  kernel->limits.most_shared = kk_cuda_attribute(gpu, MOST_SHARED) - limits.static_shared;
  for (int axis = 0; axis < 3; axis++) {
    kernel->limits.most_block[axis] = kk_cuda_attribute(gpu, MOST_BLOCK + axis);
    kernel->limits.most_grid[axis] = kk_cuda_attribute(gpu, MOST_GRID + axis);
  }
  return true;
}

kk_gpu_kernel *kk_gpu_kernel_find(const kk_call *call, kk_gpu_library *library, const char *name,
                                  const char *signature) {
  kk_gpu_kernel *kernel = calloc(1, sizeof *kernel + strlen(name) + 1);
  if (!kernel) {
    kk_fail(call->status, KK_NO_MEMORY, "out of memory");
    return NULL;
  }
  memcpy(kernel->name, name, strlen(name) + 1);
  kernel->library = library;
  library->references++;
  if (kk_signature_parse(signature, false, &kernel->signature, call->status) &&
      KK_ON_DEVICE(call, describe(kernel, &kk_cuda_current()->gpu, call->status)))
    return kernel;
  kk_gpu_kernel_release(kernel);
  return NULL;
}

void kk_gpu_kernel_release(kk_gpu_kernel *kernel) {
  kk_gpu_library_release(kernel->library);
  free(kernel);
}

// A kernel must opt in to more than 48 KiB.
static bool allow_shared(kk_gpu_kernel *kernel, int shared, kk_status *status) {
  if (shared <= kernel->shared_allowed)
    return true;
  if (!kk_cuda_allow_shared(kernel->function, shared, status))
    return false;
  kernel->shared_allowed = shared;
  return true;
}

static bool launch(const kk_call *call, kk_gpu_kernel *kernel, const kk_launch_grid *grid,
                   int shared, kk_element *arguments) {
  const kk_gpu_engine *engine = kk_cuda_current()->engine->gpu;
  void *stream = call->stream ? call->stream : kk_cuda_stream();
  const unsigned *blocks = grid->blocks, *threads = grid->threads;
  void *addresses[KK_MAX_PARAMETERS];
  for (int i = 0; i < kernel->signature.count; i++)
    addresses[i] = &arguments[i];
  if (!allow_shared(kernel, shared, call->status))
    return false;
  uint64_t region = 0;
  engine->mark(kernel->name, &region);
  const int error =
      kk_cuda.launch(kernel->function, blocks[0], blocks[1], blocks[2], threads[0], threads[1],
                     threads[2], (unsigned)shared, stream, addresses, NULL);
  engine->mark(NULL, &region);
  return kk_cuda_check(error, call->status);
}

bool kk_gpu_kernel_launch(const kk_call *call, kk_gpu_kernel *kernel, const kk_launch_grid *grid,
                          int shared, kk_element *arguments) {
  return KK_ON_DEVICE(call, launch(call, kernel, grid, shared, arguments));
}

bool kk_gpu_kernel_suggest(const kk_call *call, kk_gpu_kernel *kernel, int shared, int most,
                           int *block, int *grid) {
  return KK_ON_DEVICE(call, allow_shared(kernel, shared, call->status) &&
                                kk_cuda_suggest_block(kernel->function, (size_t)shared, most, block,
                                                      grid, call->status));
}
