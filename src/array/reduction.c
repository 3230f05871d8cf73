#include "array/reduction.h"

#include "array/elementwise.h"
#include "array/promotion.h"
#include "device/device.h"
#include "runtime/copy.h"

typedef struct {
  const kk_call *call;
  kk_reduce_job job;
  kk_shape shape;
} lanes_to_reduce;

static bool run(lanes_to_reduce *lanes, kk_reducer reducer, kk_dtype dtype, kk_view *result) {
  if (!kk_view_create_result(lanes->call, dtype, lanes->shape, result))
    return false;
  lanes->job.reducer = reducer;
  lanes->job.result = kk_view_data(result);
  lanes->job.result_dtype = dtype;
  return KK_ENGINE(lanes->call, arrays->reduce, &lanes->job);
}

// Divides by each lane's count, less `ddof`; by zero where that is not positive.
static bool divide_by_count(lanes_to_reduce *lanes, double ddof, kk_view *totals) {
  const kk_call *call = lanes->call;
  const double count = (double)lanes->job.in.length - ddof;
  if (!lanes->job.skip_nan)
    return kk_update(call, totals, KK_DIVIDE, kk_real_operand(count > 0 ? count : 0));
  kk_view counts = {0};
  const bool divided =
      run(lanes, KK_COUNT_NUMBERS, KK_FLOAT64, &counts) &&
      (ddof == 0 || (kk_update(call, &counts, KK_SUBTRACT, kk_real_operand(ddof)) &&
                     kk_update(call, &counts, KK_MAXIMUM, kk_real_operand(0)))) &&
      kk_update(call, totals, KK_DIVIDE, kk_view_operand(&counts));
  kk_view_release(&counts);
  return divided;
}

// Squares less the mean's square would cancel, so distances are taken from a centre. Where the
// engine corrects them, the mean of a lane's start will do, and saves a pass. That is at most eight
// standard deviations from the true mean, which costs at most six bits.
static bool find_moment(lanes_to_reduce *lanes, const kk_reduction *request, kk_dtype dtype,
                        kk_view *result) {
  const kk_call *call = lanes->call;
  const bool spreads = request->statistic != KK_STATISTIC_MEAN;
  const int64_t length = lanes->job.in.length;
  if (spreads && !lanes->job.skip_nan && length > 8 && kk_engine_of(call->space) &&
      kk_engine_of(call->space)->arrays->corrects_squares)
    lanes->job.in.length = kk_clamp(kk_divide_up(length, 64), 4, length);
  kk_view means = {0}, spread = {0};
  bool found =
      run(lanes, kk_is_real(request->view->dtype) ? KK_TOTAL : KK_REAL_TOTAL, KK_FLOAT64, &means) &&
      divide_by_count(lanes, 0, &means);
  lanes->job.in.length = length;
  if (found && spreads) {
    lanes->job.centres = (const double *)kk_view_data(&means);
    found = run(lanes, KK_SQUARES, KK_FLOAT64, &spread) &&
            divide_by_count(lanes, request->ddof, &spread) &&
            (request->statistic == KK_STATISTIC_VAR ||
             kk_update(call, &spread, KK_SQRT, kk_real_operand(0)));
  }
  found = found && kk_view_as(call, spreads ? &spread : &means, dtype, result);
  kk_view_release(&means);
  kk_view_release(&spread);
  return found;
}

kk_dtype kk_statistic_dtype(const kk_reduction *request) {
  const kk_dtype own = request->view->dtype;
  const kk_dtype dtype = own == KK_FLOAT32 && request->dimension < 0 ? KK_FLOAT64 : own;
  switch (request->statistic) {
  case KK_STATISTIC_SUM:
  case KK_STATISTIC_PROD:
    return kk_sum_dtype(dtype);
  case KK_STATISTIC_MIN:
  case KK_STATISTIC_MAX:
    return dtype;
  case KK_STATISTIC_ARGMIN:
  case KK_STATISTIC_ARGMAX:
    return KK_INT64;
  case KK_STATISTIC_ANY:
  case KK_STATISTIC_ALL:
    return KK_BOOL;
  default:
    return kk_real_dtype(dtype);
  }
}

bool kk_reduce(const kk_call *call, const kk_reduction *request, kk_view *result) {
  static const kk_reducer reducers[] = {KK_TOTAL,         KK_PRODUCT,        KK_LEAST,
                                        KK_GREATEST,      KK_PLACE_OF_LEAST, KK_PLACE_OF_GREATEST,
                                        KK_COUNT_NONZERO, KK_ALL_NONZERO};
  const kk_view *view = request->view;
  const kk_statistic statistic = request->statistic;
  const bool places = statistic == KK_STATISTIC_ARGMIN || statistic == KK_STATISTIC_ARGMAX;
  const bool picks = places || statistic == KK_STATISTIC_MIN || statistic == KK_STATISTIC_MAX;
  const int dimension = request->dimension < 0 && !places ? KK_ANY_ORDER : request->dimension;
  lanes_to_reduce lanes = {call,
                           {.skip_nan = request->skip_nan && kk_is_real(view->dtype)},
                           kk_shape_across(&view->shape, dimension)};
  kk_view copy;
  const bool reduced =
      kk_lanes_of(call, view, dimension, &lanes.job.in, &copy) &&
      (!picks || lanes.job.in.length > 0 ||
       kk_fail(call->status, KK_INVALID, "there is no element to choose: the view's shape is %s",
               kk_shape_phrase(&view->shape).text)) &&
      (statistic >= KK_STATISTIC_MEAN
           ? find_moment(&lanes, request, kk_statistic_dtype(request), result)
           : run(&lanes, reducers[statistic], kk_statistic_dtype(request), result));
  kk_view_release(&copy);
  return reduced;
}

bool kk_reduce_whole(const kk_call *call, const kk_reduction *request, kk_element *value,
                     kk_dtype *dtype) {
  kk_reduction whole = *request;
  whole.dimension = KK_ROW_MAJOR;
  *dtype = kk_statistic_dtype(&whole);
  value->bits = 0;
  if (!kk_device_start(whole.view->space, call->status))
    return false;
  if (whole.statistic == KK_STATISTIC_SUM && !whole.skip_nan &&
      kk_engine_of(whole.view->space)->sum)
    return kk_view_sum(call, whole.view, value);
  kk_view result = {0};
  const bool found = kk_reduce(call, &whole, &result) && kk_view_load(call, &result, 0, value);
  kk_view_release(&result);
  return found;
}

static bool zero_nans(const kk_call *call, const kk_view *view, kk_view *result) {
  const kk_operand values = kk_view_operand(view);
  kk_view is_number = {0};
  const bool zeroed =
      kk_evaluate(call, &(kk_expression){KK_EQUAL, 2, {values, values}, false}, &is_number) &&
      kk_evaluate(
          call,
          &(kk_expression){
              KK_WHERE, 3, {values, kk_real_operand(0), kk_view_operand(&is_number)}, false},
          result);
  kk_view_release(&is_number);
  return zeroed;
}

bool kk_cumulative_sum(const kk_call *call, const kk_view *view, int dimension, bool skip_nan,
                       kk_view *result) {
  const kk_shape shape = dimension < 0 ? (kk_shape){1, {kk_shape_size(&view->shape)}} : view->shape;
  const bool skips = skip_nan && kk_is_real(view->dtype);
  kk_view numbers = {0}, copy = {0};
  kk_lanes lanes;
  const bool summed = (!skips || zero_nans(call, view, &numbers)) &&
                      kk_lanes_of(call, skips ? &numbers : view, dimension, &lanes, &copy) &&
                      kk_view_create_result(call, kk_sum_dtype(view->dtype), shape, result) &&
                      KK_ENGINE(call, arrays->accumulate, &lanes, kk_view_data(result));
  kk_view_release(&numbers);
  kk_view_release(&copy);
  return summed;
}
