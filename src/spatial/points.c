#include "spatial/points.h"

#include "array/elementwise.h"
#include "device/device.h"
#include "runtime/copy.h"
#include "runtime/reshape.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// The index numbers its rows in 32 bits.
static const int64_t most_rows = INT32_MAX - 64;

static const double finite_limits[KK_MAX_DIMENSIONS] = {DBL_MAX, DBL_MAX, DBL_MAX};
static const double latlon_limits[KK_MAX_DIMENSIONS] = {90, 360, 0};

// An empty list, such as kk.from{}, stands for no points of any dimension.
static bool is_empty_list(const kk_view *view) {
  return view->shape.rank == 1 && kk_rows_of(view) == 0;
}

bool kk_admit(kk_call *call, kk_dtype *dtype, const char *name, const kk_view *view) {
  if (kk_dtype_kind(view->dtype) != KK_KIND_FLOAT)
    return kk_fail(call->status, KK_INVALID,
                   "%s must be float32 or float64, not %s (use :astype(\"float64\"))", name,
                   kk_dtype_names[view->dtype]);
  if (kk_memory_of(view->space) != kk_memory_of(call->space))
    return kk_fail(call->status, KK_INVALID,
                   "points are on %s and %s on %s: move one of them with :to()",
                   kk_space_names[call->space], name, kk_space_names[view->space]);
  call->space = kk_joint_space(call->space, view->space);
  if (view->dtype == KK_FLOAT64)
    *dtype = KK_FLOAT64;
  return true;
}

bool kk_check_point_shape(const kk_call *call, const char *name, const kk_view *view,
                          kk_metric metric) {
  if (is_empty_list(view))
    return true;
  if (view->shape.rank != 2)
    return kk_fail(call->status, KK_INVALID,
                   "%s must have shape [n, d], a row for each point, not %s (see :reshape())", name,
                   kk_shape_phrase(&view->shape).text);
  const int64_t columns = view->shape.extent[1];
  if (metric == KK_LATLON && columns != 2)
    return kk_fail(call->status, KK_INVALID,
                   "%s must have shape [n, 2], latitude and longitude, not %s", name,
                   kk_shape_phrase(&view->shape).text);
  if (columns < 1 || columns > KK_MAX_DIMENSIONS)
    return kk_fail(call->status, KK_INVALID, "%s must have shape [n, d], d from 1 to 3, not %s",
                   name, kk_shape_phrase(&view->shape).text);
  return kk_rows_of(view) <= most_rows ||
         kk_fail(call->status, KK_INVALID, "%s has %" PRId64 " rows, and the limit is %" PRId64,
                 name, kk_rows_of(view), most_rows);
}

bool kk_check_same_dimension(const kk_call *call, const kk_view *points, const kk_view *queries) {
  if (is_empty_list(points) || is_empty_list(queries) ||
      points->shape.extent[1] == queries->shape.extent[1])
    return true;
  return kk_fail(call->status, KK_INVALID,
                 "points have shape %s and queries %s: they need the same number of columns",
                 kk_shape_phrase(&points->shape).text, kk_shape_phrase(&queries->shape).text);
}

static bool refuse_row(const kk_call *call, const char *name, const kk_view *view, int64_t row,
                       const double *limits) {
  for (int column = 0; column < KK_MAX_DIMENSIONS && column < view->shape.extent[1]; column++) {
    kk_element element;
    if (!kk_view_load(call, view, row * view->stride[0] + column * view->stride[1], &element))
      return false;
    double value = kk_load_real(view->dtype, &element);
    if (!isfinite(value))
      return kk_fail(call->status, KK_INVALID, "%s row %" PRId64 ": coordinate %d is %s", name,
                     row + 1, column + 1, isnan(value) ? "NaN" : "infinite");
    if (fabs(value) > limits[column])
      return kk_fail(call->status, KK_INVALID, "%s row %" PRId64 ": %s %.*g is outside -%g to %g%s",
                     name, row + 1, column ? "longitude" : "latitude",
                     view->dtype == KK_FLOAT32 ? 7 : 15, value, limits[column], limits[column],
                     column ? "" : "; the columns may be swapped (latitude comes first)");
  }
  return kk_fail(call->status, KK_FAILED, "%s changed while it was being read", name);
}

static const double *limits_for(kk_metric metric) {
  return metric == KK_LATLON ? latlon_limits : finite_limits;
}

static bool check_points(const kk_call *call, const char *name, const kk_view *view,
                         kk_metric metric, const kk_survey *found) {
  int64_t row = found->first_nan < found->first_outside ? found->first_nan : found->first_outside;
  return row == INT64_MAX || refuse_row(call, name, view, row, limits_for(metric));
}

bool kk_survey_points(const kk_call *call, const char *name, const kk_view *view, kk_metric metric,
                      kk_surveyed *table) {
  table->array = kk_view_array(view);
  return KK_ENGINE(call, spatial->survey, limits_for(metric), table) &&
         check_points(call, name, view, metric, &table->survey);
}

// Distances are compared as squares under one scale, which cannot serve both ends of a double's
// range. Such a mix is nearly always a no-data value among real coordinates.
static bool check_magnitudes(const kk_call *call, const char *name, const kk_surveyed *table,
                             const kk_surveyed *other) {
  const double limit = fmax(1e150, 1e285 * fmin(table->survey.smallest, other->survey.smallest));
  bool within = true;
  for (int d = 0; d < KK_MAX_DIMENSIONS; d++)
    within &= -table->survey.low[d] <= limit && table->survey.high[d] <= limit;
  kk_surveyed again = *table;
  return within ||
         (KK_ENGINE(call, spatial->survey, ((const double[]){limit, limit, limit}), &again) &&
          kk_fail(call->status, KK_INVALID,
                  "%s row %" PRId64 ": a coordinate is over 1e285 times as large as another, so "
                  "distances would be lost (is it a no-data value?)",
                  name, again.survey.first_outside + 1));
}

bool kk_check_joint_range(const kk_call *call, const kk_surveyed *points,
                          const kk_surveyed *queries) {
  return check_magnitudes(call, "points", points, queries) &&
         check_magnitudes(call, "queries", queries, points);
}

static bool check_values(const kk_call *call, const kk_survey *found) {
  return found->first_outside == INT64_MAX ||
         kk_fail(call->status, KK_INVALID,
                 "values row %" PRId64 " is infinite (NaN marks a sample to skip)",
                 found->first_outside + 1);
}

bool kk_survey_values(const kk_call *call, const kk_view *view, kk_surveyed *table) {
  table->array = kk_view_array(view);
  return KK_ENGINE(call, spatial->survey, finite_limits, table) &&
         check_values(call, &table->survey);
}

bool kk_survey_samples(const kk_call *call, const kk_view *points, const kk_survey *known,
                       const kk_view *values, const kk_view *queries, kk_shepard_job *job) {
  const kk_metric metric = job->within.metric;
  if (known)
    job->points.survey = *known;
  job->points.array = kk_view_array(points);
  job->values.array = kk_view_array(values);
  job->queries.array = kk_view_array(queries);
  const kk_surveys surveys = {known ? 2 : 3,
                              {finite_limits, limits_for(metric), limits_for(metric)},
                              {&job->values, &job->queries, &job->points}};
  return KK_ENGINE(call, spatial->survey_together, &surveys) &&
         (known || check_points(call, "points", points, metric, &job->points.survey)) &&
         check_points(call, "queries", queries, metric, &job->queries.survey) &&
         kk_check_joint_range(call, &job->points, &job->queries) &&
         check_values(call, &job->values.survey);
}

static bool leaves_box(const kk_surveyed *table, const double *period, int d) {
  return period[d] > 0 && table->array.shape[0] > 0 && d < table->array.shape[1] &&
         (table->survey.low[d] < 0 || table->survey.high[d] > period[d]);
}

bool kk_wrap_in_place(const kk_call *call, const kk_view *points, const double *period,
                      kk_surveyed *table) {
  bool done = true;
  for (int d = 0; done && d < KK_MAX_DIMENSIONS; d++) {
    if (!leaves_box(table, period, d))
      continue;
    kk_view column = *points, rest = {0};
    kk_view_select(&column, 1, d);
    done = kk_evaluate(
               call,
               &(kk_expression){
                   KK_MODULO, 2, {kk_view_operand(&column), kk_real_operand(period[d])}, false},
               &rest) &&
           kk_view_copy(call, &column, &rest);
    kk_view_release(&rest);
  }
  return done && kk_survey_points(call, "points", points, KK_EUCLIDEAN, table);
}

bool kk_wrap_points(const kk_call *call, const kk_view *points, const double *period,
                    kk_surveyed *table, kk_view *wrapped) {
  if (!leaves_box(table, period, 0) && !leaves_box(table, period, 1) &&
      !leaves_box(table, period, 2))
    return true;
  return kk_view_clone(call, points, KK_LAYOUT_RIGHT, wrapped) &&
         kk_wrap_in_place(call, wrapped, period, table);
}

bool kk_create_spatial_result(const kk_call *call, kk_dtype dtype, int64_t rows, int64_t columns,
                              const char *label, kk_view *view, kk_array *array) {
  const kk_view_plan plan = {dtype, {columns ? 2 : 1, {rows, columns}}, KK_LAYOUT_RIGHT, label};
  if (!kk_view_create_uninitialized(call, &plan, view))
    return false;
  *array = kk_view_array(view);
  return true;
}

bool kk_fill_with_real(const kk_call *call, const kk_view *view, double value) {
  kk_element element = {.real = value};
  if (view->dtype == KK_FLOAT32)
    memcpy(&element, &(float){(float)value}, sizeof(float));
  return kk_view_fill(call, view, element);
}

double kk_widen_radius(double radius, const kk_view *points, const kk_view *queries) {
  if (points->dtype != KK_FLOAT32 || queries->dtype != KK_FLOAT32 || radius == 0 ||
      radius >= FLT_MAX)
    return radius;
  const float nearest = (float)radius, below = nearest > radius ? nextafterf(nearest, 0) : nearest;
  const double halfway = ((double)below + nextafterf(below, INFINITY)) / 2;
  return fmax(radius, (float)halfway == below ? halfway : nextafter(halfway, 0));
}
