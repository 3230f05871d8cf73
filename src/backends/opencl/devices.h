// The available devices of every OpenCL platform, listed once.
#ifndef KK_BACKENDS_OPENCL_DEVICES_H
#define KK_BACKENDS_OPENCL_DEVICES_H

#include "backends/opencl/api.h"

typedef struct {
  cl_platform_id platform;
  cl_device_id id;
  char name[256], driver[256];
  cl_device_type type;
  bool fp64, rounds_division;
  size_t memory, largest_buffer, local_memory, parameter_bytes;
  size_t largest_group, largest_extents[3], compute_units;
} kk_cl_device;

// Gives their number; with 0, the status says why.
int kk_cl_list_devices(const kk_cl_device **devices, kk_status *status);

// A property that is a number or a bit field, of any width; 0 if the device lacks it.
cl_ulong kk_cl_number(cl_device_id device, cl_device_info property);

// OpenCL does not work in the child of a process that has used it.
void kk_cl_forget_devices(void);

#endif
