// The CUDA driver's entry points, for the files in this folder. They are declared here, not taken
// from cuda.h, so that the module builds without the toolkit.
#ifndef KK_BACKENDS_CUDA_API_H
#define KK_BACKENDS_CUDA_API_H

#include "device/device.h"
#include "device/launch.h"

// CUDA_KERNEL_NODE_PARAMS, in its first version.
typedef struct {
  void *function;
  kk_launch_grid grid;
  unsigned shared_bytes;
  void **parameters, **extra;
} kk_cuda_kernel_node;

// A launch's `extra`, with the driver's markers for a buffer and for its size.
#define KK_CUDA_PARAMETER_BUFFER(buffer, size)                                                     \
  { (void *)1, buffer, (void *)2, size, NULL }

typedef struct {
  // Present once the driver has been opened.
  int (*init)(unsigned flags);
  int (*version)(int *version);
  int (*error_text)(int error, const char **text);
  int (*device_count)(int *count);
  int (*device)(int *device, int ordinal);
  int (*device_name)(char *name, int size, int device);
  int (*device_attribute)(int *value, int attribute, int device);
  int (*device_memory)(size_t *bytes, int device);
  int (*retain_context)(void **context, int device);
  int (*push_context)(void *context);
  int (*pop_context)(void **context);

  // Present once a context has been retained.
  int (*synchronize)(void);
  int (*spare_memory)(size_t *spare, size_t *total);
  int (*load_module)(void **module, const void *image);
  int (*unload_module)(void *module);
  int (*function)(void **function, void *module, const char *name);
  int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned shared, void *stream, void **parameters, void **extra);
  int (*send)(void *to, const void *from, size_t bytes, void *stream);
  int (*allocate_host)(void **data, size_t bytes, unsigned flags);
  int (*free_host)(void *data);
  int (*export_memory)(kk_share_handle *handle, void *data);
  int (*import_memory)(void **data, kk_share_handle handle, unsigned flags);
  int (*close_memory)(void *data);
  int (*address_range)(void **start, size_t *bytes, void *inside);
  int (*create_stream)(void **stream, unsigned flags);
  int (*destroy_stream)(void *stream);
  int (*synchronize_stream)(void *stream);
  int (*query_stream)(void *stream);
  int (*wait_for_event)(void *stream, void *event, unsigned flags);
  int (*create_event)(void **event, unsigned flags);
  int (*destroy_event)(void *event);
  int (*record_event)(void *event, void *stream);
  int (*synchronize_event)(void *event);
  int (*query_event)(void *event);
  int (*elapsed)(float *milliseconds, void *start, void *end);
  int (*create_graph)(void **graph, unsigned flags);
  int (*destroy_graph)(void *graph);
  int (*add_kernel_node)(void **node, void *graph, void *const *earlier, size_t earlier_count,
                         const kk_cuda_kernel_node *kernel);
  int (*build_graph)(void **executable, void *graph, unsigned long long flags);
  int (*destroy_executable)(void *executable);
  int (*change_kernel_node)(void *executable, void *node, const kk_cuda_kernel_node *kernel);
  int (*launch_graph)(void *executable, void *stream);
} kk_cuda_api;

extern kk_cuda_api kk_cuda;

enum { KK_CUDA_INVALID_VALUE = 1, KK_CUDA_NOT_FOUND = 500, KK_CUDA_NOT_READY = 600 };

// False, with a status, unless `error` is the driver's success.
bool kk_cuda_check(int error, kk_status *status);

#endif
