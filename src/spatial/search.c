#include "spatial/search.h"

#include "array/elementwise.h"
#include "array/reduction.h"
#include "array/selection.h"
#include "device/device.h"
#include "runtime/copy.h"
#include "runtime/reshape.h"
#include "spatial/points.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool create_result(const kk_call *call, kk_dtype dtype, int64_t rows, int64_t columns,
                          const char *label, kk_view *view, kk_array *array) {
  const kk_view_plan plan = {dtype, {columns ? 2 : 1, {rows, columns}}, KK_LAYOUT_RIGHT, label};
  if (!kk_view_create_uninitialized(call, &plan, view))
    return false;
  *array = kk_view_array(view);
  return true;
}

static bool fill_with_real(const kk_call *call, const kk_view *view, double value) {
  kk_element element = {.real = value};
  if (view->dtype == KK_FLOAT32)
    memcpy(&element, &(float){(float)value}, sizeof(float));
  return kk_view_fill(call, view, element);
}

// Between float32 points, distances are reported as float32. A radius takes in every distance that
// is reported as no more than it.
static double widen_radius(double radius, const kk_view *points, const kk_view *queries) {
  if (points->dtype != KK_FLOAT32 || queries->dtype != KK_FLOAT32 || radius == 0 ||
      radius >= FLT_MAX)
    return radius;
  const float nearest = (float)radius, below = nearest > radius ? nextafterf(nearest, 0) : nearest;
  const double halfway = ((double)below + nextafterf(below, INFINITY)) / 2;
  return fmax(radius, (float)halfway == below ? halfway : nextafter(halfway, 0));
}

static void free_index(kk_buffer *buffer) {
  kk_engine_of(buffer->space)->spatial->free_index(buffer->context);
}

bool kk_index_build(const kk_call *outer, const kk_view *points, kk_metric metric, kk_view *copy,
                    kk_index *index) {
  kk_call call = kk_call_on(outer, points->space);
  kk_dtype dtype = KK_FLOAT32;
  kk_view plain = {0};
  *index = (kk_index){0};
  if (!kk_admit(&call, &dtype, "points", points) ||
      !kk_check_point_shape(&call, "points", points, metric) ||
      !kk_view_clone(&call, points, KK_LAYOUT_RIGHT, &plain))
    return false;
  *copy = plain;
  copy->buffer = kk_buffer_borrow(&call, plain.buffer->data, plain.buffer->bytes, "kk.index");
  if (!copy->buffer) {
    kk_view_release(&plain);
    return false;
  }
  copy->buffer->lender = plain.buffer;
  kk_surveyed table;
  if (!kk_survey_points(&call, "points", copy, metric, &table) ||
      !kk_check_joint_range(&call, &table, &table) ||
      (kk_rows_of(copy) > 0 &&
       !KK_ENGINE(&call, spatial->build_index, &table, metric, &copy->buffer->context)))
    return false;
  copy->buffer->deleter = copy->buffer->context ? free_index : NULL;
  *index = (kk_index){table.survey, copy->buffer->context};
  return true;
}

static bool survey_indexed(const kk_call *call, const kk_view *points, const kk_index *index,
                           kk_metric metric, kk_surveyed *table) {
  if (!index)
    return kk_survey_points(call, "points", points, metric, table);
  *table = (kk_surveyed){kk_view_array(points), index->survey};
  return true;
}

// Points are their own two ends.
static bool split_ends(const kk_call *call, const char *name, const kk_view *view,
                       kk_view ends[2]) {
  ends[0] = ends[1] = *view;
  if (view->shape.rank != 3)
    return true;
  if (view->shape.extent[1] != 2)
    return kk_fail(call->status, KK_INVALID,
                   "%s must have shape [n, d], or [n, 2, d] as segments, not %s", name,
                   kk_shape_phrase(&view->shape).text);
  kk_view_select(&ends[0], 1, 0);
  kk_view_select(&ends[1], 1, 1);
  return true;
}

static bool survey_far_ends(const kk_call *call, const char *name, const kk_view *view,
                            const kk_view *far, kk_metric metric, kk_surveyed *table) {
  return view->shape.rank != 3 || kk_survey_points(call, name, far, metric, table);
}

static bool survey_search(const kk_call *call, const kk_nearest_request *request,
                          kk_segments_job *job) {
  const kk_view *points = request->points, *queries = request->queries ? request->queries : points;
  const char *name = points->shape.rank == 3 ? "segments" : "points";
  const kk_metric metric = request->within.metric;
  kk_nearest_job *starts = &job->starts;
  kk_view own[2], asked[2];
  if (!split_ends(call, name, points, own) || !split_ends(call, "queries", queries, asked) ||
      !kk_check_point_shape(call, name, own, metric) ||
      !kk_check_point_shape(call, "queries", asked, metric) ||
      !kk_check_same_dimension(call, own, asked) ||
      !(request->index ? survey_indexed(call, own, request->index, metric, &starts->points)
                       : kk_survey_points(call, name, own, metric, &starts->points)))
    return false;
  job->point_ends = starts->points;
  if (!survey_far_ends(call, name, points, &own[1], metric, &job->point_ends))
    return false;
  starts->queries = starts->points;
  if (request->queries && !kk_survey_points(call, "queries", asked, metric, &starts->queries))
    return false;
  job->query_ends = request->queries ? starts->queries : job->point_ends;
  return (!request->queries ||
          survey_far_ends(call, "queries", queries, &asked[1], metric, &job->query_ends)) &&
         kk_check_joint_range(call, &starts->points, &starts->queries) &&
         kk_check_joint_range(call, &job->point_ends, &job->query_ends);
}

static bool check_groups(const kk_call *call, const kk_nearest_request *request) {
  const kk_view *groups = request->groups;
  if (request->queries)
    return kk_fail(call->status, KK_INVALID, "groups cannot go with queries, which belong to none");
  if (groups->shape.rank != 1 || kk_rows_of(groups) != kk_rows_of(request->points))
    return kk_fail(call->status, KK_INVALID,
                   "groups must have shape [%" PRId64 "], one for each row, not %s",
                   kk_rows_of(request->points), kk_shape_phrase(&groups->shape).text);
  if (kk_memory_of(groups->space) != kk_memory_of(call->space))
    return kk_fail(call->status, KK_INVALID,
                   "points are on %s and groups on %s: move one with :to()",
                   kk_space_names[call->space], kk_space_names[groups->space]);
  kk_surveyed table = {.survey.first_nan = INT64_MAX};
  if (kk_dtype_kind(groups->dtype) == KK_KIND_FLOAT && !kk_survey_values(call, groups, &table))
    return false;
  return table.survey.first_nan == INT64_MAX ||
         kk_fail(call->status, KK_INVALID, "groups row %" PRId64 " is NaN",
                 table.survey.first_nan + 1);
}

static bool search_segments(const kk_call *call, kk_segments_job *job) {
  const int64_t count = job->starts.points.array.shape[0];
  int64_t undefined = INT64_MAX;
  job->undefined = &undefined;
  const bool searched = KK_ENGINE(call, spatial->nearest_segments, job);
  job->undefined = NULL;
  return searched &&
         (undefined == INT64_MAX ||
          kk_fail(call->status, KK_INVALID,
                  "%s row %" PRId64 ": its ends are opposite each other, so no one arc joins them",
                  undefined < count ? "segments" : "queries",
                  undefined + 1 - (undefined < count ? 0 : count)));
}

bool kk_nearest(const kk_call *outer, const kk_nearest_request *request, kk_view *distances,
                kk_view *indices) {
  const kk_view *points = request->points, *queries = request->queries ? request->queries : points;
  const int64_t k = request->within.k, rows = kk_rows_of(queries);
  kk_call call = kk_call_on(outer, points->space);
  kk_dtype dtype = KK_FLOAT32;
  kk_segments_job job = {.starts = {.queries_are_points = !request->queries,
                                    .within = request->within,
                                    .index = request->index ? request->index->tree : NULL},
                         .from_middles = request->from_middles};
  job.starts.within.k = k ? k : 1;
  job.starts.within.radius = widen_radius(request->within.radius, points, queries);
  if (!kk_admit(&call, &dtype, "points", points) || !kk_admit(&call, &dtype, "queries", queries) ||
      !survey_search(&call, request, &job) || (request->groups && !check_groups(&call, request)) ||
      !create_result(&call, dtype, rows, k, "distances", distances, &job.starts.distances) ||
      !create_result(&call, KK_INT64, rows, k, "indices", indices, &job.starts.indices))
    return false;
  if (rows == 0 || kk_rows_of(points) == 0)
    return fill_with_real(&call, distances, INFINITY) &&
           kk_view_fill(&call, indices, (kk_element){0});
  if (request->groups)
    job.groups = kk_view_array(request->groups);
  job.has_segments = points->shape.rank == 3 || queries->shape.rank == 3;
  return request->groups || job.has_segments ? search_segments(&call, &job)
                                             : KK_ENGINE(&call, spatial->nearest, &job.starts);
}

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
  job.within.radius = widen_radius(request->within.radius, points, queries);
  if (!kk_admit(&call, &dtype, "points", points) || !kk_admit(&call, &dtype, "values", values) ||
      !kk_admit(&call, &dtype, "queries", queries) ||
      !kk_check_point_shape(&call, "points", points, metric) ||
      !kk_check_point_shape(&call, "queries", queries, metric) ||
      !kk_check_same_dimension(&call, points, queries) ||
      !check_value_shape(&call, points, values) ||
      !survey_indexed(&call, points, request->index, metric, &job.points) ||
      !kk_survey_points(&call, "queries", queries, metric, &job.queries) ||
      !kk_check_joint_range(&call, &job.points, &job.queries) ||
      !kk_survey_values(&call, values, &job.values))
    return false;
  if (job.leaves_one_out && job.values.survey.nan_count > 0)
    return predict_those_with_values(&call, request, result);
  const bool has_work = kk_rows_of(queries) > 0 && kk_rows_of(points) > job.values.survey.nan_count;
  return create_result(&call, dtype, kk_rows_of(queries), 0, "interpolated", result, &job.result) &&
         (has_work ? KK_ENGINE(&call, spatial->shepard, &job) : fill_with_real(&call, result, NAN));
}
