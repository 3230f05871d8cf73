// The driver's cuLibrary API. Everything here needs the GPU's context to be current.
#ifndef KK_BACKENDS_CUDA_LIBRARY_API_H
#define KK_BACKENDS_CUDA_LIBRARY_API_H

#include "backends/cuda/driver.h"

enum { KK_MAX_LINK_OPTIONS = 16, KK_LINK_LOG_BYTES = 900 };

// The driver's CUjit_option values, each with its setting.
typedef struct {
  int count;
  int names[KK_MAX_LINK_OPTIONS];
  void *values[KK_MAX_LINK_OPTIONS];
  char log[KK_LINK_LOG_BYTES];
} kk_link_options;

// `link`, and a preserved image, must outlast the library.
bool kk_cuda_load_library(const void *image, bool preserved, kk_link_options *link, void **library,
                          kk_status *status);
// Waits for the GPU first.
bool kk_cuda_unload_library(void *library, kk_status *status);

// Also makes the driver compile and load the code, which it otherwise puts off.
bool kk_cuda_library_module(void *library, const kk_link_options *link, void **module,
                            kk_status *status);

// A C++ kernel is found by its plain name too, if no other has it.
bool kk_cuda_find_kernel(void *library, const char *name, void **function, kk_status *status);
bool kk_cuda_find_variable(void *library, const char *name, bool managed, void **data,
                           size_t *bytes, kk_status *status);
// NULL if the driver knows none.
void *kk_cuda_find_unified_function(void *library, const char *name);

// 0 past the last parameter.
size_t kk_cuda_parameter_size(void *function, int index);

typedef struct {
  int most_threads, static_shared;
} kk_function_limits;

bool kk_cuda_function_limits(void *function, kk_function_limits *limits, kk_status *status);
bool kk_cuda_allow_shared(void *function, int bytes, kk_status *status);
bool kk_cuda_suggest_block(void *function, size_t shared, int most, int *block, int *grid,
                           kk_status *status);

#endif
