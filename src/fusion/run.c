#include "fusion/run.h"

#include "fusion/alone.h"
#include "fusion/arrange.h"
#include "fusion/kernels.h"
#include "fusion/small_copies.h"
#include "sys/profile.h"

#include <stdio.h>
#include <stdlib.h>

// The CPU's compiled loops would spend longer on starting such rows than in them.
enum { SHORTEST_COMPILED_ROW = 8 };

// For one operator over memory beyond the caches, going a block at a time costs about a twentieth.
enum { LEAST_FOR_A_PLAIN_LOOP = 1 << 22 };

// About as many arrays as a CPU fetches ahead for.
enum { MOST_STREAMS = 10 };

// With fewer nodes in the queue, no loop is filling it.
enum { FEWEST_WORTH_HOLDING = 32 };

typedef struct {
  const kk_call *call;
  kk_queue *queue;
  const kk_device_model *model;
  kk_doubt tolerance;
  kk_node *next; // the oldest root that has not run
} runner;

static kk_node *root_from(kk_node *node) {
  while (node && !kk_is_root(node))
    node = node->next;
  return node;
}

static kk_node *deferred_input(const kk_node *node) {
  for (int i = 0; i < node->arity; i++)
    if (kk_producer_of(&node->inputs[i]))
      return kk_producer_of(&node->inputs[i]);
  return NULL;
}

// As if nothing had been deferred. The recursion is no deeper than a group is.
static bool run_apart(const kk_call *call, kk_node *node) {
  for (kk_node *input = deferred_input(node); input; input = deferred_input(node))
    if (!run_apart(call, input))
      return false;
  return kk_run_alone(call, node);
}

// This stores every member, so it too has to know which are garbage.
static bool run_members_apart(const runner *run, const kk_group *group) {
  double doubtful_bytes = 0;
  for (int i = 0; i < group->member_count; i++) {
    const kk_node *node = group->members[i].node;
    if (!node->verdict.is_kept && kk_is_reachable(node->target.buffer))
      doubtful_bytes += (double)node->target.buffer->bytes;
  }
  if (doubtful_bytes > run->tolerance.bytes)
    return kk_fail(run->call->status, KK_DOUBTFUL, "doubtful");
  for (int i = 0; i < group->root_count; i++)
    if (!kk_is_second_part(group, i) && !run_apart(run->call, group->roots[i].node))
      return false;
  return true;
}

// With `code`, or else by the engine's interpreter.
static bool run_together(const runner *run, kk_group *group, const kk_schedule *schedule,
                         const kk_code_handles *code) {
  kk_call call = kk_call_on(run->call, group->roots[0].node->space);
  bool ran = true;
  for (int i = 0; ran && i < group->root_count; i++)
    ran = !group->is_stored[i] || kk_is_second_part(group, i) ||
          kk_prepare_target(&call, group->roots[i].node);
  // Half of it could be neither left nor done again.
  if (group->updates_in_place)
    call.watcher.cancelled = NULL;
  if (ran) {
    kk_locate_arrays(group);
    ran = code ? kk_launch_group(&call, group, schedule, code, kk_kernels_failure_box(run->queue))
               : KK_ENGINE(&call, arrays->interpret, &group->job);
  }
  for (int i = 0; ran && i < group->member_count; i++)
    group->members[i].node->was_computed = true;
  // From the oldest, since a node may take older ones with it.
  for (int i = 0; i < group->root_count; i++)
    if (group->is_stored[i] && !kk_is_second_part(group, i))
      (ran ? kk_remove_node : kk_abandon_target)(group->roots[i].node);
  return ran;
}

static bool has_long_dense_rows(const kk_fused_job *job) {
  bool has = job->extent[job->rank - 1] >= 2048;
  for (int i = 0; i < job->array_count; i++)
    has &= job->arrays[i].stride[job->rank - 1] == 1;
  return has;
}

// Whether the host's engine has a kernel of its own for just this.
static bool is_built_in(const kk_group *group) {
  const kk_node *node = group->roots[0].node;
  const kk_fused_job *job = &group->job;
  if (kk_is_complex(node->target.dtype))
    return group->member_count == 2 && node->arity == 1 &&
           node->inputs[0].from.dtype == node->target.dtype;
  if (group->member_count > 1)
    return false;
  if (node->role == KK_MAPS && job->rank > 1)
    return node->size >= LEAST_FOR_A_PLAIN_LOOP && has_long_dense_rows(job);
  if (node->role != KK_REDUCES)
    return job->rank == 1 && (job->step_count == 2 || node->size >= LEAST_FOR_A_PLAIN_LOOP);
  return job->rank == 1 ||
         (node->rank <= 3 && __builtin_popcount(node->reduced) == 1 && job->first_reduced <= 1);
}

// The rest is left to the interpreter, so that reductions and the maths library have one form
// there.
static bool host_gains_by_compiling(const kk_group *group) {
  const kk_fused_job *job = &group->job;
  for (int i = 0; i < job->step_count; i++)
    if (job->steps[i].kind == KK_STEP_APPLY &&
        (kk_operators[job->steps[i].code].traits & KK_COSTLY))
      return false;
  return !group->reduced && (job->rank == 1 || job->extent[job->rank - 1] >= SHORTEST_COMPILED_ROW);
}

static bool run_group(const runner *run, kk_group *group) {
  kk_group_close(group);
  kk_arrange(group);
  const kk_call call = kk_call_on(run->call, group->roots[0].node->space);
  const bool interprets = kk_engine_of(call.space)->arrays->interpret;
  if ((interprets && is_built_in(group)) ||
      (group->member_count == 1 && kk_is_swap(group->roots[0].node)))
    return kk_run_alone(&call, group->roots[0].node);
  kk_schedule schedule;
  const kk_code_handles *code = NULL;
  if (!interprets || host_gains_by_compiling(group)) {
    kk_schedule_group(group, &schedule);
    if (!kk_find_kernel(&call, run->queue, group, &schedule, &code))
      return false;
  }
  return code || interprets ? run_together(run, group, &schedule, code)
                            : run_members_apart(run, group);
}

// A long stretch of a loop's turns is cut where the group began, so that all its groups are alike.
static bool is_good_cut(const kk_group *group, const kk_node *root) {
  const bool has_many_streams =
      group->model->team == 1 && group->job.array_count + group->root_count >= MOST_STREAMS;
  return (2 * group->root_count >= KK_MOST_ROOTS || 3 * group->job.step_count >= KK_MOST_STEPS ||
          has_many_streams) &&
         root->verdict.likeness == group->roots[0].node->verdict.likeness;
}

// Adds the roots that follow. A producer may pass a few that cannot join. Gives the oldest that is
// left.
static kk_node *fill(kk_group *group) {
  kk_node *left = NULL;
  for (kk_node *root = root_from(group->roots[0].node->next); root; root = root_from(root->next)) {
    if (is_good_cut(group, root))
      return left ? left : root;
    if ((!left || (root->role != KK_ASSIGNS && group->roots[0].node->role != KK_ASSIGNS)) &&
        kk_group_add(group, root))
      continue;
    left = left ? left : root;
    if (group->passed_count == KK_MOST_PASSED || group->roots[0].node->role == KK_ASSIGNS)
      break;
    group->passed[group->passed_count++] = root;
  }
  return left;
}

// Runs the next root with those that can join it. If it cannot even begin a group, because it is
// too large, overlaps its own input or reads a result in a way that strides cannot trace, this
// stores something that it reads.
static bool run_next_group(runner *run, char *label, size_t label_size) {
  kk_group *group = run->queue->group;
  kk_node *root = run->next;
  for (kk_group_open(group, run->model); !kk_group_add(group, root);) {
    kk_node *input = group->obstacle ? group->obstacle : deferred_input(root);
    if (!input)
      break;
    root = input;
    root->verdict.is_kept = true;
  }
  if (root == run->next)
    run->next = group->root_count ? fill(group) : root_from(root->next);
  const kk_node *last = group->root_count ? group->roots[group->root_count - 1].node : root;
  if (last->site)
    snprintf(label, label_size, "fused at %s", last->site);
  return group->root_count ? run_group(run, group) : kk_run_alone(run->call, root);
}

// Sets `count` to 0 if the next root is no small copy.
static bool run_small_copies(runner *run, char *label, size_t label_size, int *count) {
  const kk_call call = kk_call_on(run->call, run->next->space);
  kk_small_copies batch;
  kk_node *nodes[KK_MOST_SMALL_COPIES];
  batch.count = 0;
  while (kk_engine_of(call.space)->copy_in_turn && run->next &&
         kk_add_small_copy(&batch, run->next)) {
    nodes[batch.count - 1] = run->next;
    run->next = root_from(run->next->next);
  }
  *count = batch.count;
  if (batch.count > 0 && nodes[batch.count - 1]->site)
    snprintf(label, label_size, "fused at %s", nodes[batch.count - 1]->site);
  if (batch.count > 0 && !KK_ENGINE(&call, copy_in_turn, &batch))
    return false;
  for (int i = 0; i < *count; i++)
    kk_remove_node(nodes[i]); // NOLINT(clang-analyzer-core.CallAndMessage): the loop above set it
  return true;
}

static bool take_a_step(runner *run) {
  const kk_call call = kk_call_on(run->call, run->next->space);
  const double started = kk_profile_clock();
  char label[96] = "fused";
  int copies = 0;
  if (!kk_proceed(&call) || !run_small_copies(run, label, sizeof label, &copies) ||
      (copies == 0 && !run_next_group(run, label, sizeof label)))
    return false;
  if (started > 0 && !kk_device_fence(&call))
    return false;
  if (started > 0)
    kk_profile_record(label, kk_profile_clock() - started);
  return true;
}

// `call` is the runner's own. A device may hold launches back until the last call here.
static bool take_steps(runner *run, kk_call *call, uint64_t horizon) {
  call->is_one_of_many = run->queue->count >= FEWEST_WORTH_HOLDING;
  bool ran = true;
  while (ran && run->next && (!horizon || run->next->position <= horizon)) {
    run->queue->stuck_at = run->next->position;
    ran = take_a_step(run);
  }
  if (!call->is_one_of_many || !kk_engine_of(call->space))
    return ran;
  kk_status later;
  kk_call last = *call;
  last.is_one_of_many = false;
  last.status = ran ? call->status : &later;
  return KK_ON_DEVICE(&last, true) && ran;
}

bool kk_queue_run(const kk_call *call, kk_queue *queue, const kk_demand *demand,
                  kk_doubt tolerance) {
  kk_drop_dead_assignments(queue);
  if (!queue->first) {
    queue->shortened_to = queue->last_position;
    return true;
  }
  if (!queue->group && !(queue->group = malloc(sizeof *queue->group)))
    return kk_fail(call->status, KK_NO_MEMORY, "out of memory");
  kk_call there = kk_call_on(call, queue->first->space);
  there.stream = NULL; // which was named for the call that needs this work, and not for the work
  runner run = {&there, queue, kk_device_of(there.space)->model(), tolerance, NULL};
  kk_doubt doubt;
  run.next = root_from(kk_plan(queue, demand, run.model, &doubt));
  if (doubt.seconds > tolerance.seconds || doubt.bytes > tolerance.bytes)
    return kk_fail(call->status, KK_DOUBTFUL, "doubtful");
  if (!take_steps(&run, &there, demand->horizon))
    return false;
  queue->runs++;
  if (demand->everything)
    queue->shortened_to = demand->horizon ? demand->horizon : queue->last_position;
  if (!run.next)
    queue->first_due = 0;
  else if (queue->first_due) // older nodes that have expired are all needed by newer roots
    queue->first_due =
        run.next->position > queue->first_due ? run.next->position : queue->first_due;
  return true;
}

bool kk_give_up_assignment(kk_queue *queue) {
  kk_node *stuck = queue->first;
  while (stuck && (stuck->position < queue->stuck_at || !kk_is_root(stuck)))
    stuck = stuck->next;
  kk_node *assignment = stuck ? kk_assignment_needing(stuck) : NULL;
  if (assignment)
    kk_remove_node(assignment);
  return assignment != NULL;
}

void kk_queue_close(kk_queue *queue) {
  kk_queue_clear(queue);
  kk_forget_kernels(queue);
  free(queue->group);
  queue->group = NULL;
}
