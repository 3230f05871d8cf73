#include "linalg/transform.h"

#include "array/lanes.h"
#include "device/device.h"
#include "runtime/copy.h"

static bool suits(const kk_transforming *request) {
  const kk_view *view = request->view;
  const kk_direction direction = request->direction;
  const int beyond = request->first + request->rank;
  return beyond <= view->shape.rank && request->length >= 1 &&
         view->shape.extent[beyond - 1] == kk_extent_in(direction, request->length) &&
         (direction == KK_FROM_REAL ? kk_is_real(view->dtype) : kk_is_complex(view->dtype)) &&
         (direction <= KK_BACKWARD || beyond == view->shape.rank) &&
         (direction != KK_TO_REAL ||
          ((request->rank == 1 || !kk_is_on_host(view->space)) && !view->buffer->read_only));
}

static kk_transform describe(const kk_transforming *request) {
  const kk_shape *shape = &request->view->shape;
  const int last = request->first + request->rank - 1;
  kk_transform job = {request->direction, kk_complex_dtype(request->view->dtype), .outer = 1,
                      .inner = 1, .scale = request->scale};
  for (int d = 0; d < shape->rank; d++) {
    const int64_t extent = d == last ? request->length : shape->extent[d];
    if (d < request->first || d > last)
      *(d > last ? &job.inner : &job.outer) *= extent;
    else
      job.n[job.rank++] = extent;
  }
  return job;
}

bool kk_transform_view(const kk_call *call, const kk_transforming *request, kk_view *result) {
  const kk_view *view = request->view;
  if (!suits(request))
    return kk_fail(call->status, KK_INVALID, "the view does not suit the transform");
  kk_transform job = describe(request);
  kk_shape shape = view->shape;
  shape.extent[request->first + request->rank - 1] = kk_extent_out(job.direction, request->length);
  const kk_dtype dtype = job.direction == KK_TO_REAL ? kk_part_dtype(job.dtype) : job.dtype;
  if (!kk_device_offers(call, kk_device_of(call->space)->transform) ||
      !kk_view_create_result(call, dtype, shape, result))
    return false;
  if (kk_shape_size(&shape) == 0)
    return true;
  kk_view dense = {0};
  const bool is_aligned = (uintptr_t)kk_view_data(view) % 16 == 0;
  if (!(is_aligned ? kk_view_dense : kk_view_clone)(call, view, KK_LAYOUT_RIGHT, &dense))
    return false;
  job.in = kk_view_data(&dense);
  job.out = kk_view_data(result);
  const bool done = KK_DEVICE(call, transform, &job);
  kk_view_release(&dense);
  return done;
}
