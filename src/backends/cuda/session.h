// Which GPU the process uses, and its engine. All but the last need the devices' lock.
#ifndef KK_BACKENDS_CUDA_SESSION_H
#define KK_BACKENDS_CUDA_SESSION_H

#include "backends/cuda/driver.h"
#include "device/engine.h"

// Negative until it has been chosen, or the engine has started.
int kk_cuda_chosen(void);
// Fails, changing nothing, if there is no such GPU.
bool kk_cuda_choose(int device, kk_status *status);

// As in device.h.
bool kk_cuda_is_usable(kk_status *status);
const kk_engine *kk_cuda_start(kk_status *status);
void kk_cuda_summarize(kk_space space, bool is_started, char *text, size_t size);
bool kk_cuda_survives_fork(void);

typedef struct {
  int device;
  kk_gpu gpu;
  const kk_engine *engine;
} kk_cuda_session;

// What the last look at a GPU found. It changes no more once the space has been started.
const kk_cuda_session *kk_cuda_current(void);

#endif
