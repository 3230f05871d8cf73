#include "fusion/plan.h"

#include <string.h>

enum {
  LARGEST_TREE = 48,         // nodes in one root
  MOST_REPEATED_WEIGHT = 16, // that is spent on computing a node again, to save storing it
  MOST_SPREAD_WEIGHT = 3,    // of a node that is computed anew for each place that it stretches to
  SMALL_SHARE = 4,           // reading a buffer this much smaller than the range costs nothing
};

int kk_weight_of(kk_operator op, const kk_device_model *model) {
  if (kk_operators[op].traits & KK_COSTLY)
    return model->costly_weight;
  return op == KK_COPY ? 0 : op == KK_DIVIDE || op == KK_SQRT ? 4 : 1;
}

static kk_verdict *verdict_of(kk_node *node) {
  if (node->verdict.number != node->queue->plans)
    node->verdict = (kk_verdict){.number = node->queue->plans};
  return &node->verdict;
}

// As in x * x.
static bool repeats_input(const kk_node *node, int i) {
  const kk_access *input = &node->inputs[i].from, *before = &node->inputs[i > 0 ? i - 1 : 0].from;
  return i > 0 && input->buffer == before->buffer && input->offset == before->offset &&
         memcmp(input->stride, before->stride, sizeof input->stride) == 0;
}

// Its readers have been judged. Gives whether it is kept only because it stays.
static bool judge(kk_node *node, const kk_demand *demand, const kk_device_model *model) {
  kk_verdict *verdict = verdict_of(node);
  const kk_buffer *target = node->target.buffer;
  const bool is_asked_for = target == demand->buffer || target->deferred.assignments > 0;
  const bool is_reachable = kk_is_reachable(target), is_used = verdict->uses > 0;
  const bool is_reused = node->was_computed && verdict->has_new_reader;
  const bool is_dear =
      node->role == KK_MAPS && kk_weight_of(node->op, model) > MOST_REPEATED_WEIGHT;
  verdict->stays = is_reachable || verdict->lingers;
  const bool is_saved =
      (demand->everything && is_reachable && !(demand->horizon && node->was_computed)) ||
      (verdict->stays && (node->expires != KK_NEVER || is_reused)) ||
      (verdict->stays && is_used && is_dear);
  verdict->is_kept = is_asked_for || is_saved || (is_used && node->role == KK_REDUCES);
  verdict->is_root = verdict->is_kept || verdict->last_use > node->expires;
  verdict->is_needed = verdict->is_root || is_used;
  return is_saved && !is_asked_for;
}

// Gives the position of the oldest input that it needs.
static uint64_t tell_inputs(const kk_node *node) {
  const kk_verdict *own = &node->verdict;
  const uint64_t use = own->is_root ? node->position : own->last_use;
  uint64_t oldest = KK_NEVER;
  for (int i = 0; i < node->arity; i++) {
    kk_node *producer = kk_producer_of(&node->inputs[i]);
    if (!producer || repeats_input(node, i))
      continue;
    kk_verdict *verdict = verdict_of(producer);
    verdict->lingers |= own->stays && !own->is_kept;
    if (!own->is_needed)
      continue;
    verdict->uses++;
    verdict->last_use = use > verdict->last_use ? use : verdict->last_use;
    verdict->is_spread |= own->is_spread && !own->is_root;
    verdict->is_spread |= node->size >= 2 * producer->size;
    verdict->has_new_reader |= !node->was_computed;
    oldest = producer->position < oldest ? producer->position : oldest;
  }
  return oldest;
}

static void add_source(kk_verdict *verdict, const kk_buffer *source) {
  verdict->has_many_sources |= source && verdict->source && source != verdict->source;
  verdict->source = source ? source : verdict->source;
}

// Its inputs have been measured.
static void measure(kk_node *node, const kk_device_model *model) {
  kk_verdict *own = &node->verdict;
  own->size = 1;
  own->weight = kk_weight_of(node->op, model);
  own->likeness = node->op + 64U * node->role;
  for (int i = 0; i < node->arity; i++) {
    const kk_access *input = &node->inputs[i].from;
    const kk_node *producer = kk_producer_of(&node->inputs[i]);
    if (!input->buffer || repeats_input(node, i))
      continue;
    const kk_verdict *inner = producer ? &producer->verdict : NULL;
    own->follows_reduction |= producer && producer->role == KK_REDUCES;
    if (inner && !inner->is_root) {
      own->size += inner->size;
      own->weight += inner->weight;
      own->likeness = 31 * own->likeness + inner->likeness;
      own->follows_reduction |= inner->follows_reduction;
      own->has_many_sources |= inner->has_many_sources;
      add_source(own, inner->source);
    } else if ((int64_t)input->buffer->bytes * SMALL_SHARE >
               node->size * kk_dtype_size(input->dtype)) {
      add_source(own, input->buffer);
    }
  }
}

// What follows a reduction may share a kernel with it, and is then worth more repeating.
static bool is_better_computed_once(const kk_verdict *verdict) {
  if (verdict->size > LARGEST_TREE / 2 && (verdict->uses > 1 || verdict->size > LARGEST_TREE))
    return true;
  if (verdict->is_spread)
    return verdict->weight >
           (verdict->follows_reduction ? MOST_REPEATED_WEIGHT : MOST_SPREAD_WEIGHT);
  return verdict->uses > 1 && (verdict->has_many_sources ||
                               (verdict->uses - 1) * verdict->weight > MOST_REPEATED_WEIGHT);
}

kk_node *kk_plan(kk_queue *queue, const kk_demand *demand, const kk_device_model *model,
                 kk_doubt *doubt) {
  const kk_node *wanted = demand->buffer ? demand->buffer->deferred.producer : NULL;
  uint64_t oldest = demand->horizon ? queue->shortened_to : demand->everything ? 0 : KK_NEVER;
  oldest = queue->first_due && queue->first_due < oldest ? queue->first_due : oldest;
  oldest = wanted && wanted->position < oldest ? wanted->position : oldest;
  queue->plans++;
  *doubt = (kk_doubt){0, 0};
  kk_node *first = NULL;
  for (kk_node *node = queue->last; node && node->position >= oldest; node = node->previous) {
    const bool may_be_spared = demand->horizon && node->position > demand->horizon;
    // A result that nothing has read is seldom garbage.
    if (judge(node, demand, model) && node->was_read && !may_be_spared) {
      const double bytes = (double)node->target.buffer->bytes;
      doubt->bytes += bytes;
      doubt->seconds += model->launch_seconds + 2 * bytes * model->byte_seconds;
    }
    const uint64_t input = tell_inputs(node);
    oldest = input < oldest ? input : oldest;
    const kk_node *overwritten =
        node->role == KK_ASSIGNS ? node->target.buffer->deferred.producer : NULL;
    oldest = overwritten && overwritten->position < oldest ? overwritten->position : oldest;
    first = node->verdict.is_needed ? node : first;
  }
  for (kk_node *node = first; node; node = node->next)
    if (node->verdict.is_needed) {
      measure(node, model);
      node->verdict.is_root |= is_better_computed_once(&node->verdict);
    }
  return first;
}
