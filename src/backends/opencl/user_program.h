// A user's OpenCL program, and its saved form.
#ifndef KK_BACKENDS_OPENCL_USER_PROGRAM_H
#define KK_BACKENDS_OPENCL_USER_PROGRAM_H

#include "backends/opencl/build.h"

// These give NULL and a status when they fail. `log` is as in kk_cl_build_source.
cl_program kk_cl_program_build(const char *source, const char *options, char **log,
                               kk_status *status);
cl_program kk_cl_program_load(kk_bytes saved, kk_status *status);

// The driver's binary, behind a header that docs/opencl.md describes.
kk_bytes kk_cl_program_save(cl_program program, kk_status *status);

void kk_cl_program_release(cl_program program);

#endif
