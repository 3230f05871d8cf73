#include "backends/cpu/launch.h"

#include "backends/cpu/owner_thread.h"
#include "backends/cpu/session.h"
#include "device/device.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

enum { LIGHT_GRAIN = 1 << 15, HEAVY_TASKS = 1024, HEAVIEST_GRAIN = 1 << 14, MOST_TASKS = 1 << 22 };
enum { MS_IN_A_PIECE = 20, TOO_FEW_TO_TIME = 256 };

typedef struct {
  const kk_call *call;
  void (*kernel)(const kk_element *slots, int64_t begin, int64_t end, kk_element *partial,
                 int resumes);
  const kk_element *slots;
  const int *failed;
  atomic_llong piece; // iterations
} heavy_job;

static int64_t coarse_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A chunk of heavy iterations can take minutes, so it looks for Ctrl-C between pieces, whose length
// follows the time that they take. A reduction resumes from its total, and so keeps its bits.
static void run_in_pieces(const kk_element *handle, int64_t begin, int64_t end,
                          kk_element *partial) {
  heavy_job *job = handle->pointer;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track of the union
  if (end - begin <= job->piece && end - begin <= TOO_FEW_TO_TIME) {
    job->kernel(job->slots, begin, end, partial, false);
    return;
  }
  for (int64_t next = begin; next < end;) {
    const int64_t piece = job->piece, count = kk_clamp(end - next, 1, piece);
    const int64_t started = coarse_milliseconds();
    job->kernel(job->slots, next, next + count, partial, next > begin);
    next += count;
    if (coarse_milliseconds() - started > MS_IN_A_PIECE)
      job->piece = kk_divide_up(count, 2);
    else if (next < end)
      job->piece = 2 * piece;
    if (next < end && (__atomic_load_n(job->failed, __ATOMIC_RELAXED) || kk_cancelled(job->call)))
      return;
  }
}

// The workspace of a kernel whose nested calls are shared: see lua/kokkos/jit/render/cpu.lua.
typedef struct sharing {
  int (*share)(struct sharing *self, int64_t tasks, void (*task)(const void *, int64_t),
               const void *context);
  const kk_call *call;
  const char *label;
  bool has_stopped;
} sharing;

static int share(sharing *self, int64_t tasks, void (*task)(const void *, int64_t),
                 const void *context) {
  self->has_stopped = !KK_ENGINE(self->call, run_tasks, self->label, tasks, task, context);
  return !self->has_stopped;
}

int kk_cpu_choose_team(const kk_call *call, const kk_nesting *nesting) {
  const int threads = call->space == KK_OPENMP ? kk_cpu_threads : 1;
  // Two iterations are likely to be long, and only shared calls look for Ctrl-C within one.
  const bool leaves_threads_idle = nesting->outer <= 2 || 2 * nesting->outer <= threads;
  return nesting->calls > 0 && threads > 1 && leaves_threads_idle ? 2 : 1;
}

// The outer iterations stay outside the team, which cannot be entered twice.
static bool run_job(const kk_call *call, kk_launch *launch, const kk_compiled_job *job) {
  if (launch->team <= 1)
    return KK_ENGINE(call, run_compiled, job);
  kk_call quiet = *call;
  quiet.watcher.report = NULL;
  sharing workspace = {share, &quiet, launch->label, false};
  launch->slots[launch->slot_count - 1].pointer = &workspace;
  for (int64_t i = 0;
       i < job->count && !*job->failed && !workspace.has_stopped && !kk_cancelled(call); i++)
    job->kernel(job->slots, i, i + 1,
                job->partials ? job->partials + i * job->partial_slots : NULL);
  launch->slots[launch->slot_count - 1].pointer = NULL;
  return !workspace.has_stopped && kk_proceed(call);
}

// A reduction's chunks depend on the range alone, so its bits do not depend on the thread count.
static int64_t grain_of(const kk_launch *launch, int64_t count) {
  enum { COPIES_FOR_A_THREAD = 16, MOST_FOR_A_COPY = 1 << 19 };
  if (launch->heavy)
    return kk_clamp(count / HEAVY_TASKS, 1, HEAVIEST_GRAIN);
  // Each chunk ends by adding its copies to memory that the other threads have just written.
  if (launch->has_copies && !launch->total_slots)
    return kk_clamp(count / COPIES_FOR_A_THREAD / kk_cpu_threads, LIGHT_GRAIN, MOST_FOR_A_COPY);
  return launch->grain ? launch->grain : LIGHT_GRAIN;
}

static bool run_launch(const kk_call *call, kk_launch *launch) {
  int claim = 0;
  kk_compiled_job job = {.label = launch->label,
                         .slots = launch->slots,
                         .count = kk_shape_size(&launch->counts),
                         .partial_slots = launch->total_slots,
                         .failed = &claim};
  heavy_job heavy = {.call = call, .slots = launch->slots, .failed = &claim, .piece = 1};
  const kk_element handle = {.pointer = &heavy};
  if (launch->heavy) {
    memcpy(&heavy.kernel, &launch->code.kernel, sizeof heavy.kernel);
    job.kernel = run_in_pieces;
    job.slots = &handle;
  } else {
    memcpy(&job.kernel, &launch->code.kernel, sizeof job.kernel);
  }
  job.grain = kk_clamp(kk_divide_up(job.count, MOST_TASKS), grain_of(launch, job.count), INT64_MAX);
  launch->slots[KK_SLOT_CLAIM].pointer = &claim;
  launch->slots[KK_SLOT_FAILURE].pointer = &launch->failure;
  if (!launch->total_slots)
    return run_job(call, launch, &job);

  const int64_t tasks = kk_divide_up(job.count, job.grain);
  kk_buffer *partials = kk_allocate_partials(call, launch, tasks);
  job.partials = partials ? partials->data : NULL;
  const bool ran = partials && run_job(call, launch, &job);
  if (ran && !claim) {
    void (*finish)(kk_element *, int64_t) = NULL;
    memcpy(&finish, &launch->code.finish, sizeof finish);
    finish(job.partials, tasks);
    memcpy(launch->total, job.partials, (size_t)launch->total_slots * sizeof(kk_element));
  }
  kk_buffer_release(partials);
  return ran;
}

typedef struct {
  const kk_call *call;
  kk_launch *launch;
  bool has_run;
} errand;

static void run_errand(void *context) {
  errand *given = context;
  given->has_run = run_launch(given->call, given->launch);
}

bool kk_cpu_launch(const kk_call *call, kk_launch *launch) {
  const bool has_arrays_on_stack = launch->team > 0 || launch->has_copies;
  if (!has_arrays_on_stack)
    return run_launch(call, launch);
  errand given = {call, launch, false};
  return kk_run_on_ample_stack(run_errand, &given, call->status) && given.has_run;
}
