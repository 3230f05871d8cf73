// Kernels written in Lua, on opencl. Their source begins with a comment that has the kinds of their
// parameters, and then "fp64" if they need it.
#include "core/compiled_devices.h"

#include "opencl/code.h"
#include "opencl/memory.h"

#include <string.h>

// As it is on the device.
typedef struct {
  kk_failure failure;
  int64_t claim;
} box_contents;

bool kk_load_for_opencl(const kk_call *call, const char *source, bool fused,
                        kk_code_handles *code) {
  const char *kinds = source + strlen("// ");
  size_t bytes = 0;
  for (; *kinds == 'p' || *kinds == 'i'; kinds++)
    bytes += (*kinds == 'p' ? 2 : 1) * sizeof(kk_element);
  if (bytes > kk_cl_current.device->parameter_bytes)
    return kk_fail(call->status, KK_INVALID,
                   "the kernel captures too much: its parameters take %zu bytes, and this device's "
                   "limit is %zu",
                   bytes, kk_cl_current.device->parameter_bytes);
  code->kernel = kk_cl_find_code(call, (kk_cl_source){source, "", fused, *kinds == ' '});
  return code->kernel != NULL;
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
    if (!kk_cl_run(call, launch->code.kernel,
                   &(kk_cl_launch){"pii", slots, {kk_cl_groups_for(kept)}, true}))
      return false;
  }
  return kk_cl_transfer(call, launch->total, totals,
                        (size_t)launch->total_slots * sizeof(kk_element));
}

bool kk_queue_on_opencl(const kk_call *call, kk_launch *launch) {
  kk_cl_code *code = launch->code.kernel;
  const kk_cuda_grid grid = kk_grid_for(launch, (int64_t)kk_cl_current.group);
  const int64_t items =
      (int64_t)kk_cl_current.group * grid.blocks[0] * grid.blocks[1] * grid.blocks[2];
  if (!open_box(call, launch->box))
    return false;
  kk_buffer *partials = launch->total_slots ? kk_allocate_partials(call, launch, items) : NULL;
  if (launch->total_slots && !partials)
    return false;
  launch->slots[KK_SLOT_CLAIM].pointer = (char *)launch->box->claim + offsetof(box_contents, claim);
  launch->slots[KK_SLOT_FAILURE].pointer = launch->box->claim;
  if (partials)
    launch->slots[KK_SLOT_OUT].pointer = partials->data;
  launch->box->is_unread = true;
  launch->box->waits_before = kk_cl_waits();
  bool queued = kk_cl_run(call, code,
                          &(kk_cl_launch){kk_cl_head_of(code) + strlen("// "),
                                          launch->slots,
                                          {grid.blocks[0], grid.blocks[1], grid.blocks[2]},
                                          false});
  queued = queued && (!partials || join_totals(call, launch, partials->data, items));
  kk_buffer_release(partials);
  return queued;
}

bool kk_take_opencl_failure(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  box->is_unread = false;
  return kk_cl_transfer(call, failure, box->claim, sizeof *failure) &&
         (!failure->kernel || reset_box(call, box));
}
