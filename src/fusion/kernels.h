// The groups that a queue has seen, and the compiled kernels of those that have proved hot.
//
// Whether a group is hot depends on counts and sizes alone, and not on the clock or on the cache on
// disk. So each run of a script adds up its reductions in the same order.
#ifndef KK_FUSION_KERNELS_H
#define KK_FUSION_KERNELS_H

#include "fusion/schedule.h"

// Sets `code` to NULL if the group is to run without. Fails only when it is interrupted, or if the
// queue always compiles.
bool kk_find_kernel(const kk_call *call, kk_queue *queue, const kk_group *group,
                    const kk_schedule *schedule, const kk_code_handles **code);

// Fused kernels never fail, but a launch needs somewhere for them to say so.
kk_failure_box *kk_kernels_failure_box(kk_queue *queue);

void kk_forget_kernels(kk_queue *queue);

#endif
