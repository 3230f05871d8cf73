// One piece of work on its way down from Lua: where it runs, and how it reports back.
#ifndef KK_BASE_CALL_H
#define KK_BASE_CALL_H

#include "base/space.h"
#include "base/status.h"

#include <stdint.h>

// Called, from any thread, while a long call runs. Either may be NULL.
typedef struct {
  bool (*cancelled)(const void *context); // once true it stays true for that call
  void (*report)(const void *context, double fraction);
  const void *context;
  double before, after; // the fractions of the whole that precede and follow this part of it
} kk_watcher;

typedef struct kk_caller kk_caller; // in device/device.h

typedef struct {
  kk_space space;
  kk_status *status;
  kk_watcher watcher;
  void *stream;      // that a user named for this one fill, copy, launch or fence; else NULL
  kk_caller *caller; // NULL in work that no script asked for, such as freeing memory
  // More work follows at once, so a device may hold launches back until a call without this.
  bool is_one_of_many;
} kk_call;

static inline kk_call kk_call_on(const kk_call *call, kk_space space) {
  kk_call there = *call;
  there.space = space;
  return there;
}

static inline bool kk_cancelled(const kk_call *call) {
  return call->watcher.cancelled && call->watcher.cancelled(call->watcher.context);
}

static inline void kk_report(const kk_call *call, int64_t done, int64_t total) {
  const kk_watcher *watcher = &call->watcher;
  const double share = 1 - watcher->before - watcher->after;
  if (watcher->report && total > 0)
    watcher->report(watcher->context, watcher->before + share * (double)done / (double)total);
}

// The call for `count` items, from `first` on, of the `total` that this call has.
static inline kk_call kk_call_for_part(const kk_call *call, int64_t first, int64_t count,
                                       int64_t total) {
  kk_call part = *call;
  const double each =
      (1 - call->watcher.before - call->watcher.after) / (double)(total > 0 ? total : 1);
  part.watcher.before += each * (double)first;
  part.watcher.after += each * (double)(total - first - count);
  return part;
}

// Fails once the call has been cancelled.
static inline bool kk_proceed(const kk_call *call) {
  return !kk_cancelled(call) || kk_fail(call->status, KK_INTERRUPTED, "interrupted");
}

#endif
