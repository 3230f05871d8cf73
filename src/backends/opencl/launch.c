#include "backends/opencl/launch.h"

#include "backends/opencl/code.h"
#include "backends/opencl/memory.h"

// As it is on the device.
typedef struct {
  kk_failure failure;
  int64_t claim;
} box_contents;

bool kk_cl_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code) {
  code->library = kk_cl_find_code(call, job->source, job->fused);
  return code->library != NULL;
}

bool kk_cl_unload(const kk_call *call, const kk_code_handles *code) {
  (void)call;
  kk_cl_release_code(code->library);
  return true;
}

static bool reset_box(const kk_call *call, const kk_failure_box *box) {
  return kk_cl_transfer(call, box->claim, &(box_contents){{0}, 0}, sizeof(box_contents));
}

static bool open_box(const kk_call *call, kk_failure_box *box) {
  if (box->claim)
    return true;
  if (!kk_cl_allocate(call, sizeof(box_contents), &box->claim))
    return false;
  if (reset_box(call, box))
    return true;
  kk_cl_deallocate(call, box->claim);
  box->claim = NULL;
  return false;
}

static bool join_totals(const kk_call *call, kk_launch *launch, void *totals, int64_t count) {
  enum { JOINED_BY_AN_ITEM = 64 };
  for (int64_t kept = 0; count > 1; count = kept) {
    kept = count > 4 * (int64_t)JOINED_BY_AN_ITEM ? count / JOINED_BY_AN_ITEM : 1;
    const kk_element slots[] = {{.pointer = totals}, {.integer = count}, {.integer = kept}};
    if (!kk_cl_run_finish(call, launch->code.library, slots, kept))
      return false;
  }
  return kk_cl_transfer(call, launch->total, totals,
                        (size_t)launch->total_slots * sizeof(kk_element));
}

bool kk_cl_launch(const kk_call *call, kk_launch *launch) {
  const kk_launch_grid grid = kk_grid_for(launch, (int64_t)kk_cl_current.group);
  const int64_t items =
      (int64_t)kk_cl_current.group * grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
  if (!open_box(call, launch->box))
    return false;
  kk_buffer *partials = launch->total_slots ? kk_allocate_partials(call, launch, items) : NULL,
            *workspace = NULL;
  if ((launch->total_slots && !partials) ||
      !kk_allocate_workspace(call, launch, &grid, &workspace)) {
    kk_buffer_release(partials);
    return false;
  }
  launch->slots[KK_SLOT_CLAIM].pointer = (char *)launch->box->claim + offsetof(box_contents, claim);
  launch->slots[KK_SLOT_FAILURE].pointer = launch->box->claim;
  if (partials)
    launch->slots[KK_SLOT_OUT].pointer = partials->data;
  launch->box->is_unread = true;
  launch->box->waits_before = kk_cl_waits();
  const bool queued = kk_cl_run(call, launch->code.library, launch->slots, grid.blocks) &&
                      (!partials || join_totals(call, launch, partials->data, items));
  kk_buffer_release(partials);
  kk_buffer_release(workspace);
  return queued;
}

bool kk_cl_may_have_failed(const kk_failure_box *box) {
  return box->is_unread && box->waits_before != kk_cl_waits();
}

bool kk_cl_close_failure_box(const kk_call *call, kk_failure_box *box) {
  return kk_cl_deallocate(call, box->claim);
}

bool kk_cl_take_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  box->is_unread = false;
  return kk_cl_transfer(call, failure, box->claim, sizeof *failure) &&
         (!failure->kernel || reset_box(call, box));
}
