#include "core/runtime.h"

#include "core/engine_loader.h"
#include "core/owner_thread.h"
#include "core/pool.h"
#include "opencl/engine.h"
#include "opencl/session.h"
#include "sys/environment.h"
#include "sys/limits.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_CUDA "cuda is unavailable: "
#define NO_OPENCL "opencl is unavailable: "

const char *const kk_space_names[] = {"serial", "openmp", "cuda", "opencl", NULL};

static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;
// Recursive, since an engine's call takes its scratch from the pool, which calls the engine.
static pthread_mutex_t cuda_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t opencl_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static _Atomic(const kk_engine *) engines[KK_MEMORY_COUNT];
static kk_settings settings = {KK_UNCHOSEN, KK_UNCHOSEN};
static size_t capacities[KK_MEMORY_COUNT];
static bool forked;
static atomic_bool gpu_faulted;

// The last look at a GPU. A failure is remembered, since every constructor asks for the default.
static struct {
  int device;
  const kk_engine *engine;
  kk_gpu gpu;
  kk_status failure;
  bool lost; // for good, whichever GPU is asked for
} probe = {.device = KK_UNCHOSEN};

static void lose_cuda(const char *reason) {
  kk_fail(&probe.failure, KK_FAILED, "%s", reason);
  probe.engine = NULL;
  probe.lost = true;
  engines[KK_CUDA_MEMORY] = NULL;
}

static void before_fork(void) {
  pthread_mutex_lock(&runtime_lock);
  kk_pool_lock();
}

static void after_fork_in_parent(void) {
  kk_pool_unlock();
  pthread_mutex_unlock(&runtime_lock);
}

static void after_fork_in_child(void) {
  kk_owner_forget();
  forked = engines[KK_HOST_MEMORY] || engines[KK_CUDA_MEMORY];
  engines[KK_OPENCL_MEMORY] = NULL;
  kk_cl_forget_devices();
  if (probe.engine)
    lose_cuda("a forked child cannot use the GPU that its parent has opened");
  after_fork_in_parent();
}

static void stop_engines(void) {
  for (int memory = 0; memory < KK_MEMORY_COUNT && !forked; memory++)
    if (engines[memory] && engines[memory]->stop)
      engines[memory]->stop();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static bool probe_gpu(int device, kk_status *status) {
  kk_status bad_variable;
  const kk_status *failure = &probe.failure;
  if (device == KK_UNCHOSEN && !kk_default_device(&device, &bad_variable)) {
    failure = &bad_variable;
  } else {
    if (probe.device != device && !probe.lost) {
      probe.device = device;
      probe.engine = kk_probe_cuda_engine(device, &probe.gpu, &probe.failure);
    }
    if (probe.engine)
      return true;
  }
  return kk_fail(status, KK_FAILED, NO_CUDA "%s", failure->message);
}

static bool start_cpu(kk_status *status) {
  kk_settings starting = settings;
  if (starting.threads == KK_UNCHOSEN && !kk_default_threads(&starting.threads, status))
    return false;
  const kk_engine *engine = kk_start_cpu_engine(&starting, status);
  if (!engine)
    return false;
  settings.threads = starting.threads;
  engines[KK_HOST_MEMORY] = engine;
  return true;
}

static bool start_cuda(kk_status *status) {
  if (!probe_gpu(settings.device, status))
    return false;
  kk_settings starting = {.threads = 1, .device = probe.device};
  kk_status failure;
  if (!kk_start_cuda_engine(probe.engine, &starting, &failure)) {
    // Kokkos cannot be started a second time.
    lose_cuda(failure.message);
    return probe_gpu(probe.device, status);
  }
  settings.device = probe.device;
  capacities[KK_CUDA_MEMORY] = probe.gpu.memory;
  engines[KK_CUDA_MEMORY] = probe.engine;
  return true;
}

static bool refuse_opencl(const kk_status *why, kk_status *status) {
  return kk_fail(status, KK_FAILED, NO_OPENCL "%.900s", why->message);
}

bool kk_runtime_start_opencl(int index, kk_status *status) {
  kk_status why;
  pthread_mutex_lock(&runtime_lock);
  const bool started = engines[KK_OPENCL_MEMORY] || kk_cl_start(index, &why);
  if (started)
    engines[KK_OPENCL_MEMORY] = &kk_opencl_engine;
  pthread_mutex_unlock(&runtime_lock);
  return started || refuse_opencl(&why, status);
}

bool kk_require_kokkos(const kk_call *call) {
  return call->space != KK_OPENCL ||
         kk_fail(
             call->status, KK_INVALID,
             "this does not run on opencl: move the views with :to(), such as v:to(\"openmp\")");
}

const kk_engine *kk_runtime_engine(kk_space space) { return engines[kk_memory_of(space)]; }

static bool is_intact(kk_space space, kk_status *status) {
  return space != KK_CUDA || !gpu_faulted ||
         kk_fail(status, KK_GPU_LOST, NO_CUDA "a kernel has faulted, and " KK_GPU_LOST_TEXT);
}

bool kk_runtime_start(kk_space space, kk_status *status) {
  if (kk_runtime_engine(space))
    return is_intact(space, status);
  if (space == KK_OPENCL)
    return kk_runtime_start_opencl(KK_UNCHOSEN, status);
  pthread_mutex_lock(&runtime_lock);
  static bool stop_is_registered;
  bool started =
      kk_runtime_engine(space) || (space == KK_CUDA ? start_cuda(status) : start_cpu(status));
  if (started && !stop_is_registered)
    stop_is_registered = atexit(stop_engines) == 0;
  pthread_mutex_unlock(&runtime_lock);
  return started;
}

bool kk_runtime_usable(kk_space space, kk_status *status) {
  const kk_cl_device *devices = NULL;
  kk_status why;
  if (space == KK_OPENCL)
    return kk_cl_list_devices(&devices, &why) > 0 || refuse_opencl(&why, status);
  if (space != KK_CUDA || kk_runtime_engine(space))
    return is_intact(space, status);
  pthread_mutex_lock(&runtime_lock);
  bool usable = probe_gpu(settings.device, status);
  pthread_mutex_unlock(&runtime_lock);
  return usable;
}

static bool conflicts(int settled, int wanted) {
  return wanted != KK_UNCHOSEN && settled != KK_UNCHOSEN && wanted != settled;
}

static bool choose(kk_settings wanted, kk_status *status) {
  if (conflicts(settings.threads, wanted.threads))
    return kk_fail(status, KK_INVALID,
                   "threads=%d conflicts with the %d that this process already uses",
                   wanted.threads, settings.threads);
  if (conflicts(settings.device, wanted.device))
    return kk_fail(status, KK_INVALID,
                   "device=%d conflicts with GPU %d, which this process already uses",
                   wanted.device, settings.device);
  if (wanted.device != KK_UNCHOSEN) {
    if (!probe_gpu(wanted.device, status))
      return false;
    settings.device = wanted.device;
  }
  if (wanted.threads != KK_UNCHOSEN)
    settings.threads = wanted.threads;
  return true;
}

bool kk_runtime_choose(kk_settings wanted, kk_status *status) {
  pthread_mutex_lock(&runtime_lock);
  bool chosen = choose(wanted, status);
  pthread_mutex_unlock(&runtime_lock);
  return chosen;
}

kk_settings kk_runtime_settings(void) {
  pthread_mutex_lock(&runtime_lock);
  kk_settings current = settings;
  pthread_mutex_unlock(&runtime_lock);
  return current;
}

bool kk_runtime_device(int *device, kk_status *status) {
  if (!kk_runtime_usable(KK_CUDA, status))
    return false;
  pthread_mutex_lock(&runtime_lock);
  *device = probe.device;
  pthread_mutex_unlock(&runtime_lock);
  return true;
}

static void measure_host(void) { capacities[KK_HOST_MEMORY] = kk_memory_limit(); }

size_t kk_runtime_capacity(kk_memory memory) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, measure_host);
  return memory == KK_OPENCL_MEMORY ? kk_cl_current.device->memory : capacities[memory];
}

int kk_runtime_architecture(void) { return probe.gpu.architecture; }

void kk_runtime_summarize(kk_space space, char *text, size_t size) {
  kk_status status;
  if (space == KK_OPENCL) {
    snprintf(text, size, "%s",
             kk_runtime_engine(space) ? kk_cl_current.device->name
                                      : "not looked at until it is used");
    return;
  }
  bool usable =
      space == KK_CUDA ? kk_runtime_usable(space, &status) : kk_runtime_start(space, &status);
  pthread_mutex_lock(&runtime_lock);
  int threads = space == KK_SERIAL ? 1 : settings.threads;
  if (!usable)
    snprintf(text, size, "unavailable: %.1000s",
             status.message + (space == KK_CUDA ? strlen(NO_CUDA) : 0));
  else if (space == KK_CUDA)
    snprintf(text, size, "GPU %d, %s, sm_%d, %s", probe.device, probe.gpu.name,
             probe.gpu.architecture, kk_bytes_phrase((double)probe.gpu.memory).text);
  else
    snprintf(text, size, "%d thread%s", threads, threads == 1 ? "" : "s");
  pthread_mutex_unlock(&runtime_lock);
}

bool kk_engine_enter(const kk_call *call) {
  if (!kk_runtime_start(call->space, call->status))
    return false;
  if (call->space == KK_OPENCL)
    pthread_mutex_lock(&opencl_lock);
  if (call->space != KK_CUDA)
    return true;
  if (!kk_cuda_push_context(call->status))
    return false;
  pthread_mutex_lock(&cuda_lock);
  return true;
}

bool kk_engine_leave(const kk_call *call, bool result) {
  if (call->space == KK_OPENCL)
    pthread_mutex_unlock(&opencl_lock);
  if (call->space == KK_CUDA) {
    // Whichever library met a fault, every later call fails too.
    if (!result && call->status->code == KK_FAILED)
      kk_cuda_explain_failure(call->status);
    if (!result && call->status->code == KK_GPU_LOST)
      gpu_faulted = true;
    pthread_mutex_unlock(&cuda_lock);
    kk_cuda_pop_context();
  }
  return result;
}

bool kk_runtime_fence(const kk_call *call) {
  const kk_engine *engine = kk_runtime_engine(call->space);
  return !engine || (kk_engine_enter(call) && kk_engine_leave(call, engine->fence(call)));
}
