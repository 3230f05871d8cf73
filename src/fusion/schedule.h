// How a compiled group's range is shared among threads, and the arguments that its kernel takes.
// lua/kokkos/jit/arrays/fused.lua writes the kernel to match.
#ifndef KK_FUSION_SCHEDULE_H
#define KK_FUSION_SCHEDULE_H

#include "device/launch.h"
#include "fusion/group.h"

typedef enum {
  KK_OVER_RANGE,   // an iteration for each element; or for each vector, if rows are whole ones
  KK_OVER_VECTORS, // an iteration for each vector of a dense list, and for what is left
  KK_OVER_LANES,   // a team of threads for each part of each lane
} kk_loop_form;

// Of a stride. Only the last kind is an argument.
typedef enum { KK_STRIDE_ZERO, KK_STRIDE_ONE, KK_STRIDE_ANY } kk_stride_kind;

// All that a kernel's code depends on, but for its steps. It has no padding, so it serves as a key.
typedef struct {
  uint8_t form, rank, first_reduced, beyond_reduced;
  uint16_t team;        // threads; more than the model's are a block
  uint8_t vector;       // elements
  bool exchanges;       // a team joins its own totals
  bool leaves_partials; // which the engine's reduction then joins
  bool is_heavy;        // a thread takes just one iteration
  uint8_t step_count, array_count, unused[4];
  struct {
    uint8_t dtype, twin; // the first array that has the same strides
    uint8_t strides[KK_FUSED_RANK];
  } arrays[KK_MOST_ARRAYS];
} kk_kernel_shape;

typedef struct {
  kk_kernel_shape shape;
  int64_t lanes, row_parts, column_parts, row_run, column_run;
} kk_schedule;

// Whether an array runs along the range's last dimension but one, as a transpose does.
bool kk_reads_crosswise(const kk_fused_job *job);

void kk_schedule_group(const kk_group *group, kk_schedule *schedule);

// The group's arrays have been located.
bool kk_launch_group(const kk_call *call, const kk_group *group, const kk_schedule *schedule,
                     const kk_code_handles *code, kk_failure_box *box);

#endif
