// Does the deferred work that is due.
#ifndef KK_FUSION_RUN_H
#define KK_FUSION_RUN_H

#include "fusion/plan.h"

// Fails with KK_DOUBTFUL, before it stores more than `tolerance` of what may be garbage. After any
// failure the queue holds the work that is left, and can be run again.
bool kk_queue_run(const kk_call *call, kk_queue *queue, const kk_demand *demand,
                  kk_doubt tolerance);

// After a run that has failed for good. Removes the assignment that it was working toward, which
// would otherwise hold up all that follows, and gives whether there was one.
bool kk_give_up_assignment(kk_queue *queue);

// Forgets all its work, and frees all that it holds. It can still be used.
void kk_queue_close(kk_queue *queue);

#endif
