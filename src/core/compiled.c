#include "core/compiled_devices.h"

#include "core/runtime.h"
#include "opencl/session.h"

// The ways are also in lua/kokkos/jit/render/device_loops.lua.
enum { LIGHT_WAYS = 4, REDUCING_BLOCKS = 2048, MOST_ROW_BLOCKS = 65535 };

bool kk_compiled_load(const kk_call *call, kk_compilation job, kk_code_handles *code) {
  if (call->space == KK_OPENCL)
    return KK_ON_DEVICE(call, kk_load_for_opencl(call, job.source, job.fused, code));
  if (call->space != KK_CUDA)
    return kk_compile_for_cpu(call, &job, code);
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

kk_cuda_grid kk_grid_for(const kk_launch *launch, int64_t block_threads) {
  const int rank = launch->counts.rank;
  const int64_t *count = launch->counts.extent, columns = count[rank - 1];
  const int64_t ways = launch->heavy ? 1 : LIGHT_WAYS;
  int64_t width = block_threads, wanted[3] = {kk_divide_up(columns, width * ways), 1, 1};
  if (rank > 1) {
    while (width > 1 && width / 2 >= columns)
      width /= 2;
    wanted[0] = kk_divide_up(columns, width);
    wanted[1] = kk_divide_up(count[rank - 2], block_threads / width * ways);
    for (int d = 0; d < rank - 2; d++)
      wanted[2] *= count[d];
  }
  kk_cuda_grid grid = {.threads = {(unsigned)width, (unsigned)(block_threads / width), 1}};
  int64_t budget = launch->total_slots ? REDUCING_BLOCKS : INT32_MAX;
  for (int axis = 0; axis < 3; axis++) {
    grid.blocks[axis] =
        (unsigned)kk_clamp(wanted[axis], 1, axis ? kk_clamp(budget, 1, MOST_ROW_BLOCKS) : budget);
    budget /= grid.blocks[axis];
  }
  return grid;
}

bool kk_compiled_run(const kk_call *call, kk_launch *launch) {
  if (!launch->total_slots && kk_shape_size(&launch->counts) == 0)
    return true;
  if (kk_memory_of(call->space) == KK_HOST_MEMORY)
    return kk_run_on_cpu(call, launch);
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
