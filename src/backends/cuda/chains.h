// Launches that are held back, so that a chain of them can go as one CUDA graph. That costs the
// host a fifth as much. Only a call with `is_one_of_many` holds any, and they are sent before any
// other work. All of these need the lock that kk_cuda_enter takes.
#ifndef KK_BACKENDS_CUDA_CHAINS_H
#define KK_BACKENDS_CUDA_CHAINS_H

#include "device/launch.h"

enum { KK_MOST_HELD_BYTES = 4096 };

// Launches the function at once or later. Its parameters are copied. Held launches must be sent
// before the stream changes.
bool kk_cuda_launch_or_hold(const kk_call *call, void *function, const kk_launch_grid *grid,
                            void *stream, const void *parameters, size_t bytes);

// Their callers have gone on, so a failure here is the loss of the GPU.
bool kk_cuda_send_held(kk_status *status);

// Before any function is unloaded.
void kk_cuda_forget_chains(void);

#endif
