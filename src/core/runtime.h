// The process's one runtime: its settings, and its engines, each started once on first use.
#ifndef KK_CORE_RUNTIME_H
#define KK_CORE_RUNTIME_H

#include "core/engine.h"

enum { KK_UNCHOSEN = -1 };

// Settles the thread count and the GPU, where not KK_UNCHOSEN. Fails, changing nothing, if either
// is settled otherwise already or there is no such GPU.
bool kk_runtime_choose(kk_settings wanted, kk_status *status);

// Whether the space could be started, and if not why. Starts nothing.
bool kk_runtime_usable(kk_space space, kk_status *status);

bool kk_runtime_start(kk_space space, kk_status *status);
// With the device at that index, unless it has been started already.
bool kk_runtime_start_opencl(int index, kk_status *status);

// The GPU that the process uses, or would. Starts nothing.
bool kk_runtime_device(int *device, kk_status *status);

// NULL until the space has been started.
const kk_engine *kk_runtime_engine(kk_space space);

// These hold once the space that they concern has been started.
kk_settings kk_runtime_settings(void);
size_t kk_runtime_capacity(kk_memory memory);
int kk_runtime_architecture(void); // the GPU's

// A line for people: the thread count or the GPU, or why the space is unavailable.
void kk_runtime_summarize(kk_space space, char *text, size_t size);

// Waits for the space's queued work. Starts nothing.
bool kk_runtime_fence(const kk_call *call);

// Calls an entry of the engine for `call->space`, starting it if need be.
#define KK_ENGINE(call, entry, ...)                                                                \
  (kk_engine_enter(call) &&                                                                        \
   kk_engine_leave(call, kk_runtime_engine((call)->space)->entry                                   \
                             ? kk_runtime_engine((call)->space)->entry(call, __VA_ARGS__)          \
                             : kk_require_kokkos(call)))

// Fails on opencl, which has only some of the built-in kernels.
bool kk_require_kokkos(const kk_call *call);

// Evaluates `work`, a bool, with the call's device started, its context current and its lock held.
#define KK_ON_DEVICE(call, work) (kk_engine_enter(call) && kk_engine_leave(call, (work)))

bool kk_engine_enter(const kk_call *call);
bool kk_engine_leave(const kk_call *call, bool result);

#endif
