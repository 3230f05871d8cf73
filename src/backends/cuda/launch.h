// Kernels from lua/kokkos/jit/render/cuda.lua, as device.h has them.
#ifndef KK_BACKENDS_CUDA_LAUNCH_H
#define KK_BACKENDS_CUDA_LAUNCH_H

#include "device/launch.h"

bool kk_cuda_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code);
bool kk_cuda_unload(const kk_call *call, const kk_code_handles *code);
bool kk_cuda_launch(const kk_call *call, kk_launch *launch);

bool kk_cuda_may_have_failed(const kk_failure_box *box);
bool kk_cuda_take_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure);
bool kk_cuda_close_failure_box(const kk_call *call, kk_failure_box *box);

#endif
