// The system's OpenCL loader, opened on first use.
#ifndef KK_BACKENDS_OPENCL_API_H
#define KK_BACKENDS_OPENCL_API_H

#include "base/status.h"

// 3.0 for the names of properties; every call is in 1.2.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <signal.h>

// clang-format off
#define KK_CL_FUNCTIONS(X) \
  X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) \
  X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) X(Flush) X(Finish) \
  X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(ReleaseEvent) X(CreateBuffer) \
  X(ReleaseMemObject) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) \
  X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(GetProgramInfo) \
  X(GetProgramBuildInfo) X(ReleaseProgram) X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) \
  X(GetKernelInfo) X(GetKernelArgInfo) X(GetKernelWorkGroupInfo) X(EnqueueNDRangeKernel)
// clang-format on

#define KK_CL_DECLARE(name) __typeof__(cl##name) *name; // NOLINT(bugprone-macro-parentheses)
typedef struct {
  KK_CL_FUNCTIONS(KK_CL_DECLARE)
} kk_cl_api;
extern kk_cl_api kk_cl;

bool kk_cl_open_api(kk_status *status);
bool kk_cl_check(cl_int error, kk_status *status);

// PoCL and its LLVM take over Ctrl-C and other signals. These bracket the calls that may do so.
typedef struct {
  struct sigaction of[32];
} kk_signal_handlers;
void kk_save_signal_handlers(kk_signal_handlers *saved);
void kk_restore_signal_handlers(const kk_signal_handlers *saved);

#endif
