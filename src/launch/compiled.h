// Loads and runs the kernels that lua/kokkos/jit writes, on whichever device.
#ifndef KK_LAUNCH_COMPILED_H
#define KK_LAUNCH_COMPILED_H

#include "device/launch.h"

bool kk_compiled_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code);
// Does nothing if nothing is loaded. Cannot fail.
void kk_compiled_unload(kk_memory memory, kk_code_handles *code);

// On a device, only a reduction waits.
bool kk_compiled_run(const kk_call *call, kk_launch *launch);

// Takes out the failure, if one has shown by now, and makes the box ready for the next.
bool kk_failure_box_take(const kk_call *call, kk_failure_box *box, kk_failure *failure);
void kk_failure_box_close(kk_memory memory, kk_failure_box *box);

#endif
