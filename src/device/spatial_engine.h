// The part of an engine's table that searches and interpolates. See engine.h for the rules.
#ifndef KK_DEVICE_SPATIAL_ENGINE_H
#define KK_DEVICE_SPATIAL_ENGINE_H

#include "base/array.h"
#include "base/call.h"

enum { KK_MAX_DIMENSIONS = 3 };

typedef enum { KK_EUCLIDEAN, KK_LATLON } kk_metric;

// What one pass over an array of coordinates or values finds.
typedef struct {
  double low[KK_MAX_DIMENSIONS];
  double high[KK_MAX_DIMENSIONS];
  double smallest;       // magnitude, zero aside
  int64_t first_nan;     // a row, or INT64_MAX
  int64_t first_outside; // a row with a number beyond its column's limit, or INT64_MAX
  int64_t nan_count;
} kk_survey;

// A [n] or [n, d] array of floats, and what its survey found.
typedef struct {
  kk_array array;
  kk_survey survey;
} kk_surveyed;

typedef struct {
  kk_metric metric;
  double sphere_radius; // in the caller's units
  int64_t k;            // 0: no limit
  double radius;        // infinite: no limit
} kk_neighbourhood;

typedef struct {
  kk_surveyed points, queries;
  bool queries_are_points; // then no point is its own neighbour
  kk_neighbourhood within;
  kk_array distances, indices; // dense, k to a query
  const void *index;           // of the points, or NULL
} kk_nearest_job;

// A search among segments, or among points that have groups. Points are segments of no length.
typedef struct {
  kk_nearest_job starts;
  kk_surveyed point_ends, query_ends;
  bool has_segments;  // and not only points
  bool from_middles;  // of the queries
  kk_array groups;    // a list of any dtype; or its data is NULL
  int64_t *undefined; // the first arc between antipodes, counting on into the queries; or INT64_MAX
} kk_segments_job;

// Whether each point is on a polygon's edges, or inside by the even-odd rule.
typedef struct {
  kk_surveyed points, starts, ends;
  uint8_t *result;
} kk_inside_job;

typedef struct {
  kk_surveyed points, values, queries;
  kk_neighbourhood within;
  double power;
  int64_t min_points;
  kk_array result;     // dense
  bool leaves_one_out; // the queries are the points, and no value is NaN
  const void *index;   // of the points, or NULL
} kk_shepard_job;

typedef struct kk_spatial_engine {
  bool (*survey)(const kk_call *call, const double *limits, kk_surveyed *table);
  bool (*nearest)(const kk_call *call, const kk_nearest_job *job);
  bool (*nearest_segments)(const kk_call *call, const kk_segments_job *job);
  bool (*inside)(const kk_call *call, const kk_inside_job *job);
  // The points, of which there must be some, have to outlast their index.
  bool (*build_index)(const kk_call *call, const kk_surveyed *points, kk_metric metric,
                      void **index);
  void (*free_index)(void *index);
  bool (*shepard)(const kk_call *call, const kk_shepard_job *job);
} kk_spatial_engine;

#endif
