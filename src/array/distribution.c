#include "array/distribution.h"

#include "array/promotion.h"
#include "array/sequence.h"
#include "device/device.h"
#include "runtime/copy.h"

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
  bool is_done = false;
  bool found = kk_view_dense(call, fractions, KK_LAYOUT_RIGHT, &there) &&
               kk_view_create_result(call, job.result_dtype, shape, result);
  if (found) {
    job.fractions = (const double *)kk_view_data(&there);
    job.result = kk_view_data(result);
  }
  if (found && kk_engine_of(call->space)->arrays->select_quantiles) {
    found = kk_lanes_of(call, view, dimension < 0 ? KK_ANY_ORDER : dimension, &job.in, &copy) &&
            KK_ENGINE(call, arrays->select_quantiles, &job, &is_done);
    kk_view_release(&copy);
  }
  found = found && (is_done ||
                    (kk_sort(call, &(kk_sorting){.view = view, .dimension = dimension}, &sorted) &&
                     kk_lanes_of(call, &sorted, dimension, &job.in, &copy) &&
                     KK_ENGINE(call, arrays->quantile, &job)));
  kk_view_release(&sorted);
  kk_view_release(&there);
  kk_view_release(&copy);
  return found;
}

static bool space_edges(const kk_call *call, const kk_binning *request, const kk_lanes *values,
                        kk_view *edges) {
  double low = request->low, high = request->high, least = INFINITY, greatest = -INFINITY;
  if ((isnan(low) || isnan(high)) && !KK_ENGINE(call, arrays->bounds, values, &least, &greatest))
    return false;
  low = isnan(low) && least <= greatest ? least : low;
  high = isnan(high) && least <= greatest ? greatest : high;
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

static bool count_into(const kk_call *call, const kk_binning *request, kk_histogram_job *job,
                       kk_view *totals, kk_view *edges) {
  if (!(request->edges ? copy_edges(call, request->edges, edges)
                       : space_edges(call, request, &job->in, edges)))
    return false;
  job->edges = (const double *)kk_view_data(edges);
  job->bins = edges->shape.extent[0] - 1;
  if (job->bins > KK_MOST_BINS)
    return kk_fail(call->status, KK_INVALID, "the limit is %d bins", KK_MOST_BINS);
  if (!kk_view_create_result(call, request->weights ? KK_FLOAT64 : KK_INT64,
                             (kk_shape){1, {job->bins}}, totals))
    return false;
  job->totals = kk_view_data(totals);
  return KK_ENGINE(call, arrays->histogram, job);
}

bool kk_histogram(const kk_call *call, const kk_binning *request, kk_view *totals, kk_view *edges) {
  const kk_view *weights = request->weights;
  if (weights && !kk_shape_equal(&weights->shape, &request->view->shape))
    return kk_fail(call->status, KK_INVALID, "the weights have shape %s, and the view %s",
                   kk_shape_phrase(&weights->shape).text,
                   kk_shape_phrase(&request->view->shape).text);
  kk_histogram_job job = {.even = !request->edges};
  kk_view copy = {0}, reals = {0}, weights_copy = {0};
  const bool counted =
      kk_lanes_of(call, request->view, weights ? KK_ROW_MAJOR : KK_ANY_ORDER, &job.in, &copy) &&
      (!weights || (kk_view_as(call, weights, KK_FLOAT64, &reals) &&
                    kk_lanes_of(call, &reals, KK_ROW_MAJOR, &job.weights, &weights_copy))) &&
      count_into(call, request, &job, totals, edges);
  kk_view_release(&copy);
  kk_view_release(&reals);
  kk_view_release(&weights_copy);
  return counted;
}

bool kk_search_sorted(const kk_call *call, const kk_view *sorted, const kk_view *values,
                      bool after_equals, kk_view *result) {
  if (sorted->shape.rank != 1)
    return kk_fail(call->status, KK_INVALID, "the sorted view must be a list, not of shape %s",
                   kk_shape_phrase(&sorted->shape).text);
  const kk_dtype dtype = kk_promote(sorted->dtype, values->dtype);
  kk_search_job job = {.after_equals = after_equals};
  kk_view held[4] = {{0}};
  bool found = kk_view_as(call, sorted, dtype, &held[0]) &&
               kk_lanes_of(call, &held[0], 0, &job.sorted, &held[1]) &&
               kk_view_as(call, values, dtype, &held[2]) &&
               kk_lanes_of(call, &held[2], KK_ROW_MAJOR, &job.values, &held[3]) &&
               kk_view_create_result(call, KK_INT64, values->shape, result);
  if (found) {
    job.places = (int64_t *)kk_view_data(result);
    found = KK_ENGINE(call, arrays->search, &job);
  }
  for (int i = 0; i < 4; i++)
    kk_view_release(&held[i]);
  return found;
}
