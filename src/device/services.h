// What the module lends to an engine.
#ifndef KK_DEVICE_SERVICES_H
#define KK_DEVICE_SERVICES_H

#include "base/call.h"

typedef struct kk_buffer kk_buffer;

typedef struct {
  unsigned blocks[3], threads[3];
} kk_launch_grid;

typedef struct {
  // Scratch memory in the call's space; NULL and a status when there is none.
  kk_buffer *(*acquire)(const kk_call *call, size_t bytes, const char *label, void **data);
  void (*release)(kk_buffer *buffer);
  // For the CPU engine, from backends/cpu/team.h and owner_thread.h.
  bool (*run_on_team)(int64_t count, void (*task)(const void *context, int64_t index),
                      const void *context);
  bool (*run_on_owner)(void (*job)(void *), void *context);
  // For the CUDA engine, from backends/cuda/chains.h.
  bool (*launch)(const kk_call *call, void *function, const kk_launch_grid *grid, void *stream,
                 const void *parameters, size_t bytes);
  bool (*send_held)(kk_status *status);
} kk_services;

#endif
