// Joining views along one dimension.
#ifndef KK_ARRAY_CONCATENATION_H
#define KK_ARRAY_CONCATENATION_H

#include "array/lanes.h"

bool kk_plan_concatenation(const kk_view *parts, int count, int dimension, kk_view_plan *plan,
                           kk_status *status);

// Creates `result`, in the call's space.
bool kk_concatenate(const kk_call *call, const kk_view *parts, int count, int dimension,
                    kk_view *result);

#endif
