#include "core/distribution.h"

#include "core/copy.h"
#include "core/promotion.h"
#include "core/reduction.h"
#include "core/runtime.h"
#include "core/sequence.h"

#include <inttypes.h>
#include <math.h>

bool kk_sort(const kk_call *call, const kk_sorting *request, kk_view *result) {
  const kk_view *view = request->view;
  const int64_t size = kk_shape_size(&view->shape);
  if (size > INT32_MAX)
    return kk_fail(call->status, KK_INVALID,
                   "the view has %" PRId64 " elements, and the limit is %d", size, INT32_MAX);
  kk_sort_job job = {.descending = request->descending};
  kk_view copy;
  bool sorted =
      kk_lanes_of(call, view, request->dimension, &job.in, &copy) &&
      kk_view_create_result(call, request->gives_places ? KK_INT64 : view->dtype,
                            request->dimension < 0 ? (kk_shape){1, {size}} : view->shape, result);
  if (sorted) {
    job.places = request->gives_places ? (int64_t *)kk_view_data(result) : NULL;
    job.values = request->gives_places ? NULL : kk_view_data(result);
    sorted = KK_ENGINE(call, arrays->sort, &job);
  }
  kk_view_release(&copy);
  return sorted;
}

static double number_at(const kk_view *list, int64_t i) {
  return ((const double *)kk_view_data(list))[list->shape.rank ? i * list->stride[0] : 0];
}

bool kk_quantiles(const kk_call *call, const kk_view *view, const kk_view *fractions, int dimension,
                  bool skip_nan, kk_view *result) {
  kk_quantile_job job = {.skip_nan = skip_nan, .count = kk_shape_size(&fractions->shape)};
  for (int64_t i = 0; i < job.count; i++)
    if (!(number_at(fractions, i) >= 0 && number_at(fractions, i) <= 1))
      return kk_fail(call->status, KK_INVALID, "q must be from 0 to 1, not %.14g",
                     number_at(fractions, i));
  const kk_shape across = kk_shape_across(&view->shape, dimension);
  kk_shape shape = fractions->shape;
  for (int d = 0; d < across.rank; d++)
    shape.extent[shape.rank++] = across.extent[d];
  job.result_dtype = dimension < 0 && !shape.rank ? KK_FLOAT64 : kk_real_dtype(view->dtype);

  kk_view sorted = {0}, there = {0}, copy = {0};
  bool found = kk_sort(call, &(kk_sorting){.view = view, .dimension = dimension}, &sorted) &&
               kk_lanes_of(call, &sorted, dimension, &job.sorted, &copy) &&
               kk_view_dense(call, fractions, KK_LAYOUT_RIGHT, &there) &&
               kk_view_create_result(call, job.result_dtype, shape, result);
  if (found) {
    job.fractions = (const double *)kk_view_data(&there);
    job.result = kk_view_data(result);
    found = KK_ENGINE(call, arrays->quantile, &job);
  }
  kk_view_release(&sorted);
  kk_view_release(&there);
  kk_view_release(&copy);
  return found;
}

// Leaves `bound` as it is if it is a number already, or if the view has none.
static bool find_bound(const kk_call *call, const kk_view *view, kk_statistic which,
                       double *bound) {
  kk_element value;
  kk_dtype dtype = KK_FLOAT64;
  if (!isnan(*bound) || kk_shape_size(&view->shape) == 0)
    return true;
  if (!kk_reduce_whole(call, &(kk_reduction){.view = view, .statistic = which, .skip_nan = true},
                       &value, &dtype))
    return false;
  *bound = kk_load_real(dtype, &value);
  return true;
}

static bool space_edges(const kk_call *call, const kk_binning *request, kk_view *edges) {
  double low = request->low, high = request->high;
  if (!find_bound(call, request->view, KK_STATISTIC_MIN, &low) ||
      !find_bound(call, request->view, KK_STATISTIC_MAX, &high))
    return false;
  if (isnan(low))
    low = isnan(high) ? 0 : high - 1;
  if (isnan(high))
    high = low + 1;
  if (!(low <= high) || isinf(high - low) || isinf(low))
    return kk_fail(call->status, KK_INVALID,
                   "the bins would run from %.14g to %.14g: give a finite min below max", low,
                   high);
  const double margin = low == high ? 0.5 : 0;
  const kk_view_plan plan = {KK_FLOAT64, {1, {request->bins + 1}}, KK_LAYOUT_RIGHT, ""};
  return kk_generate(call, &plan, kk_even_steps(low - margin, high + margin, request->bins + 1),
                     edges);
}

static bool copy_edges(const kk_call *call, const kk_view *given, kk_view *edges) {
  if (given->shape.rank != 1 || given->shape.extent[0] < 2)
    return kk_fail(call->status, KK_INVALID,
                   "the edges must be a list of two or more, not of shape %s",
                   kk_shape_phrase(&given->shape).text);
  for (int64_t i = 1; i < given->shape.extent[0]; i++)
    if (!(number_at(given, i - 1) <= number_at(given, i)))
      return kk_fail(call->status, KK_INVALID,
                     "the edges must ascend, but edge %" PRId64 " is %.14g and the next %.14g", i,
                     number_at(given, i - 1), number_at(given, i));
  return kk_view_clone(call, given, KK_LAYOUT_RIGHT, edges);
}

bool kk_histogram(const kk_call *call, const kk_binning *request, kk_view *counts, kk_view *edges) {
  if (!(request->edges ? copy_edges(call, request->edges, edges)
                       : space_edges(call, request, edges)))
    return false;
  kk_histogram_job job = {.edges = (const double *)kk_view_data(edges),
                          .bins = edges->shape.extent[0] - 1,
                          .even = !request->edges};
  kk_view copy;
  bool counted = kk_lanes_of(call, request->view, KK_ANY_ORDER, &job.in, &copy) &&
                 kk_view_create_result(call, KK_INT64, (kk_shape){1, {job.bins}}, counts);
  if (counted) {
    job.counts = (int64_t *)kk_view_data(counts);
    counted = KK_ENGINE(call, arrays->histogram, &job);
  }
  kk_view_release(&copy);
  return counted;
}
