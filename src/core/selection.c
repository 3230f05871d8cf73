#include "core/selection.h"

#include "core/copy.h"
#include "core/promotion.h"
#include "core/reshape.h"
#include "core/runtime.h"

#include <inttypes.h>
#include <string.h>

static bool take_rows(const kk_call *call, const kk_view *view, const kk_view *indices,
                      kk_take_job *job, kk_view *result) {
  kk_shape shape = indices->shape;
  for (int d = 1; d < view->shape.rank; d++)
    shape.extent[shape.rank++] = view->shape.extent[d];
  int64_t bad = INT64_MAX;
  if (!kk_view_create_result(call, view->dtype, shape, result))
    return false;
  job->result = kk_view_data(result);
  if (!KK_ENGINE(call, arrays->take, job, &bad))
    return false;
  kk_phrase position, value;
  return bad == INT64_MAX ||
         (kk_describe_element(call, indices, bad, KK_LAYOUT_RIGHT, &position, &value) &&
          kk_fail(call->status, KK_INVALID,
                  "index %s is %s, and must be a whole number from 1 to %" PRId64 "%s",
                  position.text, value.text, view->shape.extent[0],
                  strcmp(value.text, "0") == 0 ? " (missing= gives a value for index 0)" : ""));
}

static bool check_has_rows(const kk_view *view, kk_status *status) {
  return view->shape.rank > 0 || kk_fail(status, KK_INVALID, "a view of rank 0 has no rows");
}

bool kk_take(const kk_call *call, const kk_view *view, const kk_view *indices,
             const kk_element *missing, kk_view *result) {
  if (!check_has_rows(view, call->status))
    return false;
  if (indices->dtype == KK_BOOL)
    return kk_fail(call->status, KK_INVALID, "the indices are bool: kk.filter takes a mask");
  if (view->shape.rank + indices->shape.rank - 1 > KK_MAX_RANK)
    return kk_fail(call->status, KK_INVALID, "rows of %s at indices %s would pass rank %d",
                   kk_shape_phrase(&view->shape).text, kk_shape_phrase(&indices->shape).text,
                   KK_MAX_RANK);
  kk_take_job job = {.has_missing = missing != NULL, .missing.bits = missing ? missing->bits : 0};
  kk_view rows = {0}, list = {0};
  const bool taken = kk_lanes_of(call, view, 0, &job.rows, &rows) &&
                     kk_lanes_of(call, indices, KK_ROW_MAJOR, &job.indices, &list) &&
                     take_rows(call, view, indices, &job, result);
  kk_view_release(&rows);
  kk_view_release(&list);
  return taken;
}

bool kk_filter(const kk_call *call, const kk_view *view, const kk_view *mask, kk_view *result) {
  if (!check_has_rows(view, call->status))
    return false;
  if (mask->shape.rank != 1 || mask->shape.extent[0] != view->shape.extent[0])
    return kk_fail(call->status, KK_INVALID,
                   "the mask has shape %s, and must have one element for each row of %s%s",
                   kk_shape_phrase(&mask->shape).text, kk_shape_phrase(&view->shape).text,
                   mask->shape.rank > 1 ? " (:reshape() both to choose elements)" : "");
  kk_element count;
  kk_lanes flags;
  kk_view places = {0}, copy = {0};
  // Zeroed, in case another process changes the mask between the two passes over it.
  const bool filtered =
      kk_view_sum(call, mask, &count) && kk_lanes_of(call, mask, 0, &flags, &copy) &&
      kk_view_create(call,
                     &(kk_view_plan){KK_INT64, {1, {count.integer}}, KK_LAYOUT_RIGHT, "kk.filter"},
                     &places) &&
      KK_ENGINE(call, arrays->places, &flags, (int64_t *)kk_view_data(&places), count.integer) &&
      kk_take(call, view, &places, NULL, result);
  kk_view_release(&places);
  kk_view_release(&copy);
  return filtered;
}

static bool join_shapes(const kk_view *parts, int count, int dimension, kk_shape *shape,
                        kk_status *status) {
  const kk_shape across = kk_shape_across(&parts->shape, dimension);
  *shape = parts->shape;
  for (int i = 1; i < count; i++) {
    const kk_shape own = kk_shape_across(&parts[i].shape, dimension);
    if (parts[i].shape.rank != shape->rank || !kk_shape_equal(&own, &across))
      return kk_fail(status, KK_INVALID,
                     "view 1 has shape %s and view %d %s: they may differ only in dimension %d",
                     kk_shape_phrase(&parts->shape).text, i + 1,
                     kk_shape_phrase(&parts[i].shape).text, dimension + 1);
    shape->extent[dimension] += parts[i].shape.extent[dimension];
    if (!kk_shape_check(shape, KK_UINT8, status))
      return false;
  }
  return true;
}

bool kk_concatenate(const kk_call *call, const kk_view *parts, int count, int dimension,
                    kk_view *result) {
  kk_dtype dtype = KK_BOOL;
  kk_shape shape;
  // Floats first, or int8 and uint16 would together be too wide for the float32 that holds each.
  for (int i = 0; i < 2 * count; i++)
    if (kk_is_real(parts[i % count].dtype) == (i < count))
      dtype = kk_promote(dtype, parts[i % count].dtype);
  bool joined = join_shapes(parts, count, dimension, &shape, call->status) &&
                kk_view_create_result(call, dtype, shape, result);
  for (int64_t i = 0, first = 0; joined && i < count; first += parts[i++].shape.extent[dimension]) {
    kk_view place = *result, converted = {0};
    kk_view_slice(&place, dimension, first, parts[i].shape.extent[dimension], 1);
    joined =
        kk_view_as(call, &parts[i], dtype, &converted) && kk_view_copy(call, &place, &converted);
    kk_view_release(&converted);
  }
  return joined;
}
