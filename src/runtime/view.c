#include "runtime/view.h"

#include "device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// Far beyond any machine, yet small enough that sums of offsets cannot overflow.
static const int64_t most_bytes = INT64_C(1) << 60;

bool kk_shape_check(const kk_shape *shape, kk_dtype dtype, kk_status *status) {
  int64_t bytes = kk_dtype_size(dtype);
  // An empty view's other extents count too, since its strides are their products.
  for (int d = 0; d < shape->rank; d++)
    if (shape->extent[d] > 0 &&
        (__builtin_mul_overflow(bytes, shape->extent[d], &bytes) || bytes > most_bytes))
      return kk_fail(status, KK_INVALID, "shape %s is too large: its size overflows",
                     kk_shape_phrase(shape).text);
  return true;
}

bool kk_shape_equal(const kk_shape *a, const kk_shape *b) {
  return a->rank == b->rank &&
         memcmp(a->extent, b->extent, (size_t)a->rank * sizeof *a->extent) == 0;
}

kk_phrase kk_shape_phrase(const kk_shape *shape) {
  kk_phrase phrase = {"["};
  size_t length = 1;
  for (int d = 0; d < shape->rank; d++)
    length += (size_t)snprintf(phrase.text + length, sizeof phrase.text - length, "%s%" PRId64,
                               d ? ", " : "", shape->extent[d]);
  phrase.text[length] = ']';
  return phrase;
}

// The dimension that is `step`th from the fastest-varying one.
static int dimension_at(const kk_view *view, kk_layout layout, int step) {
  return layout == KK_LAYOUT_LEFT ? step : view->shape.rank - 1 - step;
}

void kk_view_set_dense_strides(kk_view *view, kk_layout layout) {
  int64_t stride = 1;
  for (int step = 0; step < view->shape.rank; step++) {
    int d = dimension_at(view, layout, step);
    view->stride[d] = stride;
    stride *= view->shape.extent[d] ? view->shape.extent[d] : 1;
  }
  view->preferred = layout;
}

bool kk_view_is_dense(const kk_view *view, kk_layout layout) {
  int64_t stride = 1;
  for (int step = 0; step < view->shape.rank; step++) {
    int d = dimension_at(view, layout, step);
    if (view->shape.extent[d] != 1 && view->stride[d] != stride)
      return kk_shape_size(&view->shape) == 0;
    stride *= view->shape.extent[d];
  }
  return true;
}

kk_layout kk_view_layout(const kk_view *view) {
  kk_layout other = view->preferred == KK_LAYOUT_LEFT ? KK_LAYOUT_RIGHT : KK_LAYOUT_LEFT;
  if (kk_view_is_dense(view, view->preferred))
    return view->preferred;
  return kk_view_is_dense(view, other) ? other : KK_LAYOUT_STRIDE;
}

size_t kk_view_bytes(const kk_view *view) {
  return (size_t)(kk_shape_size(&view->shape) * kk_dtype_size(view->dtype));
}

kk_array kk_view_array(const kk_view *view) {
  kk_array array = {.data = kk_view_data(view), .dtype = view->dtype, .rank = view->shape.rank};
  memcpy(array.shape, view->shape.extent, sizeof array.shape);
  memcpy(array.stride, view->stride, sizeof array.stride);
  return array;
}

kk_view_plan kk_view_plan_like(const kk_view *view) {
  kk_layout layout = kk_view_layout(view) == KK_LAYOUT_LEFT ? KK_LAYOUT_LEFT : KK_LAYOUT_RIGHT;
  return (kk_view_plan){view->dtype, view->shape, layout, view->buffer->label};
}

static bool lay_out(const kk_call *call, const kk_view_plan *plan, kk_view *view) {
  *view = (kk_view){.space = call->space, .dtype = plan->dtype, .shape = plan->shape};
  if (!kk_shape_check(&plan->shape, plan->dtype, call->status))
    return false;
  kk_view_set_dense_strides(view, plan->layout);
  return true;
}

static bool allocate(const kk_call *call, const kk_view_plan *plan, kk_view *view, bool *zeroed) {
  if (lay_out(call, plan, view))
    view->buffer = kk_buffer_allocate(call, kk_view_bytes(view), plan->label, zeroed);
  return view->buffer != NULL;
}

bool kk_view_create_uninitialized(const kk_call *call, const kk_view_plan *plan, kk_view *view) {
  return allocate(call, plan, view, NULL);
}

bool kk_view_create(const kk_call *call, const kk_view_plan *plan, kk_view *view) {
  bool zeroed = false;
  if (!allocate(call, plan, view, &zeroed))
    return false;
  kk_array array = kk_view_array(view);
  if (zeroed || KK_ENGINE(call, fill, &array, (kk_element){0}))
    return true;
  kk_view_release(view);
  return false;
}

bool kk_view_wrap(const kk_call *call, void *pointer, const kk_view_plan *plan, kk_view *view) {
  if (!lay_out(call, plan, view))
    return false;
  size_t bytes = kk_view_bytes(view);
  if (bytes && !pointer)
    return kk_fail(call->status, KK_INVALID, "the pointer is null");
  if ((uintptr_t)pointer % (uintptr_t)kk_dtype_size(plan->dtype))
    return kk_fail(call->status, KK_INVALID, "the pointer is not aligned for %s",
                   kk_dtype_names[plan->dtype]);
  for (kk_memory memory = 0; memory < KK_MEMORY_COUNT; memory++) {
    const kk_space other = kk_space_of(memory);
    if (other != call->space && kk_engine_of(other) && kk_devices[memory]->recognizes &&
        kk_devices[memory]->recognizes(pointer))
      return kk_fail(call->status, KK_INVALID, "the pointer is on %s: pass {space = \"%s\"}",
                     kk_space_names[other], kk_space_names[other]);
  }
  if (bytes && !kk_view_on_host(view) && !KK_DEVICE(call, check_pointer, pointer))
    return false;
  view->buffer = kk_buffer_borrow(call, pointer, bytes, plan->label);
  return view->buffer != NULL;
}

bool kk_view_over(const kk_call *call, kk_buffer *buffer, int64_t offset, const kk_view_plan *plan,
                  kk_view *view) {
  if (!lay_out(call, plan, view))
    return false;
  if (offset % kk_dtype_size(plan->dtype))
    return kk_fail(call->status, KK_INVALID, "offset %" PRId64 " is not aligned for %s", offset,
                   kk_dtype_names[plan->dtype]);
  if ((size_t)offset > buffer->bytes || kk_view_bytes(view) > buffer->bytes - (size_t)offset)
    return kk_fail(call->status, KK_INVALID,
                   "%s %s at offset %" PRId64 " takes %zu bytes, and goes past the end at %zu",
                   kk_dtype_names[plan->dtype], kk_shape_phrase(&plan->shape).text, offset,
                   kk_view_bytes(view), buffer->bytes);
  view->buffer = buffer;
  view->offset = offset;
  kk_buffer_retain(buffer);
  return true;
}

void kk_view_release(kk_view *view) {
  kk_buffer_release(view->buffer);
  view->buffer = NULL;
}
