// The OpenCL C that we write ourselves: found in memory, else on disk, else built; and launched.
#ifndef KK_OPENCL_CODE_H
#define KK_OPENCL_CODE_H

#include "opencl/session.h"

// It defines kk_kernel, and may define kk_finish. It can use KK_GROUP; and KK_NO_FP64, under which
// `double` stands for float, so that unused code still compiles.
typedef struct {
  const char *head; // copied
  const char *body; // static
  bool fused, needs_fp64;
} kk_cl_source;

typedef struct kk_cl_code kk_cl_code;

// It lasts for good, and is built again after a change of device.
kk_cl_code *kk_cl_find_code(const kk_call *call, kk_cl_source source);
const char *kk_cl_head_of(const kk_cl_code *code);
void kk_cl_unload_code(void);

// `kinds` has a letter for each parameter, and ends at any other character: p for an address, which
// the kernel gets as a buffer and an offset; i for one slot; v for eight, as a long8.
typedef struct {
  const char *kinds;
  const kk_element *slots;
  size_t groups[3]; // 0 stands for 1
  bool finishes;    // runs kk_finish
} kk_cl_launch;

bool kk_cl_run(const kk_call *call, kk_cl_code *code, const kk_cl_launch *launch);

static inline size_t kk_cl_groups_for(int64_t items) {
  return ((size_t)items + kk_cl_current.group - 1) / kk_cl_current.group;
}

// OpenCL C's name for the elements' type.
const char *kk_cl_type_name(kk_dtype dtype);

#endif
