#include "fusion/schedule.h"

#include "fusion/alone.h"
#include "launch/compiled.h"

#include <string.h>

enum {
  LEAST_FOR_A_THREAD = 16, // elements of a lane, before it is cut into parts
  LARGEST_TEAM = 1024,
  VECTORS_FOR_A_STAGE = 8, // that a thread of a large team takes at least
  MOST_LIGHT_STEPS = 48,   // that are worth repeating, so that a thread has several loads in flight
  LEAST_BATCHED = 1 << 17, // elements, below which a GPU has threads to spare
  STEPS_IN_A_TASK = 1 << 17 // for the CPU
};

// The elements in a vector, if every array runs along the last dimension or stays, from a multiple
// of that; else 1.
static int vector_for(const kk_group *group, int least) {
  const kk_fused_job *job = &group->job;
  const int last = job->rank - 1;
  int widest = 1;
  for (int i = 0; i < job->array_count; i++)
    if (job->arrays[i].stride[last] != 0 && kk_dtype_size(group->arrays[i].dtype) > widest)
      widest = kk_dtype_size(group->arrays[i].dtype);
  const int vector = (int)kk_clamp(group->model->vector_bytes / widest, least, INT32_MAX);
  bool is_aligned = group->model->vector_bytes > 0 && job->step_count * vector <= KK_MOST_STEPS;
  for (int i = 0; i < job->array_count; i++) {
    const int64_t *stride = job->arrays[i].stride;
    if (stride[last] == 0)
      continue;
    is_aligned &= stride[last] == 1 && group->arrays[i].offset % vector == 0;
    for (int d = 0; d < last; d++)
      is_aligned &= stride[d] % vector == 0;
  }
  return is_aligned ? vector : 1;
}

bool kk_reads_crosswise(const kk_fused_job *job) {
  const int last = job->rank - 1;
  for (int i = 0; last > 0 && !job->beyond_reduced && i < job->array_count; i++)
    if (job->arrays[i].stride[last - 1] == 1 && job->arrays[i].stride[last] > 1)
      return true;
  return false;
}

static void schedule_lanes(const kk_group *group, kk_schedule *schedule) {
  const kk_fused_job *job = &group->job;
  kk_kernel_shape *shape = &schedule->shape;
  const int64_t columns = job->extent[job->beyond_reduced - 1];
  const int64_t rows = kk_fused_size(job, job->first_reduced, job->beyond_reduced - 1);
  const bool is_along = job->beyond_reduced == job->rank;
  schedule->lanes = kk_fused_size(job, 0, job->rank) / (rows * columns);
  const int vector = is_along ? vector_for(group, 1) : 1;
  shape->vector = (uint8_t)(columns % vector == 0 ? vector : 1);
  while (is_along && shape->team < group->model->team && 8 * shape->team * shape->vector <= columns)
    shape->team *= 2;
  bool is_staged = false;
  for (int i = 0; i < job->step_count; i++)
    is_staged |= job->steps[i].stage > 0;
  // Each stage reads the lane again, so few enough lanes must be under way for the cache to hold
  // them.
  while (is_along && is_staged && group->model->can_exchange && shape->team < LARGEST_TEAM &&
         2 * VECTORS_FOR_A_STAGE * (int64_t)shape->team * shape->vector <= columns)
    shape->team *= 2;
  const int64_t wanted = group->model->threads / (schedule->lanes * shape->team);
  const int64_t most = rows * columns / (shape->team * LEAST_FOR_A_THREAD);
  const int64_t parts = is_staged ? 1 : kk_clamp(wanted, 1, most > 1 ? most : 1);
  schedule->row_run = kk_divide_up(rows, parts);
  schedule->row_parts = kk_divide_up(rows, schedule->row_run);
  const int64_t stripe = shape->team * shape->vector;
  schedule->column_run =
      stripe * kk_divide_up(columns, stripe * kk_clamp(parts / rows, 1, INT64_MAX));
  schedule->column_parts = kk_divide_up(columns, schedule->column_run);
  shape->form = KK_OVER_LANES;
  shape->exchanges = shape->team > 1 && group->model->can_exchange;
  shape->leaves_partials =
      schedule->row_parts * schedule->column_parts > 1 || (shape->team > 1 && !shape->exchanges);
}

void kk_schedule_group(const kk_group *group, kk_schedule *schedule) {
  const kk_fused_job *job = &group->job;
  kk_kernel_shape *shape = &schedule->shape;
  memset(shape, 0, offsetof(kk_kernel_shape, arrays));
  shape->rank = (uint8_t)job->rank;
  shape->first_reduced = (uint8_t)job->first_reduced;
  shape->beyond_reduced = (uint8_t)job->beyond_reduced;
  shape->step_count = (uint8_t)job->step_count;
  shape->array_count = (uint8_t)job->array_count;
  shape->vector = shape->team = 1;
  const bool is_large = group->roots[0].node->size >= LEAST_BATCHED;
  if (group->reduced) {
    schedule_lanes(group, schedule);
  } else if (job->rank == 1 && is_large) {
    shape->vector = (uint8_t)vector_for(group, 4);
    shape->form = shape->vector > 1 ? KK_OVER_VECTORS : KK_OVER_RANGE;
  } else if (is_large) {
    const int vector = vector_for(group, 1);
    shape->vector = (uint8_t)(job->extent[job->rank - 1] % vector == 0 ? vector : 1);
  }
  shape->is_heavy =
      shape->form != KK_OVER_RANGE ||
      (group->model->threads && (job->step_count * shape->vector > MOST_LIGHT_STEPS || !is_large));
  for (int i = 0; i < job->array_count; i++) {
    const int64_t *stride = job->arrays[i].stride;
    int twin = 0;
    while (memcmp(job->arrays[twin].stride, stride, sizeof job->arrays->stride) != 0)
      twin++;
    shape->arrays[i].dtype = (uint8_t)group->arrays[i].dtype;
    shape->arrays[i].twin = (uint8_t)twin;
    for (int d = 0; d < KK_FUSED_RANK; d++)
      shape->arrays[i].strides[d] = stride[d] == 0   ? KK_STRIDE_ZERO
                                    : stride[d] == 1 ? KK_STRIDE_ONE
                                                     : KK_STRIDE_ANY;
  }
}

static int64_t partials_in_a_lane(const kk_schedule *schedule) {
  const kk_kernel_shape *shape = &schedule->shape;
  return schedule->row_parts * schedule->column_parts * (shape->exchanges ? 1 : shape->team);
}

static kk_shape iterations(const kk_group *group, const kk_schedule *schedule) {
  const kk_fused_job *job = &group->job;
  kk_shape counts = {1, {kk_divide_up(job->extent[0], schedule->shape.vector)}};
  if (schedule->shape.form == KK_OVER_RANGE) {
    counts.rank = job->rank;
    memcpy(counts.extent, job->extent, sizeof job->extent);
    counts.extent[job->rank - 1] /= schedule->shape.vector;
  } else if (schedule->shape.form == KK_OVER_LANES) {
    // Whole warps, since all of a warp's threads take part in an exchange.
    const int64_t teams = schedule->lanes * schedule->row_parts * schedule->column_parts;
    counts.extent[0] =
        group->model->team * kk_divide_up(teams * schedule->shape.team, group->model->team);
  }
  return counts;
}

// `addresses` stand in for the arrays' own. Gives the number of slots.
static int pack_slots(const kk_fused_job *job, const kk_schedule *schedule, const kk_shape *counts,
                      void *const *addresses, kk_element *slots) {
  const kk_kernel_shape *shape = &schedule->shape;
  kk_element *next = slots + KK_SLOT_RANGE;
  memset(slots, 0, KK_SLOT_RANGE * sizeof *slots);
  for (int d = 0; d < counts->rank; d++) {
    next++->integer = 0;
    next++->integer = counts->extent[d];
  }
  for (int i = 0; i < job->array_count; i++) {
    const int64_t *stride = job->arrays[i].stride;
    next++->pointer = addresses[i];
    for (int d = 0; d < job->rank && shape->arrays[i].twin == i; d++)
      if (shape->arrays[i].strides[d] == KK_STRIDE_ANY)
        next++->integer = stride[d];
  }
  for (int i = 0; i < job->constant_count; i++)
    *next++ = job->constants[i];
  for (int d = 0; d < job->rank && shape->form != KK_OVER_RANGE; d++)
    next++->integer = job->extent[d];
  if (shape->form == KK_OVER_LANES) {
    next++->integer = schedule->row_parts;
    next++->integer = schedule->column_parts;
    next++->integer = schedule->row_run;
    next++->integer = schedule->column_run / shape->vector;
  }
  return (int)(next - slots);
}

static bool join_partials(const kk_call *call, const kk_fused_job *job, const kk_schedule *schedule,
                          const kk_step *step, const void *partials) {
  const int64_t lanes = schedule->lanes, length = partials_in_a_lane(schedule);
  const kk_dtype working = job->steps[step->in[0]].dtype;
  const kk_lanes along = {partials, working, lanes, length, 1, length, 1, 0};
  const kk_lanes across = {partials, working, 1, length, lanes, 0, lanes, 1};
  const kk_reduce_job join = {.in = job->beyond_reduced == job->rank ? along : across,
                              .reducer = kk_reducer_for(step->code, working, working),
                              .result = job->arrays[step->array].data,
                              .result_dtype = step->dtype};
  return KK_ENGINE(call, arrays->reduce, &join);
}

bool kk_launch_group(const kk_call *call, const kk_group *group, const kk_schedule *schedule,
                     const kk_code_handles *code, kk_failure_box *box) {
  const kk_fused_job *job = &group->job;
  const bool leaves_partials = schedule->shape.leaves_partials;
  void *addresses[KK_MOST_ARRAYS];
  for (int i = 0; i < job->array_count; i++)
    addresses[i] = job->arrays[i].data;
  kk_buffer *partials[KK_MOST_ROOTS];
  int count = 0;
  bool ran = true;
  for (int i = 0; leaves_partials && ran && i < job->step_count; i++)
    if (job->steps[i].kind == KK_STEP_REDUCE) {
      const size_t size = (size_t)(schedule->lanes * partials_in_a_lane(schedule));
      partials[count] = kk_buffer_allocate(call, size * sizeof(kk_element), "kk.partials", NULL);
      ran = partials[count] != NULL;
      addresses[job->steps[i].array] = ran ? partials[count++]->data : NULL;
    }
  kk_element slots[KK_MAX_SLOTS];
  kk_launch launch = {.code = *code,
                      .label = "kk.fused",
                      .heavy = schedule->shape.is_heavy,
                      .grain = kk_clamp(STEPS_IN_A_TASK / job->step_count, 1 << 11, 1 << 15),
                      .block_threads =
                          schedule->shape.team > group->model->team ? schedule->shape.team : 0,
                      .is_tiled = kk_reads_crosswise(job),
                      .counts = iterations(group, schedule),
                      .slots = slots,
                      .box = box};
  launch.slot_count = pack_slots(job, schedule, &launch.counts, addresses, slots);
  ran = ran && kk_compiled_run(call, &launch);
  for (int i = 0; leaves_partials && ran && i < job->step_count; i++)
    if (job->steps[i].kind == KK_STEP_REDUCE)
      ran = join_partials(call, job, schedule, &job->steps[i], addresses[job->steps[i].array]);
  while (count > 0)
    kk_buffer_release(partials[--count]);
  return ran;
}
