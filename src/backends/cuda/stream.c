#include "backends/cuda/stream.h"

#include "backends/cuda/chains.h"
#include "backends/cuda/session.h"
#include "device/device.h"

#include <pthread.h>

// Recursive, since an engine's call takes its scratch from the pool, which calls the engine.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int depth;
static void *current;
static void *handover; // an event

void *kk_cuda_stream(void) { return current; }

static bool move_to(void *stream, kk_status *status) {
  const unsigned without_timing = 2;
  if (stream == current)
    return true;
  if (!kk_cuda_send_held(status) ||
      (!handover && !kk_cuda_check(kk_cuda.create_event(&handover, without_timing), status)) ||
      !kk_cuda_check(kk_cuda.record_event(handover, current), status) ||
      !kk_cuda_check(kk_cuda.wait_for_event(stream, handover, 0), status))
    return false;
  current = stream;
  kk_cuda_current()->engine->gpu->use_stream(stream);
  return true;
}

bool kk_cuda_vacate(void *stream, kk_status *status) {
  return stream != current || move_to(NULL, status);
}

// CUDA orders the streams that scripts make with the default one. So a call that names one of those
// moves our work to the default stream, and then needs no event of its own.
static void *stream_for(const kk_call *call) {
  if (!call->caller || depth > 1)
    return current;
  void *own = call->caller->streams[KK_CUDA_MEMORY];
  return call->stream && call->stream != own ? NULL : own;
}

bool kk_cuda_enter(const kk_call *call) {
  if (!kk_cuda_push_context(call->status))
    return false;
  pthread_mutex_lock(&lock);
  depth++;
  return ((call->is_one_of_many || kk_cuda_send_held(call->status)) &&
          move_to(stream_for(call), call->status)) ||
         kk_device_leave(call, false);
}

void kk_cuda_leave(const kk_call *call, bool succeeded) {
  if (!succeeded && call->status->code == KK_FAILED)
    kk_cuda_explain_failure(call->status);
  depth--;
  pthread_mutex_unlock(&lock);
  kk_cuda_pop_context();
}
