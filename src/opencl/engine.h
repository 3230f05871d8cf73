// The opencl space's table. It is C, and part of the module: its kernels are built at run time.
// Entries that are NULL raise an error that suggests :to().
#ifndef KK_OPENCL_ENGINE_H
#define KK_OPENCL_ENGINE_H

#include "core/array_engine.h"

extern const kk_engine kk_opencl_engine;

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
