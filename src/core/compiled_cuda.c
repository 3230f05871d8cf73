// Kernels written in Lua, on cuda.
#include "core/compiled_devices.h"

#include "core/runtime.h"

// Also in lua/kokkos/jit/render/cuda.lua.
enum { BLOCK_THREADS = 256 };

static bool reset_box(const kk_call *call, kk_failure_box *box) {
  const int unclaimed = 0;
  if (!KK_ENGINE(call, transfer, box->claim, &unclaimed, sizeof unclaimed))
    return false;
  box->record->kernel = 0;
  return true;
}

static bool open_box(const kk_call *call, kk_failure_box *box) {
  void *record = NULL;
  if (box->record)
    return true;
  if ((!box->claim && !KK_ENGINE(call, allocate, sizeof(int), &box->claim)) ||
      !kk_cuda_allocate_mapped(sizeof(kk_failure), &record, call->status))
    return false;
  box->record = record;
  box->record->kernel = 0;
  return reset_box(call, box);
}

bool kk_queue_on_cuda(const kk_call *call, kk_launch *launch) {
  if (!open_box(call, launch->box))
    return false;
  const kk_engine *engine = kk_runtime_engine(KK_CUDA);
  const kk_cuda_grid grid = kk_grid_for(launch, BLOCK_THREADS);
  const int64_t blocks = (int64_t)grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
  kk_buffer *partials = launch->total_slots ? kk_allocate_partials(call, launch, blocks) : NULL;
  if (launch->total_slots && !partials)
    return false;
  launch->slots[KK_SLOT_CLAIM].pointer = launch->box->claim;
  launch->slots[KK_SLOT_FAILURE].pointer = (void *)launch->box->record;
  if (partials)
    launch->slots[KK_SLOT_OUT].pointer = partials->data;

  uint64_t region = 0;
  engine->mark(launch->label, &region);
  bool queued = kk_cuda_launch(launch->code.kernel, &grid, engine->stream(), launch->slots,
                               (size_t)launch->slot_count * sizeof(kk_element), call->status);
  engine->mark(NULL, &region);
  if (queued && partials) {
    const kk_cuda_grid one_block = {{1, 1, 1}, {BLOCK_THREADS, 1, 1}};
    kk_element slots[] = {{.pointer = partials->data}, {.integer = blocks}};
    queued = kk_cuda_launch(launch->code.finish, &one_block, engine->stream(), slots, sizeof slots,
                            call->status) &&
             engine->transfer(call, launch->total, partials->data,
                              (size_t)launch->total_slots * sizeof(kk_element));
  }
  kk_buffer_release(partials);
  return queued;
}

bool kk_take_cuda_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  const bool waited = kk_runtime_fence(call);
  *failure = *box->record;
  return waited && reset_box(call, box);
}
