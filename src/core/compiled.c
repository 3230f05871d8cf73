#include "core/compiled_devices.h"

#include "core/runtime.h"
#include "opencl/session.h"

#include <string.h>

// The ways are also in lua/kokkos/jit/device_loops.lua.
enum { LIGHT_WAYS = 4, REDUCING_BLOCKS = 2048, MOST_ROW_BLOCKS = 65535 };
enum { LIGHT_GRAIN = 1 << 15, HEAVY_TASKS = 1024, HEAVIEST_GRAIN = 1 << 14, MOST_TASKS = 1 << 22 };

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
  return value > most ? most : value < least ? least : value;
}

bool kk_compiled_load(const kk_call *call, kk_compilation job, kk_code_handles *code) {
  if (call->space == KK_OPENCL)
    return KK_ON_DEVICE(call, kk_load_for_opencl(call, job.source, job.fused, code));
  if (call->space != KK_CUDA)
    return kk_compile_for_cpu(&job, code, call->status);
  if (!kk_engine_enter(call))
    return false;
  job.architecture = kk_runtime_architecture();
  job.cuda_version = kk_runtime_engine(KK_CUDA)->cuda_version;
  return kk_engine_leave(call, kk_compile_for_cuda(&job, code, call->status));
}

kk_buffer *kk_allocate_partials(const kk_call *call, const kk_launch *launch, int64_t count) {
  const size_t bytes = (size_t)(count + 1) * (size_t)launch->total_slots * sizeof(kk_element);
  return kk_buffer_allocate(call, bytes, "kk.parallel_reduce.partials", NULL);
}

// The chunks depend on the range alone, so a reduction's bits do not depend on the thread count.
static bool run_on_cpu(const kk_call *call, kk_launch *launch) {
  int claim = 0;
  kk_compiled_job job = {.label = launch->label,
                         .slots = launch->slots,
                         .count = kk_shape_size(&launch->counts),
                         .partial_slots = launch->total_slots,
                         .failed = &claim};
  memcpy(&job.kernel, &launch->code.kernel, sizeof job.kernel);
  job.grain = launch->heavy ? clamp(job.count / HEAVY_TASKS, 1, HEAVIEST_GRAIN) : LIGHT_GRAIN;
  job.grain = clamp(divide_up(job.count, MOST_TASKS), job.grain, INT64_MAX);
  launch->slots[KK_SLOT_CLAIM].pointer = &claim;
  launch->slots[KK_SLOT_FAILURE].pointer = &launch->failure;
  if (!launch->total_slots)
    return KK_ENGINE(call, run_compiled, &job);

  const int64_t tasks = divide_up(job.count, job.grain);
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

kk_cuda_grid kk_grid_for(const kk_launch *launch, int64_t block_threads) {
  const int rank = launch->counts.rank;
  const int64_t *count = launch->counts.extent, columns = count[rank - 1];
  const int64_t ways = launch->heavy ? 1 : LIGHT_WAYS;
  int64_t width = block_threads, wanted[3] = {divide_up(columns, width * ways), 1, 1};
  if (rank > 1) {
    while (width > 1 && width / 2 >= columns)
      width /= 2;
    wanted[0] = divide_up(columns, width);
    wanted[1] = divide_up(count[rank - 2], block_threads / width * ways);
    for (int d = 0; d < rank - 2; d++)
      wanted[2] *= count[d];
  }
  kk_cuda_grid grid = {.threads = {(unsigned)width, (unsigned)(block_threads / width), 1}};
  int64_t budget = launch->total_slots ? REDUCING_BLOCKS : INT32_MAX;
  for (int axis = 0; axis < 3; axis++) {
    grid.blocks[axis] =
        (unsigned)clamp(wanted[axis], 1, axis ? clamp(budget, 1, MOST_ROW_BLOCKS) : budget);
    budget /= grid.blocks[axis];
  }
  return grid;
}

bool kk_compiled_run(const kk_call *call, kk_launch *launch) {
  if (!launch->total_slots && kk_shape_size(&launch->counts) == 0)
    return true;
  if (kk_memory_of(call->space) == KK_HOST_MEMORY)
    return run_on_cpu(call, launch);
  return KK_ON_DEVICE(call, call->space == KK_CUDA ? kk_queue_on_cuda(call, launch)
                                                   : kk_queue_on_opencl(call, launch));
}

bool kk_failure_box_take(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  *failure = (kk_failure){0};
  if (call->space == KK_CUDA)
    return !box->record || !box->record->kernel || kk_take_cuda_failure(call, box, failure);
  return !box->is_unread || box->waits_before == kk_cl_waits() ||
         KK_ON_DEVICE(call, kk_take_opencl_failure(call, box, failure));
}

void kk_failure_box_close(kk_space space, kk_failure_box *box) {
  kk_status ignored;
  const kk_call call = {.space = space, .status = &ignored};
  if (box->claim && kk_engine_enter(&call)) {
    // On cuda, this waits for the kernels that might still write to the record.
    kk_runtime_engine(space)->deallocate(&call, box->claim);
    if (box->record)
      kk_cuda_free_mapped((void *)box->record);
    kk_engine_leave(&call, true);
  }
  *box = (kk_failure_box){0};
}
