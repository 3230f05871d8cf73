// A view as the engines' reductions, scans and sorts take it: lanes along one dimension.
#ifndef KK_ARRAY_LANES_H
#define KK_ARRAY_LANES_H

#include "device/array_engine.h"
#include "runtime/view.h"

// In place of a dimension: all elements as one lane, in row-major order or in any.
enum { KK_ROW_MAJOR = -1, KK_ANY_ORDER = -2 };

// Creates `copy` if the view's strides cannot be told as lanes. The caller releases it either way.
bool kk_lanes_of(const kk_call *call, const kk_view *view, int dimension, kk_lanes *lanes,
                 kk_view *copy);

// Creates `merged`, in which the dimensions whose bits are set have become one, in row-major order.
// It shares the view's memory if it can.
bool kk_merge_dimensions(const kk_call *call, const kk_view *view, unsigned dimensions,
                         kk_view *merged, int *dimension);

// The shape of one value for each lane.
kk_shape kk_shape_across(const kk_shape *shape, int dimension);

// A new row-major view with no label, for an operation to fill.
bool kk_view_create_result(const kk_call *call, kk_dtype dtype, kk_shape shape, kk_view *result);

// Creates `result`, which shares the view's memory if that has the dtype already.
bool kk_view_as(const kk_call *call, const kk_view *view, kk_dtype dtype, kk_view *result);

#endif
