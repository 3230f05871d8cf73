#include "backends/opencl/build.h"

#include <stdlib.h>

static char *log_of(cl_program program) {
  size_t size = 0;
  cl_device_id device = kk_cl_current.device->id;
  kk_cl.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (log)
    kk_cl.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return log;
}

static cl_program build(cl_program program, const char *options, char **log, kk_status *status) {
  kk_signal_handlers handlers;
  kk_save_signal_handlers(&handlers);
  const cl_int error =
      kk_cl.BuildProgram(program, 1, &kk_cl_current.device->id, options, NULL, NULL);
  kk_restore_signal_handlers(&handlers);
  if (kk_cl_check(error, status))
    return program;
  if (log && status->code != KK_NO_MEMORY)
    *log = log_of(program);
  kk_cl.ReleaseProgram(program);
  return NULL;
}

cl_program kk_cl_build_source(const char *source, const char *options, char **log,
                              kk_status *status) {
  cl_int error = 0;
  cl_program program =
      kk_cl.CreateProgramWithSource(kk_cl_current.context, 1, &source, NULL, &error);
  return kk_cl_check(error, status) ? build(program, options, log, status) : NULL;
}

cl_program kk_cl_build_binary(kk_bytes binary, const char *options, kk_status *status) {
  cl_int error = 0;
  const unsigned char *bytes = (const unsigned char *)binary.data;
  cl_program program = kk_cl.CreateProgramWithBinary(
      kk_cl_current.context, 1, &kk_cl_current.device->id, &binary.size, &bytes, NULL, &error);
  return kk_cl_check(error, status) ? build(program, options, NULL, status) : NULL;
}

kk_bytes kk_cl_binary_of(cl_program program) {
  kk_bytes binary = {NULL, 0};
  kk_signal_handlers handlers;
  kk_save_signal_handlers(&handlers);
  if (!kk_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.size, &binary.size,
                            NULL) &&
      binary.size > 0)
    binary.data = malloc(binary.size);
  if (binary.data && kk_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.data,
                                          (void *)&binary.data, NULL)) {
    free(binary.data);
    binary.data = NULL;
  }
  kk_restore_signal_handlers(&handlers);
  return binary;
}
