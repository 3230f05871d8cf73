// Small assignments that only copy or fill, such as those that set a grid's edges. A run of them is
// one launch, whatever their shapes.
#ifndef KK_FUSION_SMALL_COPIES_H
#define KK_FUSION_SMALL_COPIES_H

#include "fusion/queue.h"

// Gives whether the node is such an assignment, and is ready to run.
bool kk_add_small_copy(kk_small_copies *batch, const kk_node *node);

#endif
