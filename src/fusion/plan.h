// Decides which nodes of a queue have to run, and which of those are roots.
//
// A *root* is computed at its own place in the queue. Any other node that is *needed* is computed
// inside each root that uses it. A root that is not *kept* is stored only if something outside its
// own group uses it. A node *stays* if the script, or a node that stays, may read it after the run.
#ifndef KK_FUSION_PLAN_H
#define KK_FUSION_PLAN_H

#include "fusion/queue.h"

// Every assignment runs in any case.
typedef struct {
  const kk_buffer *buffer; // that is to be read; may be NULL
  bool everything;         // that the script can reach
  // If not 0, the queue is only being shortened, as far as this position. Results that have been
  // computed inside others are then left as they are, since most are garbage.
  uint64_t horizon;
} kk_demand;

// What it will take to store results that may be garbage.
typedef struct {
  double seconds, bytes;
} kk_doubt;

// Gives the first node that is needed, or NULL.
kk_node *kk_plan(kk_queue *queue, const kk_demand *demand, const kk_device_model *model,
                 kk_doubt *doubt);

static inline bool kk_is_needed(const kk_node *node) {
  return node->verdict.number == node->queue->plans && node->verdict.is_needed;
}

static inline bool kk_is_root(const kk_node *node) {
  return kk_is_needed(node) && node->verdict.is_root;
}

// In additions.
int kk_weight_of(kk_operator op, const kk_device_model *model);

#endif
