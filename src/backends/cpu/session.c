#include "backends/cpu/session.h"

#include "backends/cpu/owner_thread.h"
#include "backends/cpu/team.h"
#include "device/buffer.h"
#include "device/plugin.h"
#include "sys/environment.h"
#include "sys/limits.h"

_Atomic int kk_cpu_threads;

static kk_status failure;

typedef struct {
  kk_settings settings;
  const kk_engine *engine;
} starting;

// Even the loading happens on the owner: under OMP_PROC_BIND, libgomp pins the thread that loads
// it.
static void start_on_owner(void *context) {
  static const kk_services services = {kk_acquire_scratch, kk_buffer_release,
                                       .run_on_team = kk_team_run, .run_on_owner = kk_owner_run};
  starting *start = context;
  const kk_call call = {.space = KK_OPENMP, .status = &failure};
  const kk_engine *engine = kk_open_engine("engine_cpu.so", &failure);
  if (!engine)
    return;
  if (!kk_can_start_threads(start->settings.threads - 1))
    kk_fail(&failure, KK_FAILED, "the system will not start %d threads (see ulimit -u and -v)",
            start->settings.threads);
  else if (engine->start(&call, &services, &start->settings))
    start->engine = engine;
}

static void lend_threads(void *engine) { ((const kk_engine *)engine)->lend_threads(kk_team_help); }

const kk_engine *kk_cpu_start(kk_status *status) {
  starting start = {.settings = {.threads = kk_cpu_threads, .device = -1}};
  if ((start.settings.threads || kk_default_threads(&start.settings.threads, &failure)) &&
      kk_check_kokkos_tools(&failure) && kk_owner_start(&failure))
    kk_owner_run(start_on_owner, &start);
  if (!start.engine) {
    *status = failure;
    return NULL;
  }
  kk_cpu_threads = start.settings.threads;
  if (start.settings.lends_threads) {
    kk_team_start(start.settings.threads);
    kk_owner_give_away(lend_threads, (void *)start.engine);
  }
  return start.engine;
}

const char *kk_cpu_problem(void) { return failure.message; }
