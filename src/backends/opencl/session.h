// The process's one OpenCL device, with its context and queues.
//
// Here and in the rest of this folder, everything but kk_cl_start needs the space's lock: see
// KK_ON_DEVICE.
#ifndef KK_BACKENDS_OPENCL_SESSION_H
#define KK_BACKENDS_OPENCL_SESSION_H

#include "backends/opencl/devices.h"
#include "base/call.h"

typedef struct {
  const kk_cl_device *device;
  int index;
  cl_context context;
  size_t group; // the work-items in a group of our own kernels
  int holders;  // the buffers, programs, kernels and queues that need this context
} kk_cl_session;

extern kk_cl_session kk_cl_current;

// On the device with that index; or, if it is negative, on this rank's GPU, or else the first.
bool kk_cl_start(int index, kk_status *status);

// On another device. Nothing may hold the context.
bool kk_cl_restart(int index, kk_status *status);

typedef struct kk_cl_queue kk_cl_queue;
kk_cl_queue *kk_cl_queue_create(kk_status *status);
void kk_cl_queue_release(kk_cl_queue *queue);

// The queue for the call's next command, after it has been told to wait for the work before: users'
// queues follow the default one, and it follows them all.
cl_command_queue kk_cl_queue_for(const kk_call *call);

bool kk_cl_fence(const kk_call *call);

// How often the host has waited for the device. Needs no lock.
uint64_t kk_cl_waits(void);
void kk_cl_count_wait(void);

// Drivers compile in threads of their own, which must not outlive their libraries' destructors.
void kk_cl_fence_at_exit(void);

#endif
