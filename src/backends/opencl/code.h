// The OpenCL C from lua/kokkos/jit: found in memory, else on disk, else built; and launched.
#ifndef KK_BACKENDS_OPENCL_CODE_H
#define KK_BACKENDS_OPENCL_CODE_H

#include "backends/opencl/session.h"
#include "base/array.h"

typedef struct kk_cl_code kk_cl_code;

// Gives one reference, or NULL and a status. The code is built again after a change of device.
//
// The source defines kk_kernel, and may define kk_finish. It begins with a comment that has the
// kinds of kk_kernel's parameters, and then "fp64" if it needs that. It can use KK_GROUP; and
// KK_NO_FP64, under which `double` stands for float, so that unused code still compiles.
kk_cl_code *kk_cl_find_code(const kk_call *call, const char *source, bool fused);
void kk_cl_release_code(kk_cl_code *code);

// Before a change of device.
void kk_cl_forget_builds(void);

// A pointer among the slots reaches the kernel as a buffer and an offset.
bool kk_cl_run(const kk_call *call, kk_cl_code *code, const kk_element *slots,
               const unsigned groups[3]);
// Its parameters are a pointer and two integers.
bool kk_cl_run_finish(const kk_call *call, kk_cl_code *code, const kk_element *slots,
                      int64_t items);

#endif
