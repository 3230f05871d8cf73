#include "backends/opencl/api.h"

#include "sys/library.h"

kk_cl_api kk_cl;

bool kk_cl_open_api(kk_status *status) {
#define SYMBOL(name) {"cl" #name, &kk_cl.name},
  static const kk_symbol symbols[] = {KK_CL_FUNCTIONS(SYMBOL){NULL, NULL}};
  static kk_library library;
  return kk_package_require(&library, "libOpenCL.so.1", "ocl-icd-libopencl1", symbols, status);
}

static const char *name_of(cl_int error) {
#define NAME(name)                                                                                 \
  case name:                                                                                       \
    return #name
  switch (error) {
    NAME(CL_DEVICE_NOT_AVAILABLE);
    NAME(CL_COMPILER_NOT_AVAILABLE);
    NAME(CL_OUT_OF_RESOURCES);
    NAME(CL_BUILD_PROGRAM_FAILURE);
    NAME(CL_INVALID_VALUE);
    NAME(CL_INVALID_COMMAND_QUEUE);
    NAME(CL_INVALID_MEM_OBJECT);
    NAME(CL_INVALID_BINARY);
    NAME(CL_INVALID_BUILD_OPTIONS);
    NAME(CL_INVALID_ARG_VALUE);
    NAME(CL_INVALID_ARG_SIZE);
    NAME(CL_INVALID_KERNEL_ARGS);
    NAME(CL_INVALID_WORK_GROUP_SIZE);
    NAME(CL_INVALID_WORK_ITEM_SIZE);
    NAME(CL_INVALID_BUFFER_SIZE);
    NAME(CL_INVALID_GLOBAL_WORK_SIZE);
  default:
    return "see the driver's documentation";
  }
}

bool kk_cl_check(cl_int error, kk_status *status) {
  if (error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY)
    return kk_fail(status, KK_NO_MEMORY, "out of memory, says the OpenCL driver");
  return error == CL_SUCCESS ||
         kk_fail(status, KK_FAILED, "OpenCL error %d (%s)", error, name_of(error));
}

void kk_save_signal_handlers(kk_signal_handlers *saved) {
  for (int number = 1; number < (int)(sizeof saved->of / sizeof *saved->of); number++)
    sigaction(number, NULL, &saved->of[number]);
}

// PoCL keeps SIGFPE, with which it survives a kernel's division by zero.
void kk_restore_signal_handlers(const kk_signal_handlers *saved) {
  for (int number = 1; number < (int)(sizeof saved->of / sizeof *saved->of); number++) {
    struct sigaction now;
    if (number != SIGFPE && sigaction(number, NULL, &now) == 0 &&
        now.sa_handler != saved->of[number].sa_handler)
      sigaction(number, &saved->of[number], NULL);
  }
}
