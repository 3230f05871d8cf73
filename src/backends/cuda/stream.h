// Where our work on the GPU is queued, and the lock around queueing it.
//
// It is on one stream at a time: the default one, unless the calling Lua state has named another. A
// stream that takes over first waits for the one before, on the GPU. So all our work is in one
// order, on which the pool, the engine's flags and the libraries' workspaces rely.
#ifndef KK_BACKENDS_CUDA_STREAM_H
#define KK_BACKENDS_CUDA_STREAM_H

#include "base/call.h"

// As in device.h.
bool kk_cuda_enter(const kk_call *call);
void kk_cuda_leave(const kk_call *call, bool succeeded);

// The rest may be called only between those two.

void *kk_cuda_stream(void);

// Moves our work off a stream that may be about to be destroyed, if it is there.
bool kk_cuda_vacate(void *stream, kk_status *status);

#endif
