#include "fusion/kernels.h"

#include "launch/compiled.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KERNELS = 1024, BUCKETS = 512 };

// Compiling takes about a tenth of a second. A group that has come up in just one run of the queue
// must have wasted that much, by running uncompiled.
static const double waste_of_one_run = 0.1;

// One that comes back is likely to go on doing so, and is compiled if it wastes this share of all
// the work. The share hardly changes from turn to turn of a loop, so all of a loop's compiling
// comes early.
static const double least_share = 0.015;

// But first the whole script must have had this many seconds to gain, which keeps a short one from
// waiting.
typedef struct {
  double at_first, for_each_kernel;
} allowance;

static const allowance on_the_host = {0.012, 2e-3}, on_a_device = {3e-4, 3e-4};

typedef struct kernel {
  struct kernel *next;
  uint64_t hash, first_run;
  double waste, latest_waste, work_before;
  kk_code_handles code;
  kk_kernel_shape shape;
  kk_step steps[];
} kernel;

typedef struct kk_kernel_table {
  kernel *buckets[BUCKETS];
  int count;
  kk_memory memory;
  int compiled;
  double gain; // what every group would have wasted if none had been compiled
  double work; // what they would have taken if all had
  bool cannot_compile;
  kk_failure_box box;
} table;

static size_t key_bytes(const kk_kernel_shape *shape) {
  return offsetof(kk_kernel_shape, arrays) + shape->array_count * sizeof *shape->arrays;
}

// `size` is a multiple of eight.
static uint64_t mix_in(uint64_t hash, const void *bytes, size_t size) {
  for (size_t done = 0; done < size; done += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + done, sizeof word);
    hash = (hash << 7 | hash >> 57) + word;
  }
  return hash * 0x9e3779b97f4a7c15U;
}

static void empty(table *kernels) {
  for (int i = 0; i < BUCKETS; i++)
    while (kernels->buckets[i]) {
      kernel *each = kernels->buckets[i];
      kernels->buckets[i] = each->next;
      kk_compiled_unload(kernels->memory, &each->code);
      free(each);
    }
  kernels->count = 0;
}

// NULL for want of memory.
static kernel *look_up(table *kernels, const kk_kernel_shape *shape, const kk_step *steps,
                       uint64_t run) {
  const size_t step_bytes = shape->step_count * sizeof *steps;
  const uint64_t hash = mix_in(mix_in(0, shape, key_bytes(shape)), steps, step_bytes);
  kernel **bucket = &kernels->buckets[(hash >> 32) % BUCKETS];
  for (kernel *each = *bucket; each; each = each->next)
    if (each->hash == hash && memcmp(&each->shape, shape, key_bytes(shape)) == 0 &&
        memcmp(each->steps, steps, step_bytes) == 0)
      return each;
  if (kernels->count == MOST_KERNELS)
    empty(kernels);
  kernel *made = calloc(1, sizeof *made + step_bytes);
  if (!made)
    return NULL;
  made->next = *bucket;
  made->hash = hash;
  made->first_run = run;
  made->work_before = kernels->work;
  memcpy(&made->shape, shape, key_bytes(shape));
  memcpy(made->steps, steps, step_bytes);
  kernels->count++;
  return *bucket = made;
}

// The interpreter takes each step over a block, through the cache.
static double waste_of_interpreting(const kk_group *group) {
  const kk_fused_job *job = &group->job;
  const double size = (double)group->roots[0].node->size;
  const double blocks = size / (double)kk_clamp(job->extent[job->rank - 1], 1, 256);
  const int arithmetic = job->step_count - job->array_count - job->constant_count;
  return arithmetic > 1 ? arithmetic * size * 0.2e-9 + job->step_count * blocks * 4e-9 : 0;
}

// Each node would be a launch, and a pass over memory. Precompiled kernels are also slow to move
// narrow elements, to find their way through many dimensions or a transpose, and to call the maths
// library.
static double waste_of_running_apart(const kk_group *group) {
  const kk_device_model *model = group->model;
  const bool is_crosswise = kk_reads_crosswise(&group->job);
  double bytes = 0;
  for (int i = 0; i < group->member_count; i++) {
    const kk_node *node = group->members[i].node;
    const bool is_slow = kk_dtype_size(node->inputs[0].from.dtype) < 8 || group->job.rank > 2 ||
                         is_crosswise || (kk_operators[node->op].traits & KK_COSTLY);
    const bool is_last = i == group->member_count - 1;
    bytes +=
        (double)node->size * (2 * is_slow + (is_last ? 0 : 2 * kk_dtype_size(node->target.dtype)));
  }
  return (group->member_count - 1) * model->launch_seconds + bytes * model->byte_seconds;
}

static void write_recipe(FILE *text, const kernel *which) {
  static const char *const forms[] = {"range", "vectors", "lanes"};
  static const char *const kinds[] = {"load", "constant", "convert", "apply", "reduce", "store"};
  const kk_kernel_shape *shape = &which->shape;
  fprintf(text, "fused form=%s rank=%d first_reduced=%d beyond_reduced=%d vector=%d team=%d",
          forms[shape->form], shape->rank, shape->first_reduced + 1, shape->beyond_reduced + 1,
          shape->vector, shape->team);
  fprintf(text, " exchanges=%d leaves_partials=%d is_heavy=%d", shape->exchanges,
          shape->leaves_partials, shape->is_heavy);
  for (int i = 0; i < shape->array_count; i++) {
    fprintf(text, " array:%s:%d:", kk_dtype_names[shape->arrays[i].dtype],
            shape->arrays[i].twin + 1);
    for (int d = 0; d < shape->rank; d++)
      fputc("01s"[shape->arrays[i].strides[d]], text);
  }
  for (const kk_step *step = which->steps; step < which->steps + shape->step_count; step++) {
    const bool has_operator = step->kind == KK_STEP_APPLY || step->kind == KK_STEP_REDUCE;
    fprintf(text, " %s:%s:%s:%d:%d:%d:%d:%d", kinds[step->kind], kk_dtype_names[step->dtype],
            has_operator ? kk_operators[step->code].name : "none", step->stage, step->array + 1,
            step->in[0] + 1, step->in[1] + 1, step->in[2] + 1);
  }
}

static bool compile(const kk_call *call, kernel *which) {
  char *recipe = NULL;
  size_t length = 0;
  FILE *text = open_memstream(&recipe, &length);
  if (text)
    write_recipe(text, which);
  const bool is_written = text && fclose(text) == 0;
  char *source = is_written ? call->caller->write_kernel(call, recipe) : NULL;
  const bool loaded =
      source && kk_compiled_load(call, &(kk_compilation){.source = source}, &which->code);
  free(source);
  free(recipe);
  return is_written ? loaded : kk_fail(call->status, KK_NO_MEMORY, "out of memory");
}

static bool has_become_hot(const kk_queue *queue, const kk_group *group, kernel *which) {
  const bool is_interpreted = kk_is_on_host(group->roots[0].node->space);
  const allowance *needed = is_interpreted ? &on_the_host : &on_a_device;
  const table *kernels = queue->kernels;
  which->latest_waste = (is_interpreted ? waste_of_interpreting : waste_of_running_apart)(group);
  which->waste += which->latest_waste;
  const bool returns = which->first_run != queue->runs &&
                       which->waste > least_share * (kernels->work - which->work_before);
  const double gain = kernels->gain + which->latest_waste;
  return which->waste >= waste_of_one_run ||
         (returns && gain >= needed->at_first + kernels->compiled * needed->for_each_kernel);
}

bool kk_find_kernel(const kk_call *call, kk_queue *queue, const kk_group *group,
                    const kk_schedule *schedule, const kk_code_handles **code) {
  *code = NULL;
  if (!queue->kernels && (queue->kernels = calloc(1, sizeof *queue->kernels)))
    queue->kernels->memory = kk_memory_of(call->space);
  table *kernels = queue->kernels;
  kernel *found =
      kernels ? look_up(kernels, &schedule->shape, group->job.steps, queue->runs) : NULL;
  if (!found)
    return true;
  const double bytes =
      (double)group->roots[0].node->size * group->job.array_count * sizeof(kk_element);
  kernels->work += group->model->launch_seconds + bytes * group->model->byte_seconds;
  const bool insists = queue->mode == KK_FUSION_ALWAYS_COMPILES;
  if (!found->code.library && !kernels->cannot_compile &&
      (insists || has_become_hot(queue, group, found))) {
    if (compile(call, found))
      kernels->compiled++;
    else if (insists || call->status->code == KK_INTERRUPTED)
      return false;
    else
      kernels->cannot_compile = call->status->code != KK_NO_MEMORY;
  }
  kernels->gain += found->latest_waste;
  *code = found->code.library ? &found->code : NULL;
  return true;
}

kk_failure_box *kk_kernels_failure_box(kk_queue *queue) { return &queue->kernels->box; }

void kk_forget_kernels(kk_queue *queue) {
  if (!queue->kernels)
    return;
  empty(queue->kernels);
  kk_failure_box_close(queue->kernels->memory, &queue->kernels->box);
  free(queue->kernels);
  queue->kernels = NULL;
}
