// Runs a kernel from lua/kokkos/jit/render/cpu.lua, in chunks that the engine shares among threads.
#include "core/compiled_devices.h"

#include "core/runtime.h"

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

// The chunks depend on the range alone, so a reduction's bits do not depend on the thread count.
bool kk_run_on_cpu(const kk_call *call, kk_launch *launch) {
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
  job.grain = launch->heavy ? kk_clamp(job.count / HEAVY_TASKS, 1, HEAVIEST_GRAIN) : LIGHT_GRAIN;
  job.grain = kk_clamp(kk_divide_up(job.count, MOST_TASKS), job.grain, INT64_MAX);
  launch->slots[KK_SLOT_CLAIM].pointer = &claim;
  launch->slots[KK_SLOT_FAILURE].pointer = &launch->failure;
  if (!launch->total_slots)
    return KK_ENGINE(call, run_compiled, &job);

  const int64_t tasks = kk_divide_up(job.count, job.grain);
  kk_buffer *partials = kk_allocate_partials(call, launch, tasks);
  job.partials = partials ? partials->data : NULL;
  const bool ran = partials && KK_ENGINE(call, run_compiled, &job);
  if (ran && !claim) {
    void (*finish)(kk_element *, int64_t) = NULL;
    memcpy(&finish, &launch->code.finish, sizeof finish);
    finish(job.partials, tasks);
    memcpy(launch->total, job.partials, (size_t)launch->total_slots * sizeof(kk_element));
  }
  kk_buffer_release(partials);
  return ran;
}
