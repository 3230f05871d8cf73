// OpenCL's buffers are handles, not pointers. Each gets a range of addresses that no pointer has,
// so that views, the pool and tests for overlap work on them as on any memory.
#ifndef KK_BACKENDS_OPENCL_MEMORY_H
#define KK_BACKENDS_OPENCL_MEMORY_H

#include "backends/opencl/session.h"

typedef struct {
  cl_mem buffer; // NULL for any other address
  cl_long offset;
} kk_cl_place;

kk_cl_place kk_cl_locate(const void *address);
bool kk_cl_is_address(const void *pointer); // needs no lock

// Nearly as in device.h.
bool kk_cl_allocate(const kk_call *call, size_t bytes, void **data);
bool kk_cl_deallocate(const kk_call *call, void *data);
bool kk_cl_transfer(const kk_call *call, void *to, const void *from, size_t bytes);
bool kk_cl_check_pointer(const kk_call *call, const void *pointer);

// Queues a copy within the device.
bool kk_cl_copy_bytes(const kk_call *call, kk_cl_place to, kk_cl_place from, size_t bytes);

#endif
