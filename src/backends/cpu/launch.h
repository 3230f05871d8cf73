// Runs a kernel from lua/kokkos/jit/render/cpu.lua, in chunks that the engine shares among threads.
#ifndef KK_BACKENDS_CPU_LAUNCH_H
#define KK_BACKENDS_CPU_LAUNCH_H

#include "device/launch.h"

int kk_cpu_choose_team(const kk_call *call, const kk_nesting *nesting);
bool kk_cpu_launch(const kk_call *call, kk_launch *launch);

#endif
