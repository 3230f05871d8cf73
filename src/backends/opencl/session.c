#include "backends/opencl/session.h"

#include "device/device.h"
#include "sys/launcher.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { PREFERRED_GROUP = 256 };

struct kk_cl_queue {
  cl_command_queue handle;
  uint64_t followed; // the default queue's commands that this has been told to wait for
  bool is_ahead;     // has commands that the default queue has not been told to wait for
  kk_cl_queue *next;
};

kk_cl_session kk_cl_current;

static cl_command_queue default_queue;
static uint64_t default_commands;
static kk_cl_queue *users_queues;
static _Atomic uint64_t waits;

static int default_index(const kk_cl_device *devices, int count) {
  int gpus = 0;
  for (int i = 0; i < count; i++)
    gpus += (devices[i].type & CL_DEVICE_TYPE_GPU) != 0;
  for (int i = 0, before = gpus ? kk_local_ranks().rank % gpus : 0; i < count; i++)
    if ((devices[i].type & CL_DEVICE_TYPE_GPU) && before-- == 0)
      return i;
  return 0;
}

bool kk_cl_start(int index, kk_status *status) {
  const kk_cl_device *devices = NULL;
  const int count = kk_cl_list_devices(&devices, status);
  if (count == 0)
    return false;
  index = index < 0 ? default_index(devices, count) : index;
  const kk_cl_device *device = &devices[index];
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              (cl_context_properties)device->platform, 0};
  cl_int error = 0;
  kk_signal_handlers handlers;
  kk_save_signal_handlers(&handlers);
  cl_context context = kk_cl.CreateContext(properties, 1, &device->id, NULL, NULL, &error);
  cl_command_queue queue =
      context ? kk_cl.CreateCommandQueue(context, device->id, 0, &error) : NULL;
  kk_restore_signal_handlers(&handlers);
  if (context && !queue)
    kk_cl.ReleaseContext(context);
  if (!kk_cl_check(error, status))
    return false;
  size_t group = PREFERRED_GROUP;
  while (group > 1 && (group > device->largest_group || group > device->largest_extents[0]))
    group /= 2;
  kk_cl_current = (kk_cl_session){device, index, context, group, 0};
  default_queue = queue;
  return true;
}

bool kk_cl_restart(int index, kk_status *status) {
  cl_context old_context = kk_cl_current.context;
  cl_command_queue old_queue = default_queue;
  kk_cl.Finish(old_queue);
  if (!kk_cl_start(index, status))
    return false;
  kk_cl.ReleaseCommandQueue(old_queue);
  kk_cl.ReleaseContext(old_context);
  return true;
}

kk_cl_queue *kk_cl_queue_create(kk_status *status) {
  cl_int error = CL_OUT_OF_HOST_MEMORY;
  kk_cl_queue *queue = calloc(1, sizeof *queue);
  if (queue)
    queue->handle =
        kk_cl.CreateCommandQueue(kk_cl_current.context, kk_cl_current.device->id, 0, &error);
  if (!kk_cl_check(error, status) || !queue) {
    free(queue);
    return NULL;
  }
  queue->next = users_queues;
  kk_cl_current.holders++;
  return users_queues = queue;
}

// Waits, so that the pool need not care for the work of queues that are gone.
void kk_cl_queue_release(kk_cl_queue *queue) {
  kk_cl_queue **link = &users_queues;
  while (*link != queue)
    link = &(*link)->next;
  *link = queue->next;
  kk_cl.Finish(queue->handle);
  kk_cl.ReleaseCommandQueue(queue->handle);
  kk_cl_current.holders--;
  free(queue);
}

static void follow(cl_command_queue leader, cl_command_queue follower) {
  cl_event marker = NULL;
  if (kk_cl.EnqueueMarkerWithWaitList(leader, 0, NULL, &marker) || kk_cl.Flush(leader) ||
      kk_cl.EnqueueBarrierWithWaitList(follower, 1, &marker, NULL))
    kk_cl.Finish(leader);
  if (marker)
    kk_cl.ReleaseEvent(marker);
}

cl_command_queue kk_cl_queue_for(const kk_call *call) {
  kk_cl_queue *own = call->stream;
  if (own) {
    if (own->followed != default_commands)
      follow(default_queue, own->handle);
    own->followed = default_commands;
    own->is_ahead = true;
    return own->handle;
  }
  for (kk_cl_queue *queue = users_queues; queue; queue = queue->next) {
    if (queue->is_ahead)
      follow(queue->handle, default_queue);
    queue->is_ahead = false;
  }
  default_commands++;
  return default_queue;
}

bool kk_cl_fence(const kk_call *call) {
  const cl_int error = kk_cl.Finish(kk_cl_queue_for(call));
  kk_cl_count_wait();
  return kk_cl_check(error, call->status);
}

uint64_t kk_cl_waits(void) { return waits; }
void kk_cl_count_wait(void) { waits++; }

static void fence_quietly(void) {
  kk_status ignored;
  kk_device_fence(&(kk_call){.space = KK_OPENCL, .status = &ignored});
}

// Exit handlers run in reverse, and LLVM makes statics at its first compilation. So that is
// awaited.
void kk_cl_fence_at_exit(void) {
  static bool is_registered;
  if (is_registered)
    return;
  fence_quietly();
  is_registered = atexit(fence_quietly) == 0;
}
