// Setting the elements of a view that exists.
#ifndef KK_ARRAY_ASSIGNMENT_H
#define KK_ARRAY_ASSIGNMENT_H

#include "array/elementwise.h"

// Gives `view` the target's shape, with strides of 0 where it stretches.
bool kk_view_broadcast(kk_view *view, const kk_shape *shape, kk_status *status);

// From a view in any space, which is broadcast and converted; or from a value of the target's
// dtype. As if through a temporary.
bool kk_assign(const kk_call *call, const kk_view *to, const kk_operand *from);

#endif
