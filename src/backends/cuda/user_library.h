// Users' own CUDA code: libraries, which their kernels and views keep loaded.
#ifndef KK_BACKENDS_CUDA_USER_LIBRARY_H
#define KK_BACKENDS_CUDA_USER_LIBRARY_H

#include "backends/cuda/library_api.h"

typedef struct {
  atomic_size_t references;
  void *handle, *module;
  bool borrowed;
  char *preserved; // the image, if the driver was told to rely on it
  kk_link_options link;
} kk_gpu_library;

typedef struct {
  const char *source;
  const char **options; // with room for KK_ADDED_OPTIONS more
  int option_count;
  const char *const *functions; // whose addresses are wanted; C identifiers
  int function_count;
  char **log; // as for kk_nvrtc_compile
} kk_gpu_source;

enum { KK_ADDED_OPTIONS = 5 };

// Each gives one reference, or NULL and a status. A zero byte follows `image`.
kk_gpu_library *kk_gpu_library_load(const kk_call *call, const char *image, size_t size,
                                    const kk_link_options *link, bool preserve);
kk_gpu_library *kk_gpu_library_compile(const kk_call *call, const kk_gpu_source *source,
                                       const kk_link_options *link);
kk_gpu_library *kk_gpu_library_borrow(const kk_call *call, void *handle);

void kk_gpu_library_release(kk_gpu_library *library);

// The variable's memory, which keeps the library loaded.
kk_buffer *kk_gpu_library_variable(const kk_call *call, kk_gpu_library *library, const char *name,
                                   bool managed);

bool kk_gpu_library_function(const kk_call *call, const kk_gpu_library *library, const char *name,
                             void **address);

#endif
