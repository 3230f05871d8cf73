#include "device/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define FAULTED "a kernel has faulted, and " KK_GPU_LOST_TEXT

const kk_device *kk_devices[KK_MEMORY_COUNT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const kk_engine *) engines[KK_MEMORY_COUNT];
static atomic_bool lost[KK_MEMORY_COUNT];
static bool stop_is_registered, stop_is_the_parents;

void kk_lock_devices(void) { pthread_mutex_lock(&lock); }
void kk_unlock_devices(void) { pthread_mutex_unlock(&lock); }

static void after_fork_in_child(void) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    stop_is_the_parents |= engines[memory] && engines[memory]->stop;
    if (!kk_devices[memory]->survives_fork())
      engines[memory] = NULL;
  }
  kk_unlock_devices();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(kk_lock_devices, kk_unlock_devices, after_fork_in_child);
}

static void stop_engines(void) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT && !stop_is_the_parents; memory++)
    if (engines[memory] && engines[memory]->stop)
      engines[memory]->stop();
}

const kk_engine *kk_engine_of(kk_space space) { return engines[kk_memory_of(space)]; }

bool kk_device_is_lost(kk_space space) { return lost[kk_memory_of(space)]; }

static bool is_intact(kk_space space, kk_status *status) {
  return !kk_device_is_lost(space) ||
         kk_fail(status, KK_GPU_LOST, "%s is unavailable: " FAULTED, kk_space_names[space]);
}

bool kk_device_usable(kk_space space, kk_status *status) {
  if (kk_engine_of(space))
    return is_intact(space, status);
  kk_lock_devices();
  const bool usable = kk_device_of(space)->is_usable(status);
  kk_unlock_devices();
  return usable;
}

bool kk_device_start(kk_space space, kk_status *status) {
  if (kk_engine_of(space))
    return is_intact(space, status);
  kk_lock_devices();
  if (!kk_engine_of(space))
    engines[kk_memory_of(space)] = kk_device_of(space)->start(status);
  const kk_engine *engine = kk_engine_of(space);
  if (engine && engine->stop && !stop_is_registered)
    stop_is_registered = atexit(stop_engines) == 0;
  kk_unlock_devices();
  return engine != NULL;
}

void kk_device_summarize(kk_space space, char *text, size_t size) {
  if (kk_device_is_lost(space)) {
    snprintf(text, size, "unavailable: " FAULTED);
    return;
  }
  kk_lock_devices();
  kk_device_of(space)->summarize(space, kk_engine_of(space) != NULL, text, size);
  kk_unlock_devices();
}

bool kk_device_offers(const kk_call *call, bool is_offered) {
  return is_offered ||
         kk_fail(call->status, KK_INVALID,
                 "this does not run on %s: move the views with :to(), such as v:to(\"openmp\")",
                 kk_space_names[call->space]);
}

bool kk_device_enter(const kk_call *call) {
  const kk_device *device = kk_device_of(call->space);
  return kk_device_start(call->space, call->status) && (!device->enter || device->enter(call));
}

bool kk_device_leave(const kk_call *call, bool result) {
  const kk_device *device = kk_device_of(call->space);
  if (!device->leave)
    return result;
  device->leave(call, result);
  // Whichever library met a fault, every later call fails too.
  if (!result && call->status->code == KK_GPU_LOST)
    lost[kk_memory_of(call->space)] = true;
  return result;
}

bool kk_device_fence(const kk_call *call) {
  const kk_device *device = kk_device_of(call->space);
  return !device->fence || !kk_engine_of(call->space) || KK_ON_DEVICE(call, device->fence(call));
}
