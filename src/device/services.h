// What the module lends to an engine.
#ifndef KK_DEVICE_SERVICES_H
#define KK_DEVICE_SERVICES_H

#include "base/call.h"

typedef struct kk_buffer kk_buffer;

typedef struct {
  // Scratch memory in the call's space; NULL and a status when there is none.
  kk_buffer *(*acquire)(const kk_call *call, size_t bytes, const char *label, void **data);
  void (*release)(kk_buffer *buffer);
  // Runs a job on the thread that owns OpenMP. False, with the job not run, in a forked child.
  bool (*run_on_owner)(void (*job)(void *), void *context);
} kk_services;

#endif
