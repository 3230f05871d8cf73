#include "backends/opencl/devices.h"

#include <pthread.h>

enum { MOST_PLATFORMS = 64, MOST_DEVICES = 128 };

static kk_cl_device found[MOST_DEVICES];
static int found_count;
static kk_status why_none;

cl_ulong kk_cl_number(cl_device_id device, cl_device_info property) {
  cl_ulong value = 0;
  return kk_cl.GetDeviceInfo(device, property, sizeof value, &value, NULL) ? 0 : value;
}

static void describe(cl_platform_id platform, cl_device_id id, kk_cl_device *device) {
  *device = (kk_cl_device){.platform = platform,
                           .id = id,
                           .type = kk_cl_number(id, CL_DEVICE_TYPE),
                           .fp64 = kk_cl_number(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
                           .rounds_division = kk_cl_number(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                                              CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
                           .memory = kk_cl_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                           .largest_buffer = kk_cl_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                           .local_memory = kk_cl_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
                           .parameter_bytes = kk_cl_number(id, CL_DEVICE_MAX_PARAMETER_SIZE),
                           .largest_group = kk_cl_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                           .compute_units = kk_cl_number(id, CL_DEVICE_MAX_COMPUTE_UNITS)};
  kk_cl.GetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->name - 1, device->name, NULL);
  kk_cl.GetDeviceInfo(id, CL_DRIVER_VERSION, sizeof device->driver - 1, device->driver, NULL);
  size_t extents[16] = {1, 1, 1};
  kk_cl.GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents, NULL);
  for (int axis = 0; axis < 3; axis++)
    device->largest_extents[axis] = extents[axis];
}

static void add_devices(cl_platform_id platform) {
  cl_device_id ids[MOST_DEVICES];
  cl_uint count = 0;
  if (kk_cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count))
    return;
  for (cl_uint i = 0; i < count && i < MOST_DEVICES && found_count < MOST_DEVICES; i++)
    if (kk_cl_number(ids[i], CL_DEVICE_AVAILABLE))
      describe(platform, ids[i], &found[found_count++]);
}

static void look_for_devices(void) {
  kk_signal_handlers handlers;
  kk_save_signal_handlers(&handlers);
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  if (kk_cl_open_api(&why_none)) {
    if (kk_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &count))
      count = 0;
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
      add_devices(platforms[i]);
    kk_fail(&why_none, KK_FAILED,
            "there is no OpenCL %s: install your device's driver, or pocl-opencl-icd for the CPU",
            count ? "device" : "platform");
  }
  kk_restore_signal_handlers(&handlers);
}

int kk_cl_list_devices(const kk_cl_device **devices, kk_status *status) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, look_for_devices);
  *devices = found;
  if (found_count == 0)
    *status = why_none;
  return found_count;
}

void kk_cl_forget_devices(void) {
  if (found_count > 0)
    kk_fail(&why_none, KK_FAILED,
            "a forked child cannot use the OpenCL that its parent has opened");
  found_count = 0;
}
