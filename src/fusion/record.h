// Puts operations in a queue, in place of doing them. The call's space is where they are to run.
//
// Each has a test of whether it can be deferred, and should be. The new node is the queue's last.
#ifndef KK_FUSION_RECORD_H
#define KK_FUSION_RECORD_H

#include "array/elementwise.h"
#include "fusion/queue.h"

bool kk_defers_map(const kk_queue *queue, const kk_mapping *mapping);
bool kk_defer_map(const kk_call *call, kk_queue *queue, const kk_mapping *mapping, kk_view *result);

// `from` is a view of the target's shape, or a value of its dtype.
bool kk_defers_assignment(const kk_queue *queue, const kk_view *to, const kk_operand *from);
bool kk_defer_assignment(const kk_call *call, kk_queue *queue, const kk_view *to,
                         const kk_operand *from);

typedef struct {
  const kk_view *view;
  unsigned dimensions; // a bit for each
  kk_operator join;    // KK_ADD, KK_MULTIPLY, KK_MINIMUM or KK_MAXIMUM
  kk_dtype working, dtype;
} kk_folding;

bool kk_defers_folding(const kk_queue *queue, const kk_view *view, unsigned dimensions);
// The result keeps those dimensions, with an extent of 1.
bool kk_defer_folding(const kk_call *call, kk_queue *queue, const kk_folding *folding,
                      kk_view *result);

#endif
