// A kernel of a user's OpenCL program, with its declared signature.
#ifndef KK_BACKENDS_OPENCL_USER_KERNEL_H
#define KK_BACKENDS_OPENCL_USER_KERNEL_H

#include "backends/opencl/session.h"
#include "device/signature.h"

typedef struct {
  cl_kernel handle;
  const kk_cl_device *device;
  kk_signature signature;
  size_t largest_group, group_multiple, required_group[3]; // the last is 0 when any will do
  cl_ulong local_bytes;
  char name[];
} kk_cl_kernel;

// NULL and a status if there is none, or if the signature disagrees with the driver.
kk_cl_kernel *kk_cl_kernel_find(cl_program program, const char *name, const char *signature,
                                kk_status *status);
void kk_cl_kernel_release(kk_cl_kernel *kernel);

// A dense view's memory.
typedef struct {
  void *data;
  size_t bytes;
} kk_cl_span;

typedef struct {
  int rank;
  size_t global[3], group[3]; // a group of 0 is the driver's to choose
  kk_element values[KK_MAX_PARAMETERS];
  kk_cl_span views[KK_MAX_PARAMETERS]; // empty for other arguments
} kk_cl_arguments;

bool kk_cl_kernel_launch(const kk_call *call, const kk_cl_kernel *kernel,
                         const kk_cl_arguments *with);

// A good size of group, up to `most`, and the fewest groups that fill the device.
void kk_cl_kernel_suggest(const kk_cl_kernel *kernel, size_t most, size_t *group, size_t *groups);

#endif
