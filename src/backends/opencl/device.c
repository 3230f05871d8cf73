#include "backends/opencl/device.h"

#include "backends/opencl/arrays.h"
#include "backends/opencl/code.h"
#include "backends/opencl/launch.h"
#include "backends/opencl/memory.h"
#include "device/spatial_engine.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local int wanted_index = -1;

static bool refuse(const kk_status *why, kk_status *status) {
  return kk_fail(status, KK_FAILED, "opencl is unavailable: %.900s", why->message);
}

static bool is_usable(kk_status *status) {
  const kk_cl_device *devices = NULL;
  kk_status why;
  return kk_cl_list_devices(&devices, &why) > 0 || refuse(&why, status);
}

static const kk_engine *start(kk_status *status) {
  static const kk_array_engine arrays = {.map = kk_cl_map, .reduce = kk_cl_reduce};
  static const kk_spatial_engine no_spatial_kernels = {0};
  static const kk_engine engine = {.fill = kk_cl_fill,
                                   .copy = kk_cl_copy,
                                   .convert = kk_cl_convert,
                                   .scan = kk_cl_scan,
                                   .arrays = &arrays,
                                   .spatial = &no_spatial_kernels};
  kk_status why;
  return kk_cl_start(wanted_index, &why) || refuse(&why, status) ? &engine : NULL;
}

bool kk_cl_start_on(int index, kk_status *status) {
  wanted_index = index;
  const bool started = kk_device_start(KK_OPENCL, status);
  wanted_index = -1;
  return started;
}

bool kk_cl_switch(int index, kk_status *status) {
  if (index == kk_cl_current.index)
    return true;
  if (kk_cl_current.holders > 0)
    return kk_fail(status, KK_INVALID,
                   "device %d is in use: first close its views, programs, kernels and queues",
                   kk_cl_current.index + 1);
  kk_cl_forget_builds();
  return kk_cl_restart(index, status);
}

static void summarize(kk_space space, bool is_started, char *text, size_t size) {
  (void)space;
  snprintf(text, size, "%s",
           is_started ? kk_cl_current.device->name : "not looked at until it is used");
}

static bool survives_fork(void) {
  kk_cl_forget_devices();
  return false;
}

static bool enter(const kk_call *call) {
  (void)call;
  pthread_mutex_lock(&lock);
  return true;
}

static void leave(const kk_call *call, bool succeeded) {
  (void)call, (void)succeeded;
  pthread_mutex_unlock(&lock);
}

static size_t most_kept_bytes(void) { return kk_cl_current.device->memory / 4; }

// Whole words, since an atomic operation on a narrower element works on the word around it.
static bool allocate(const kk_call *call, kk_block *block) {
  return kk_cl_allocate(call, (block->capacity + 3) / 4 * 4, &block->data);
}

static bool deallocate(const kk_call *call, const kk_block *block) {
  return kk_cl_deallocate(call, block->data);
}

static const kk_optional_part parts[] = {{"OpenCL", "the opencl space", is_usable},
                                         {NULL, NULL, NULL}};

static size_t capacity(void) { return kk_cl_current.device->largest_buffer; }

static const kk_device_model *model(void) {
  static const kk_device_model cpu = {.launch_seconds = 2e-5,
                                      .byte_seconds = 1e-10,
                                      .costly_weight = 16,
                                      .team = 1,
                                      .threads = 1 << 14};
  static const kk_device_model gpu = {.launch_seconds = 5e-6,
                                      .byte_seconds = 1e-12,
                                      .costly_weight = 8,
                                      .team = 32,
                                      .threads = 1 << 19};
  const kk_cl_device *device = kk_cl_current.device;
  return !device || !device->fp64 ? NULL : device->type & CL_DEVICE_TYPE_CPU ? &cpu : &gpu;
}

const kk_device kk_opencl_device = {
    .parts = parts,
    .target = "opencl",
    .is_costly_to_find = true, // it loads every vendor's driver
    .is_usable = is_usable,
    .start = start,
    .summarize = summarize,
    .survives_fork = survives_fork,
    .enter = enter,
    .leave = leave,
    .fence = kk_cl_fence,
    .most_kept_bytes = most_kept_bytes,
    .capacity = capacity,
    .allocate = allocate,
    .deallocate = deallocate,
    .transfer = kk_cl_transfer,
    .check_pointer = kk_cl_check_pointer,
    .recognizes = kk_cl_is_address,
    .load = kk_cl_load,
    .unload = kk_cl_unload,
    .model = model,
    .launch = kk_cl_launch,
    .may_have_failed = kk_cl_may_have_failed,
    .take_failure = kk_cl_take_failure,
    .close_failure_box = kk_cl_close_failure_box,
};
