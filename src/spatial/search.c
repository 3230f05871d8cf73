#include "spatial/search.h"

#include "array/lanes.h"
#include "device/device.h"
#include "runtime/copy.h"
#include "runtime/reshape.h"
#include "spatial/points.h"

#include <inttypes.h>
#include <math.h>

static void free_index(kk_buffer *buffer) {
  kk_engine_of(buffer->space)->spatial->free_index(buffer->context);
}

// Takes the index's survey, if there is one.
static bool survey_indexed(const kk_call *call, const char *name, const kk_view *points,
                           const kk_index *index, kk_metric metric, kk_surveyed *table) {
  if (!index)
    return kk_survey_points(call, name, points, metric, table);
  *table = (kk_surveyed){kk_view_array(points), index->survey};
  return true;
}

bool kk_index_build(const kk_call *outer, const kk_view *points, const kk_neighbourhood *within,
                    kk_view *copy, kk_index *index) {
  const kk_metric metric = within->metric;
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
      (kk_is_periodic(within) && !kk_wrap_in_place(&call, copy, within->period, &table)) ||
      !kk_check_joint_range(&call, &table, &table) ||
      (kk_rows_of(copy) > 0 &&
       !KK_ENGINE(&call, spatial->build_index, &table, metric, &copy->buffer->context)))
    return false;
  copy->buffer->deleter = copy->buffer->context ? free_index : NULL;
  *index = (kk_index){table.survey, copy->buffer->context};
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
      !survey_indexed(call, name, own, request->index, metric, &starts->points))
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

// What a search makes of its operands, for kk_view_release.
enum { WRAPPED_POINTS, WRAPPED_QUERIES, GROUPS, QUERY_GROUPS, TIMES, HELD };

// Creates `held`, and describes it. A list of labels has one for each row of `rows`.
static bool hold_labels(const kk_call *call, const char *name, const kk_view *labels,
                        const kk_view *rows, kk_dtype dtype, kk_view *held, kk_array *array) {
  if (labels->shape.rank != 1 || kk_rows_of(labels) != kk_rows_of(rows))
    return kk_fail(call->status, KK_INVALID,
                   "%s must have shape [%" PRId64 "], one for each row, not %s", name,
                   kk_rows_of(rows), kk_shape_phrase(&labels->shape).text);
  if (kk_memory_of(labels->space) != kk_memory_of(call->space))
    return kk_fail(call->status, KK_INVALID, "points are on %s and %s on %s: move one with :to()",
                   kk_space_names[call->space], name, kk_space_names[labels->space]);
  kk_view own = *labels;
  own.dtype = own.dtype == KK_UINT64 && dtype == KK_INT64 ? KK_INT64 : own.dtype;
  kk_surveyed table = {.survey.first_nan = INT64_MAX};
  if (!kk_view_as(call, &own, dtype, held))
    return false;
  *array = table.array = kk_view_array(held);
  if (dtype == KK_FLOAT64 &&
      !KK_ENGINE(call, spatial->survey, ((const double[]){INFINITY, 0, 0}), &table))
    return false;
  return table.survey.first_nan == INT64_MAX ||
         kk_fail(call->status, KK_INVALID, "%s row %" PRId64 " is NaN", name,
                 table.survey.first_nan + 1);
}

static bool hold_groups(const kk_call *call, const kk_nearest_request *request, kk_view *held,
                        kk_segments_job *job) {
  const kk_view *groups = request->groups, *asked = request->query_groups;
  if (asked ? !groups || !request->queries : groups && request->queries)
    return kk_fail(call->status, KK_INVALID, "%s",
                   asked ? "query_groups needs queries and groups"
                         : "groups cannot go with queries, unless query_groups gives theirs");
  if (!groups)
    return true;
  const kk_dtype dtype =
      kk_is_real(groups->dtype) || (asked && kk_is_real(asked->dtype)) ? KK_FLOAT64 : KK_INT64;
  if (!hold_labels(call, "groups", groups, request->points, dtype, &held[GROUPS], &job->groups))
    return false;
  job->query_groups = job->groups;
  return !asked || hold_labels(call, "query_groups", asked, request->queries, dtype,
                               &held[QUERY_GROUPS], &job->query_groups);
}

static bool hold_times(const kk_call *call, const kk_nearest_request *request, kk_view *held,
                       kk_segments_job *job) {
  if (request->times && request->queries)
    return kk_fail(call->status, KK_INVALID, "before cannot go with queries, which have no times");
  return !request->times || hold_labels(call, "before", request->times, request->points, KK_FLOAT64,
                                        &held[TIMES], &job->times);
}

// An index's points are in the box already.
static bool wrap_operands(const kk_call *call, const kk_nearest_request *request, kk_view *held,
                          kk_segments_job *job) {
  kk_nearest_job *starts = &job->starts;
  if (job->has_segments)
    return kk_fail(call->status, KK_INVALID, "period is for points, and not for segments");
  if ((!request->index && !kk_wrap_points(call, request->points, request->within.period,
                                          &starts->points, &held[WRAPPED_POINTS])) ||
      (request->queries && !kk_wrap_points(call, request->queries, request->within.period,
                                           &starts->queries, &held[WRAPPED_QUERIES])))
    return false;
  starts->queries = request->queries ? starts->queries : starts->points;
  job->point_ends = starts->points;
  job->query_ends = starts->queries;
  return true;
}

// Settles the call's space and the distances' dtype, and describes all but the results.
static bool prepare(kk_call *call, const kk_nearest_request *request, kk_dtype *dtype,
                    kk_view *held, kk_segments_job *job) {
  const kk_view *points = request->points, *queries = request->queries ? request->queries : points;
  *job = (kk_segments_job){.starts = {.queries_are_points = !request->queries,
                                      .within = request->within,
                                      .index = request->index ? request->index->tree : NULL},
                           .has_segments = points->shape.rank == 3 || queries->shape.rank == 3,
                           .from_middles = request->from_middles};
  job->starts.within.radius = kk_widen_radius(request->within.radius, points, queries);
  *dtype = KK_FLOAT32;
  return kk_admit(call, dtype, "points", points) && kk_admit(call, dtype, "queries", queries) &&
         survey_search(call, request, job) && hold_groups(call, request, held, job) &&
         hold_times(call, request, held, job) &&
         (!kk_is_periodic(&request->within) || wrap_operands(call, request, held, job));
}

static bool release(kk_view *held, bool outcome) {
  for (int i = 0; i < HELD; i++)
    kk_view_release(&held[i]);
  return outcome;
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

static bool find_nearest(const kk_call *call, kk_segments_job *job, kk_dtype dtype,
                         kk_view *distances, kk_view *indices) {
  kk_nearest_job *starts = &job->starts;
  const int64_t k = starts->within.k, rows = starts->queries.array.shape[0];
  starts->within.k = k ? k : 1;
  if (!kk_create_spatial_result(call, dtype, rows, k, "distances", distances, &starts->distances) ||
      !kk_create_spatial_result(call, KK_INT64, rows, k, "indices", indices, &starts->indices))
    return false;
  if (rows == 0 || starts->points.array.shape[0] == 0)
    return kk_fill_with_real(call, distances, INFINITY) &&
           kk_view_fill(call, indices, (kk_element){0});
  const bool is_plain = !job->groups.data && !job->times.data && !job->has_segments &&
                        !kk_is_periodic(&starts->within);
  return is_plain ? KK_ENGINE(call, spatial->nearest, starts) : search_segments(call, job);
}

bool kk_nearest(const kk_call *outer, const kk_nearest_request *request, kk_view *distances,
                kk_view *indices) {
  kk_call call = kk_call_on(outer, request->points->space);
  kk_view held[HELD] = {{0}};
  kk_segments_job job;
  kk_dtype dtype = KK_FLOAT32;
  return release(held, prepare(&call, request, &dtype, held, &job) &&
                           find_nearest(&call, &job, dtype, distances, indices));
}

typedef struct {
  const kk_call *call;
  kk_dtype dtype;
  kk_view *indices, *distances;
} reservation;

static bool refuse_count(const kk_call *call, const char *relation, int64_t count, int bytes) {
  return kk_fail(call->status, KK_NO_MEMORY,
                 "out of memory: %s%" PRId64
                 " neighbours would take %s; use a smaller radius, or fewer queries at a time",
                 relation, count, kk_bytes_phrase((double)count * bytes).text);
}

static bool reserve(void *context, int64_t count, int64_t **indices, kk_array *distances) {
  const reservation *room = context;
  kk_array numbers;
  if (!kk_create_spatial_result(room->call, KK_INT64, count, 0, "indices", room->indices,
                                &numbers) ||
      !kk_create_spatial_result(room->call, room->dtype, count, 0, "distances", room->distances,
                                distances))
    return room->call->status->code == KK_NO_MEMORY &&
           refuse_count(room->call, "", count, 8 + kk_dtype_size(room->dtype));
  *indices = numbers.data;
  return true;
}

static bool find_within(const kk_call *call, const kk_segments_job *prepared, reservation room,
                        kk_view *offsets) {
  const int64_t rows = prepared->starts.queries.array.shape[0];
  const int bytes = 8 + kk_dtype_size(room.dtype);
  kk_within_job job = {prepared->starts,
                       prepared->groups,
                       prepared->query_groups,
                       NULL,
                       (int64_t)kk_device_of(call->space)->capacity() / bytes,
                       reserve,
                       &room};
  int64_t count = 0;
  if (prepared->has_segments)
    return kk_fail(call->status, KK_INVALID, "it takes points of shape [n, d], and not segments");
  if (!kk_view_create(call, &(kk_view_plan){KK_INT64, {1, {rows + 1}}, KK_LAYOUT_RIGHT, "offsets"},
                      offsets))
    return false;
  job.offsets = (int64_t *)kk_view_data(offsets);
  if (rows == 0 || job.search.points.array.shape[0] == 0)
    return reserve(&room, 0, &job.offsets, &job.search.distances);
  return KK_ENGINE(call, spatial->within, &job, &count) &&
         (room.distances->buffer || refuse_count(call, "over ", count, bytes));
}

bool kk_within(const kk_call *outer, const kk_nearest_request *request, kk_view *offsets,
               kk_view *indices, kk_view *distances) {
  kk_call call = kk_call_on(outer, request->points->space);
  kk_view held[HELD] = {{0}};
  kk_segments_job job;
  reservation room = {&call, KK_FLOAT32, indices, distances};
  return release(held, prepare(&call, request, &room.dtype, held, &job) &&
                           find_within(&call, &job, room, offsets));
}
