#include "spatial/shepard.h"

#include "array/elementwise.h"
#include "array/reduction.h"
#include "array/selection.h"
#include "device/device.h"
#include "spatial/points.h"

#include <inttypes.h>
#include <math.h>

static bool check_value_shape(const kk_call *call, const kk_view *points, const kk_view *values) {
  if (values->shape.rank == 1 && kk_rows_of(values) == kk_rows_of(points))
    return true;
  return kk_fail(call->status, KK_INVALID,
                 "values must have shape [%" PRId64 "], one for each of the points, not %s",
                 kk_rows_of(points), kk_shape_phrase(&values->shape).text);
}

// Predicts each sample that has a value from the others that do, and leaves the rest NaN.
static bool predict_those_with_values(const kk_call *call, const kk_shepard_request *request,
                                      kk_view *result) {
  const kk_operand values = kk_view_operand(request->values);
  kk_view has_value = {0}, points = {0}, kept = {0}, predicted = {0}, places = {0};
  kk_shepard_request among_kept = *request;
  among_kept.points = &points;
  among_kept.values = &kept;
  among_kept.index = NULL;
  const kk_element not_a_number = {.bits = 0x7ff800007fc00000}; // NaN in either precision
  const bool done =
      kk_evaluate(call, &(kk_expression){KK_EQUAL, 2, {values, values}, false}, &has_value) &&
      kk_filter(call, request->points, &has_value, &points) &&
      kk_filter(call, request->values, &has_value, &kept) &&
      kk_shepard(call, &among_kept, &predicted) &&
      kk_cumulative_sum(call, &has_value, 0, false, &places) &&
      kk_update(call, &places, KK_MULTIPLY, kk_view_operand(&has_value)) &&
      kk_take(call, &predicted, &places, &not_a_number, result);
  kk_view *const temporaries[] = {&has_value, &points, &kept, &predicted, &places};
  for (size_t i = 0; i < sizeof temporaries / sizeof(kk_view *); i++)
    kk_view_release(temporaries[i]);
  return done;
}

bool kk_shepard(const kk_call *outer, const kk_shepard_request *request, kk_view *result) {
  const kk_view *points = request->points, *values = request->values;
  const kk_view *queries = request->queries ? request->queries : points;
  const kk_metric metric = request->within.metric;
  kk_call call = kk_call_on(outer, points->space);
  kk_dtype dtype = KK_FLOAT32;
  kk_shepard_job job = {.within = request->within,
                        .power = request->power,
                        .min_points = request->min_points,
                        .leaves_one_out = !request->queries,
                        .index = request->index ? request->index->tree : NULL};
  job.within.radius = kk_widen_radius(request->within.radius, points, queries);
  if (!kk_admit(&call, &dtype, "points", points) || !kk_admit(&call, &dtype, "values", values) ||
      !kk_admit(&call, &dtype, "queries", queries) ||
      !kk_check_point_shape(&call, "points", points, metric) ||
      !kk_check_point_shape(&call, "queries", queries, metric) ||
      !kk_check_same_dimension(&call, points, queries) ||
      !check_value_shape(&call, points, values) ||
      !kk_survey_samples(&call, points, request->index ? &request->index->survey : NULL, values,
                         queries, &job))
    return false;
  if (job.leaves_one_out && job.values.survey.nan_count > 0)
    return predict_those_with_values(&call, request, result);
  const bool has_work = kk_rows_of(queries) > 0 && kk_rows_of(points) > job.values.survey.nan_count;
  return kk_create_spatial_result(&call, dtype, kk_rows_of(queries), 0, "interpolated", result,
                                  &job.result) &&
         (has_work ? KK_ENGINE(&call, spatial->shepard, &job)
                   : kk_fill_with_real(&call, result, NAN));
}
