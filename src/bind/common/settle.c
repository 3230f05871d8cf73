#include "bind/common/settle.h"

#include "fusion/run.h"

#include <math.h>

// Half of a full queue is run at a time. The rest may be the middle of a statement, whose
// temporaries are still in Lua's registers.
enum { FULL_QUEUE = 512 };

enum {
  MOST_IDLE_COLLECTIONS = 6,
  RUNS_WITHOUT_A_STEP = 2000,
  STEPS_IN_A_LONG_CYCLE = 64,
  MOST_PINNED = KK_COLLECTION_SLACK / 2
};

typedef enum { NO_COLLECTION, A_STEP, A_FULL_COLLECTION } effort;

// How much doubtful work is better done than cleared up by the next effort. In generational mode,
// which lua5.4 and kkrun use, a step collects all that is young. The costs follow from the heap's
// size and not from a clock, so that each run of a script makes the same choices.
static kk_doubt tolerance_after(const kk_frame *frame, effort made) {
  if (made == A_FULL_COLLECTION || lua_gc(frame->L, LUA_GCISRUNNING) != 1)
    return (kk_doubt){INFINITY, INFINITY};
  const double heap = 1024.0 * lua_gc(frame->L, LUA_GCCOUNT), bytes = KK_COLLECTION_SLACK + heap;
  if (made == NO_COLLECTION)
    return (kk_doubt){3e-6 + 0.25e-9 * fmax(0, heap - (2 << 20)), bytes};
  const double patience = 1 << frame->state->idle_collections;
  return (kk_doubt){patience * (60e-6 + 2e-9 * heap), patience * bytes};
}

// For when a step has just ended a cycle. A generational collector's does so only while the heap is
// growing, and an incremental one's does so again and again.
static bool is_incremental(lua_State *L) {
  for (int step = 0; step < STEPS_IN_A_LONG_CYCLE; step++)
    if (lua_gc(L, LUA_GCSTEP, 0) == 1)
      return true;
  return false;
}

// An incremental collector's steps are long, and free little.
static void take_a_step(const kk_frame *frame) {
  kk_state *state = frame->state;
  if (lua_gc(frame->L, LUA_GCSTEP, 0) == 1 && is_incremental(frame->L))
    state->runs_without_a_step = RUNS_WITHOUT_A_STEP;
  // A step that is asked for is never a major collection, and it puts off Lua's own, which may be.
  // So old garbage is ours to collect, by Lua's rule: when the heap has doubled.
  const int heap = lua_gc(frame->L, LUA_GCCOUNT);
  if (state->least_heap == 0 || heap < state->least_heap)
    state->least_heap = heap;
  else if (heap / 2 > state->least_heap)
    kk_collect(frame->L, state);
}

// What a step leaves is often alive indeed. Each full collection that finds so makes the next
// rarer.
static void collect_fully(const kk_frame *frame, const kk_queue *queue) {
  const int before = queue->count, idle = frame->state->idle_collections;
  kk_collect(frame->L, frame->state);
  frame->state->idle_collections =
      queue->count < before ? 0 : idle + (idle < MOST_IDLE_COLLECTIONS);
}

static void trim_pools(void) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    kk_pool_trim(memory);
}

// Gives false.
static bool give_up(kk_status *status, kk_queue *queue) {
  const kk_status cause = *status;
  return kk_fail(status, cause.code, "%.900s%s", cause.message,
                 kk_give_up_assignment(queue) ? " (so an earlier assignment has not been made)"
                                              : " (for the result of an earlier operation)");
}

// `changed`, if not NULL, is about to be written.
static bool run_queue(const kk_frame *frame, kk_queue *queue, const kk_demand *demand,
                      kk_buffer *changed) {
  effort made = kk_collect_if_due(frame->L, frame->state) ? A_FULL_COLLECTION : NO_COLLECTION;
  if (made == NO_COLLECTION && frame->state->runs_without_a_step > 0) {
    frame->state->runs_without_a_step--;
    made = A_STEP;
  }
  // A full queue is mostly garbage, and planning it twice would cost more than the step.
  if (demand->horizon && made == NO_COLLECTION && tolerance_after(frame, made).seconds < 1e-4) {
    take_a_step(frame);
    made = A_STEP;
  }
  for (bool has_reclaimed = false;;) {
    if (changed)
      kk_expire_readers(queue, changed);
    kk_unpin(queue, has_reclaimed ? 1 : MOST_PINNED);
    if (kk_queue_run(&frame->call, queue, demand, tolerance_after(frame, made)))
      return true;
    const kk_code code = frame->call.status->code;
    if (code == KK_DOUBTFUL && made == NO_COLLECTION) {
      take_a_step(frame);
      made = A_STEP;
    } else if (code == KK_DOUBTFUL) {
      collect_fully(frame, queue);
      made = A_FULL_COLLECTION;
    } else if (code == KK_NO_MEMORY && !has_reclaimed) {
      kk_collect(frame->L, frame->state);
      trim_pools();
      made = A_FULL_COLLECTION;
      has_reclaimed = true;
    } else {
      return code != KK_INTERRUPTED && give_up(frame->call.status, queue);
    }
  }
}

void kk_settle_buffer(const kk_frame *frame, kk_buffer *buffer, kk_purpose purpose) {
  kk_buffer_retain(buffer);
  const bool settled =
      (purpose == KK_TO_READ ? kk_can_be_read(buffer) : kk_can_be_written(buffer)) ||
      run_queue(frame, kk_queue_of(frame->state, buffer->space), &(kk_demand){.buffer = buffer},
                purpose == KK_TO_READ ? NULL : buffer);
  if (settled && purpose == KK_TO_EXPOSE && buffer->is_private)
    buffer->is_private = false;
  kk_buffer_release(buffer);
  kk_check(frame, settled);
}

static bool finish(const kk_frame *frame, kk_queue *queue) {
  return !queue->first || kk_device_is_lost(queue->first->space) ||
         run_queue(frame, queue, &(kk_demand){.everything = true}, NULL);
}

void kk_finish_deferred(const kk_frame *frame, kk_space space) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++)
    if (space == KK_SPACE_COUNT || memory == kk_memory_of(space))
      kk_check(frame, finish(frame, &frame->state->queues[memory]));
}

kk_queue *kk_queue_with_room(const kk_frame *frame, kk_space space) {
  kk_queue *queue = kk_queue_of(frame->state, space);
  if (queue->last_position - queue->shortened_to >= FULL_QUEUE && !kk_device_is_lost(space)) {
    const kk_demand older_half = {.everything = true,
                                  .horizon = queue->last_position - FULL_QUEUE / 2};
    kk_check(frame, run_queue(frame, queue, &older_half, NULL));
  }
  return queue;
}

static bool release_pinned(const kk_frame *frame, size_t least_bytes) {
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    kk_queue *queue = &frame->state->queues[memory];
    if (kk_unpin(queue, least_bytes) && !kk_device_is_lost(kk_space_of(memory)) &&
        !run_queue(frame, queue, &(kk_demand){0}, NULL))
      return false;
  }
  return true;
}

void kk_tidy_memory(const kk_frame *frame) {
  kk_collect_if_due(frame->L, frame->state);
  kk_check(frame, release_pinned(frame, MOST_PINNED));
}

// The pool's blocks go back too, since the driver and libraries allocate for themselves.
void kk_reclaim_memory(const kk_frame *frame) {
  kk_collect(frame->L, frame->state);
  kk_check(frame, release_pinned(frame, 1));
  trim_pools();
}
