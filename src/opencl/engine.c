#include "opencl/engine.h"

#include "opencl/memory.h"

static const kk_array_engine arrays = {.map = kk_cl_map, .reduce = kk_cl_reduce};

const kk_engine kk_opencl_engine = {.fence = kk_cl_fence,
                                    .allocate = kk_cl_allocate,
                                    .deallocate = kk_cl_deallocate,
                                    .transfer = kk_cl_transfer,
                                    .check_pointer = kk_cl_check_pointer,
                                    .fill = kk_cl_fill,
                                    .copy = kk_cl_copy,
                                    .convert = kk_cl_convert,
                                    .scan = kk_cl_scan,
                                    .arrays = &arrays};
