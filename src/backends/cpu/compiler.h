// Builds kernels with the system's C compiler, through the cache on disk, and loads them.
#ifndef KK_BACKENDS_CPU_COMPILER_H
#define KK_BACKENDS_CPU_COMPILER_H

#include "device/launch.h"

bool kk_c_compiler_present(kk_status *status);

// With KK_CC, else cc, which is stopped if the call is cancelled.
bool kk_cpu_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code);
bool kk_cpu_unload(const kk_call *call, const kk_code_handles *code);

#endif
