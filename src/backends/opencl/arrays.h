// The opencl space's built-in kernels, as engine.h and array_engine.h have them.
// lua/kokkos/jit/arrays writes each on first use; these files only lay out its arguments.
#ifndef KK_BACKENDS_OPENCL_ARRAYS_H
#define KK_BACKENDS_OPENCL_ARRAYS_H

#include "device/array_engine.h"
#include "device/engine.h"

// elementwise.c
bool kk_cl_fill(const kk_call *call, const kk_array *to, kk_element value);
bool kk_cl_copy(const kk_call *call, const kk_array *to, const kk_array *from);
bool kk_cl_convert(const kk_call *call, const kk_array *to, const kk_array *from, int64_t *misfit);
bool kk_cl_map(const kk_call *call, const kk_map_job *job);

// reduce.c and scan.c
bool kk_cl_reduce(const kk_call *call, const kk_reduce_job *job);
bool kk_cl_scan(const kk_call *call, const kk_array *array, kk_op op, bool exclusive,
                kk_element *total);

#endif
