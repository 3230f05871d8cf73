// The host's memory, as device.h has it. Large blocks are mapped, and small ones are malloc's.
#ifndef KK_BACKENDS_CPU_MEMORY_H
#define KK_BACKENDS_CPU_MEMORY_H

#include "device/pool.h"

size_t kk_cpu_most_kept_bytes(void);
bool kk_cpu_allocate(const kk_call *call, kk_block *block);
bool kk_cpu_deallocate(const kk_call *call, const kk_block *block);

#endif
