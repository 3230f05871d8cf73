#include "array/assignment.h"

#include "array/lanes.h"
#include "runtime/copy.h"

bool kk_view_broadcast(kk_view *view, const kk_shape *shape, kk_status *status) {
  const kk_view given = *view;
  const int added = shape->rank - given.shape.rank;
  for (int d = 0; d < given.shape.rank; d++)
    if (given.shape.extent[d] != 1 &&
        (d + added < 0 || given.shape.extent[d] != shape->extent[d + added]))
      return kk_fail(status, KK_INVALID, "the shapes differ: %s does not broadcast to %s",
                     kk_shape_phrase(&given.shape).text, kk_shape_phrase(shape).text);
  view->shape = *shape;
  for (int d = 0; d < shape->rank; d++)
    view->stride[d] =
        d >= added && given.shape.extent[d - added] != 1 ? given.stride[d - added] : 0;
  return true;
}

bool kk_assign(const kk_call *call, const kk_view *to, const kk_operand *from) {
  if (!from->view)
    return kk_view_fill(call, to, from->value);
  const kk_call there = kk_call_on(call, from->view->space);
  kk_view converted = {0};
  const bool assigned = kk_view_as(&there, from->view, to->dtype, &converted) &&
                        kk_view_broadcast(&converted, &to->shape, call->status) &&
                        kk_view_copy(call, to, &converted);
  kk_view_release(&converted);
  return assigned;
}
