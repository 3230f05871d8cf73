// Several array operations as one pass over a range. src/fusion makes these jobs, the CPU engine
// interprets them, and lua/kokkos/jit/arrays/fused.lua compiles them.
#ifndef KK_DEVICE_FUSED_H
#define KK_DEVICE_FUSED_H

#include "base/array.h"
#include "base/operator.h"

enum {
  KK_FUSED_RANK = 6,
  KK_MOST_STEPS = 250,
  KK_MOST_ARRAYS = 48,
  KK_MOST_CONSTANTS = 96,
  KK_LONGEST_STAGED_LANE = 8192,
};

typedef enum {
  KK_STEP_LOAD,     // an element of `array`
  KK_STEP_CONSTANT, // the constant whose number is `code`
  KK_STEP_CONVERT,  // in[0], in another dtype
  KK_STEP_APPLY,    // the operator `code`, on values of one dtype
  KK_STEP_REDUCE,   // joins a lane's in[0] by the operator `code`, into `array`
  KK_STEP_STORE,    // in[0], into `array`; these come last
} kk_step_kind;

// A step's value goes by the step's number. A bool is 0 or 1.
typedef struct {
  uint8_t kind, dtype, code, array, in[3];
  uint8_t stage; // how many reductions in a row its value waits for
} kk_step;

// Two arrays of a job share an element only if neither is written.
typedef struct {
  void *data;
  int64_t stride[KK_FUSED_RANK];
} kk_fused_array;

// The reduced dimensions are `first_reduced` to before `beyond_reduced`, and at most one other
// follows them. A reduction's array is dense, with an element for each lane. If a step has a stage
// above 0, just the last dimension is reduced, and it is no longer than KK_LONGEST_STAGED_LANE.
typedef struct kk_fused_job {
  int rank; // at least 1
  int64_t extent[KK_FUSED_RANK];
  int first_reduced, beyond_reduced;
  int step_count, array_count, constant_count;
  kk_step steps[KK_MOST_STEPS];
  kk_fused_array arrays[KK_MOST_ARRAYS];
  kk_element constants[KK_MOST_CONSTANTS];
} kk_fused_job;

static inline int64_t kk_fused_size(const kk_fused_job *job, int first, int beyond) {
  int64_t size = 1;
  for (int d = first; d < beyond; d++)
    size *= job->extent[d];
  return size;
}

// What a choice between storing, computing again and compiling needs to know of a device. The times
// are rough, and never measured, so that each run of a script makes the same choices.
typedef struct {
  double launch_seconds, byte_seconds;
  int costly_weight; // of an operator with KK_COSTLY, in additions
  int team;          // how many neighbouring threads should read neighbouring memory
  bool can_exchange; // the threads of a team can read each other's values
  int vector_bytes;  // that a thread can load at once, if it is told that they are aligned; or 0
  int64_t threads;   // that keep it busy
} kk_device_model;

#endif
