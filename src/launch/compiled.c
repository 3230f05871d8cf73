#include "launch/compiled.h"

#include "device/device.h"

bool kk_compiled_load(const kk_call *call, const kk_compilation *job, kk_code_handles *code) {
  return KK_DEVICE(call, load, job, code);
}

// This and closing a box fail only when the device is lost, or is a parent process's.
void kk_compiled_unload(kk_memory memory, kk_code_handles *code) {
  kk_status ignored;
  const kk_call call = {.space = kk_space_of(memory), .status = &ignored};
  if (code->library)
    (void)KK_DEVICE(&call, unload, code);
  *code = (kk_code_handles){0};
}

bool kk_compiled_run(const kk_call *call, kk_launch *launch) {
  return (!launch->total_slots && kk_shape_size(&launch->counts) == 0) ||
         KK_DEVICE(call, launch, launch);
}

bool kk_failure_box_take(const kk_call *call, kk_failure_box *box, kk_failure *failure) {
  *failure = (kk_failure){0};
  return !box->claim || !kk_device_of(call->space)->may_have_failed(box) ||
         KK_DEVICE(call, take_failure, box, failure);
}

void kk_failure_box_close(kk_memory memory, kk_failure_box *box) {
  kk_status ignored;
  const kk_call call = {.space = kk_space_of(memory), .status = &ignored};
  if (box->claim)
    (void)KK_DEVICE(&call, close_failure_box, box);
  *box = (kk_failure_box){0};
}
