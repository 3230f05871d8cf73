// Makes programs for the current device. Each gives NULL and a status when it fails.
#ifndef KK_BACKENDS_OPENCL_BUILD_H
#define KK_BACKENDS_OPENCL_BUILD_H

#include "backends/opencl/session.h"
#include "sys/bytes.h"

// When the source or the options are at fault, `log` has what the compiler said, for the caller to
// free.
cl_program kk_cl_build_source(const char *source, const char *options, char **log,
                              kk_status *status);
cl_program kk_cl_build_binary(kk_bytes binary, const char *options, kk_status *status);

// The driver's own binary. `data` is NULL if it has none.
kk_bytes kk_cl_binary_of(cl_program program);

#endif
