// What the methods that work along dimensions share.
#ifndef KK_BIND_ARRAY_STATISTICS_H
#define KK_BIND_ARRAY_STATISTICS_H

#include "array/reduction.h"
#include "bind/common/frame.h"

// Gives self, which is not settled. The options are the last argument.
const kk_view *kk_begin_statistic(kk_frame *frame, lua_State *L, const char *name, int options,
                                  const char *const *option_names);

// The view, settled, with the dimensions whose bits are set as one. That may be pushed. With no
// bits, `dimension` is KK_ROW_MAJOR.
const kk_view *kk_along_one_dimension(kk_frame *frame, const kk_view *view, unsigned dimensions,
                                      int *dimension);

// Gives a dense result that ends with the other dimensions of `shape` those too, with an extent
// of 1.
void kk_restore_dimensions(const kk_frame *frame, kk_view *result, const kk_shape *shape,
                           unsigned dimensions);

// The request's dimension says only whether the result is a view.
// Of the view at index 1, which is given up, and closed if it is only a step on the way. With no
// dimensions the result is a Lua value, unless it `keeps` them.
void kk_push_statistic(kk_frame *frame, const kk_reduction *request, unsigned dimensions,
                       bool keeps, bool is_step);

#endif
