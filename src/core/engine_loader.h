// Finds an engine's plug-in, checks that it can run here, and starts it.
#ifndef KK_CORE_ENGINE_LOADER_H
#define KK_CORE_ENGINE_LOADER_H

#include "core/engine.h"
#include "sys/cuda_driver.h"

// Each gives NULL and a status on failure. Call them under the runtime's lock.
const kk_engine *kk_start_cpu_engine(kk_settings *settings, kk_status *status);

// Looks without starting anything, so another GPU may still be chosen afterwards.
const kk_engine *kk_probe_cuda_engine(int device, kk_gpu *gpu, kk_status *status);
bool kk_start_cuda_engine(const kk_engine *engine, kk_settings *settings, kk_status *status);

#endif
