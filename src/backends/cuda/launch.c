#include "backends/cuda/launch.h"

#include "backends/cuda/chains.h"
#include "backends/cuda/nvrtc.h"
#include "backends/cuda/session.h"
#include "backends/cuda/stream.h"

#include <stdlib.h>

// Also in lua/kokkos/jit/render/cuda.lua.
enum { BLOCK_THREADS = 256 };

_Static_assert(KK_MAX_SLOTS * sizeof(kk_element) <= KK_MOST_HELD_BYTES, "a launch can be held");

static const kk_gpu_engine *gpu(void) { return kk_cuda_current()->engine->gpu; }

bool kk_cuda_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code) {
  const kk_bytes binary =
      kk_nvrtc_build(job, kk_cuda_current()->gpu.architecture, gpu()->cuda_version, call->status);
  void *module = NULL;
  const bool loaded = binary.data && kk_cuda_load_module(binary.data, &module, call->status);
  if (loaded)
    *code = (kk_code_handles){module, kk_cuda_function(module, "kk_kernel"),
                              kk_cuda_function(module, "kk_finish")};
  free(binary.data);
  return loaded;
}

bool kk_cuda_unload(const kk_call *call, const kk_code_handles *code) {
  kk_cuda_forget_chains();
  return gpu()->fence(call) && kk_cuda_check(kk_cuda.unload_module(code->library), call->status);
}

static bool reset_box(const kk_call *call, kk_failure_box *box) {
  const int unclaimed = 0;
  if (!gpu()->transfer(call, box->claim, &unclaimed, sizeof unclaimed))
    return false;
  box->record->kernel = 0;
  return true;
}

static bool open_box(const kk_call *call, kk_failure_box *box) {
  void *record = NULL;
  if (box->record)
    return true;
  if ((!box->claim && !gpu()->allocate(call, sizeof(int), &box->claim)) ||
      !kk_cuda_allocate_mapped(sizeof(kk_failure), &record, call->status))
    return false;
  box->record = record;
  box->record->kernel = 0;
  return reset_box(call, box);
}

bool kk_cuda_launch(const kk_call *call, kk_launch *launch) {
  if (!open_box(call, launch->box))
    return false;
  const kk_launch_grid grid =
      kk_grid_for(launch, launch->block_threads ? launch->block_threads : BLOCK_THREADS);
  const int64_t blocks = (int64_t)grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
  kk_buffer *partials = launch->total_slots ? kk_allocate_partials(call, launch, blocks) : NULL,
            *workspace = NULL;
  if ((launch->total_slots && !partials) ||
      !kk_allocate_workspace(call, launch, &grid, &workspace)) {
    kk_buffer_release(partials);
    return false;
  }
  launch->slots[KK_SLOT_CLAIM].pointer = launch->box->claim;
  launch->slots[KK_SLOT_FAILURE].pointer = (void *)launch->box->record;
  if (partials)
    launch->slots[KK_SLOT_OUT].pointer = partials->data;

  uint64_t region = 0;
  gpu()->mark(launch->label, &region);
  bool queued =
      kk_cuda_launch_or_hold(call, launch->code.kernel, &grid, kk_cuda_stream(), launch->slots,
                             (size_t)launch->slot_count * sizeof(kk_element));
  gpu()->mark(NULL, &region);
  if (queued && partials) {
    const kk_launch_grid one_block = {{1, 1, 1}, {BLOCK_THREADS, 1, 1}};
    kk_element slots[] = {{.pointer = partials->data}, {.integer = blocks}};
    queued = kk_cuda_queue(launch->code.finish, &one_block, kk_cuda_stream(), slots, sizeof slots,
                           call->status) &&
             gpu()->transfer(call, launch->total, partials->data,
                             (size_t)launch->total_slots * sizeof(kk_element));
  }
  kk_buffer_release(partials);
  kk_buffer_release(workspace);
  return queued;
}

bool kk_cuda_may_have_failed(const kk_failure_box *box) {
  return box->record && box->record->kernel;
}

bool kk_cuda_take_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  const bool waited = gpu()->fence(call);
  *failure = *box->record;
  return waited && reset_box(call, box);
}

// Freeing the claim waits for the kernels that might still write to the record.
bool kk_cuda_close_failure_box(const kk_call *call, kk_failure_box *box) {
  const bool freed = gpu()->deallocate(call, box->claim);
  if (box->record)
    kk_cuda_free_mapped((void *)box->record);
  return freed;
}
