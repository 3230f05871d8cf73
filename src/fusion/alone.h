// Runs one node by itself, with the engine's precompiled kernels.
#ifndef KK_FUSION_ALONE_H
#define KK_FUSION_ALONE_H

#include "fusion/queue.h"

// What an engine calls the reduction that joins `elements` by that operator, in the working dtype.
kk_reducer kk_reducer_for(kk_operator join, kk_dtype working, kk_dtype elements);

// Its inputs have been computed. Removes the node, unless it fails and can be run again.
bool kk_run_alone(const kk_call *call, kk_node *node);

// Whether an assignment copies the whole of a buffer that nothing else wants, to the whole of
// another. Run alone, it exchanges their memory instead.
bool kk_is_swap(const kk_node *node);

#endif
