// Choosing rows, and joining views. Each function creates `result`, in the call's space.
#ifndef KK_CORE_SELECTION_H
#define KK_CORE_SELECTION_H

#include "core/lanes.h"

// `missing`, if not NULL, stands for index 0.
bool kk_take(const kk_call *call, const kk_view *view, const kk_view *indices,
             const kk_element *missing, kk_view *result);

bool kk_filter(const kk_call *call, const kk_view *view, const kk_view *mask, kk_view *result);

bool kk_concatenate(const kk_call *call, const kk_view *parts, int count, int dimension,
                    kk_view *result);

#endif
