// What compiled.c leaves to each kind of device. All but the first need the space's lock.
#ifndef KK_CORE_COMPILED_DEVICES_H
#define KK_CORE_COMPILED_DEVICES_H

#include "core/compiled.h"
#include "sys/cuda_driver.h"

static inline int64_t kk_divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static inline int64_t kk_clamp(int64_t value, int64_t least, int64_t most) {
  return value > most ? most : value < least ? least : value;
}

bool kk_run_on_cpu(const kk_call *call, kk_launch *launch);

// For the loops in lua/kokkos/jit/render/device_loops.lua, which stride over whatever it does not
// cover.
kk_cuda_grid kk_grid_for(const kk_launch *launch, int64_t block_threads);
kk_buffer *kk_allocate_partials(const kk_call *call, const kk_launch *launch, int64_t count);

bool kk_queue_on_cuda(const kk_call *call, kk_launch *launch);
bool kk_take_cuda_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure);

bool kk_load_for_opencl(const kk_call *call, const char *source, bool fused, kk_code_handles *code);
bool kk_queue_on_opencl(const kk_call *call, kk_launch *launch);
bool kk_take_opencl_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure);

#endif
