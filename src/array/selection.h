// Reading and writing the parts of a view that indices or a mask choose. A `result` is created, in
// the call's space.
#ifndef KK_ARRAY_SELECTION_H
#define KK_ARRAY_SELECTION_H

#include "array/lanes.h"

// `missing`, if not NULL, stands for index 0.
bool kk_take(const kk_call *call, const kk_view *view, const kk_view *indices,
             const kk_element *missing, kk_view *result);

bool kk_filter(const kk_call *call, const kk_view *view, const kk_view *mask, kk_view *result);

// In row-major order, by a mask of the view's shape. With no view, gives their places from 1.
bool kk_choose_elements(const kk_call *call, const kk_view *view, const kk_view *mask,
                        kk_view *result);

// The values are broadcast to a row for each index, and converted. If that fails, or an index is
// bad, nothing is written.
typedef struct {
  const kk_view *view, *indices, *values;
  kk_repeats repeats;
} kk_putting;

bool kk_put(const kk_call *call, const kk_putting *request);

// The same, by a mask that has the view's first dimensions.
bool kk_put_where(const kk_call *call, const kk_view *view, const kk_view *mask,
                  const kk_view *values);

#endif
