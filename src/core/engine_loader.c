#include "core/engine_loader.h"

#include "core/buffer.h"
#include "core/owner_thread.h"
#include "sys/environment.h"
#include "sys/library.h"
#include "sys/limits.h"

#include <stdio.h>
#include <string.h>

static const char cpu_plugin[] = "engine_cpu.so";
static const char cuda_plugin[] = "engine_cuda.so";

static kk_buffer *acquire_scratch(const kk_call *call, size_t bytes, const char *label,
                                  void **data) {
  kk_buffer *buffer = kk_buffer_allocate(call, bytes, label, NULL);
  *data = buffer ? buffer->data : NULL;
  return buffer;
}

static const kk_services services = {acquire_scratch, kk_buffer_release, kk_owner_run};

static const kk_engine *open_engine(const char *file, kk_status *status) {
  kk_engine_getter getter = NULL;
  const kk_symbol symbols[] = {{KK_ENGINE_SYMBOL, &getter}, {NULL, NULL}};
  if (!kk_plugin_open(file, symbols, status))
    return NULL;
  const kk_engine *engine = getter(KK_ENGINE_VERSION);
  if (!engine)
    kk_fail(status, KK_FAILED, "%s belongs to another version of lua-kokkos", file);
  return engine;
}

typedef struct {
  kk_settings *settings;
  kk_status *status;
  const kk_engine *engine;
} cpu_start;

// Even the loading happens on the owner: under OMP_PROC_BIND, libgomp pins the thread that loads
// it.
static void start_on_owner(void *context) {
  cpu_start *start = context;
  const kk_call call = {.space = KK_OPENMP, .status = start->status};
  const kk_engine *engine = open_engine(cpu_plugin, start->status);
  if (!engine)
    return;
  if (!kk_can_start_threads(start->settings->threads - 1))
    kk_fail(start->status, KK_FAILED, "the system will not start %d threads (see ulimit -u and -v)",
            start->settings->threads);
  else if (engine->start(&call, &services, start->settings))
    start->engine = engine;
}

const kk_engine *kk_start_cpu_engine(kk_settings *settings, kk_status *status) {
  cpu_start start = {settings, status, NULL};
  if (kk_check_kokkos_tools(status) && kk_owner_start(status))
    kk_owner_run(start_on_owner, &start);
  return start.engine;
}

// Machine code runs on its own major architecture, from its own minor one upward.
static bool check_architecture(const kk_engine *engine, const kk_gpu *gpu, kk_status *status) {
  char built[128] = "";
  for (const int *architecture = engine->architectures; *architecture; architecture++) {
    if (*architecture / 10 == gpu->architecture / 10 && *architecture <= gpu->architecture)
      return true;
    size_t length = strlen(built);
    snprintf(built + length, sizeof built - length, "%ssm_%d", length ? ", " : "", *architecture);
  }
  return kk_fail(status, KK_FAILED,
                 "%s is sm_%d, and this build is for %s (run scripts/setup --cuda-arch %d)",
                 gpu->name, gpu->architecture, built, gpu->architecture);
}

const kk_engine *kk_probe_cuda_engine(int device, kk_gpu *gpu, kk_status *status) {
  if (!kk_plugin_exists(cuda_plugin)) {
    kk_fail(status, KK_FAILED, "this build has no CUDA engine (run scripts/setup --cuda)");
    return NULL;
  }
  const kk_engine *engine =
      kk_cuda_find_gpu(device, gpu, status) ? open_engine(cuda_plugin, status) : NULL;
  if (engine && gpu->driver_version / 1000 < engine->cuda_version / 1000) {
    kk_fail(status, KK_FAILED, "the driver supports CUDA %d, and this build needs CUDA %d",
            gpu->driver_version / 1000, engine->cuda_version / 1000);
    return NULL;
  }
  return engine && check_architecture(engine, gpu, status) ? engine : NULL;
}

bool kk_start_cuda_engine(const kk_engine *engine, kk_settings *settings, kk_status *status) {
  const kk_call call = {.space = KK_CUDA, .status = status};
  if (!kk_check_kokkos_tools(status) || !kk_cuda_retain_context(settings->device, status) ||
      !kk_cuda_push_context(status))
    return false;
  bool started = engine->start(&call, &services, settings);
  kk_cuda_pop_context();
  return started;
}
