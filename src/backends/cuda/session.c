#include "backends/cuda/session.h"

#include "backends/cuda/chains.h"
#include "device/buffer.h"
#include "device/plugin.h"
#include "sys/environment.h"
#include "sys/launcher.h"
#include "sys/library.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define UNAVAILABLE "cuda is unavailable: "

static const char plugin[] = "engine_cuda.so";

static int chosen = -1;
static kk_cuda_session current = {.device = -1};
// A failure is remembered, since every constructor asks for the default space.
static kk_status failure;
static bool is_given_up; // for good, whichever GPU is asked for

const kk_cuda_session *kk_cuda_current(void) { return &current; }
int kk_cuda_chosen(void) { return chosen; }

static void give_up(const char *reason) {
  kk_fail(&failure, KK_FAILED, "%s", reason);
  current.engine = NULL;
  is_given_up = true;
}

// KOKKOS_DEVICE_ID, else the GPUs in turn for the ranks on this machine.
static bool find_default(int *device, kk_status *status) {
  const int rank = kk_local_ranks().rank;
  int gpus = 0;
  *device = rank > 0 && kk_cuda_count_gpus(&gpus, status) ? rank % gpus : 0;
  return kk_read_count("KOKKOS_DEVICE_ID", INT_MAX, device, status);
}

// Machine code runs on its own major architecture, from its own minor one upward.
static bool check_architecture(const kk_engine *engine, const kk_gpu *gpu, kk_status *status) {
  char built[128] = "";
  for (const int *architecture = engine->gpu->architectures; *architecture; architecture++) {
    if (*architecture / 10 == gpu->architecture / 10 && *architecture <= gpu->architecture)
      return true;
    size_t length = strlen(built);
    snprintf(built + length, sizeof built - length, "%ssm_%d", length ? ", " : "", *architecture);
  }
  return kk_fail(status, KK_FAILED,
                 "%s is sm_%d, and this build is for %s (run scripts/setup --cuda-arch %d)",
                 gpu->name, gpu->architecture, built, gpu->architecture);
}

// Looks without starting anything, so another GPU may still be chosen afterwards.
static const kk_engine *find_engine(int device, kk_gpu *gpu, kk_status *status) {
  if (!kk_plugin_exists(plugin)) {
    kk_fail(status, KK_FAILED, "this build has no CUDA engine (run scripts/setup --cuda)");
    return NULL;
  }
  const kk_engine *engine =
      kk_cuda_find_gpu(device, gpu, status) ? kk_open_engine(plugin, status) : NULL;
  if (engine && gpu->driver_version / 1000 < engine->gpu->cuda_version / 1000) {
    kk_fail(status, KK_FAILED, "the driver supports CUDA %d, and this build needs CUDA %d",
            gpu->driver_version / 1000, engine->gpu->cuda_version / 1000);
    return NULL;
  }
  return engine && check_architecture(engine, gpu, status) ? engine : NULL;
}

static bool look_at(int device, kk_status *status) {
  kk_status bad_variable;
  const kk_status *why = &failure;
  if (device < 0 && !find_default(&device, &bad_variable)) {
    why = &bad_variable;
  } else {
    if (current.device != device && !is_given_up) {
      current.device = device;
      current.engine = find_engine(device, &current.gpu, &failure);
    }
    if (current.engine)
      return true;
  }
  return kk_fail(status, KK_FAILED, UNAVAILABLE "%s", why->message);
}

bool kk_cuda_is_usable(kk_status *status) { return look_at(chosen, status); }

bool kk_cuda_choose(int device, kk_status *status) {
  if (!look_at(device, status))
    return false;
  chosen = device;
  return true;
}

static bool start_engine(kk_status *status) {
  static const kk_services services = {kk_acquire_scratch, kk_buffer_release,
                                       .launch = kk_cuda_launch_or_hold,
                                       .send_held = kk_cuda_send_held};
  const kk_call call = {.space = KK_CUDA, .status = status};
  kk_settings settings = {.threads = 1, .device = current.device};
  if (!kk_check_kokkos_tools(status) || !kk_cuda_retain_context(current.device, status) ||
      !kk_cuda_push_context(status))
    return false;
  const bool started = current.engine->start(&call, &services, &settings);
  kk_cuda_pop_context();
  return started;
}

const kk_engine *kk_cuda_start(kk_status *status) {
  kk_status why;
  if (!look_at(chosen, status))
    return NULL;
  if (start_engine(&why)) {
    chosen = current.device;
    return current.engine;
  }
  give_up(why.message); // Kokkos cannot be started a second time
  look_at(current.device, status);
  return NULL;
}

void kk_cuda_summarize(kk_space space, bool is_started, char *text, size_t size) {
  (void)space, (void)is_started;
  kk_status status;
  if (look_at(chosen, &status))
    snprintf(text, size, "GPU %d, %s, sm_%d, %s", current.device, current.gpu.name,
             current.gpu.architecture, kk_bytes_phrase((double)current.gpu.memory).text);
  else
    snprintf(text, size, "unavailable: %.1000s", status.message + strlen(UNAVAILABLE));
}

bool kk_cuda_survives_fork(void) {
  if (current.engine)
    give_up("a forked child cannot use the GPU that its parent has opened");
  return false;
}
