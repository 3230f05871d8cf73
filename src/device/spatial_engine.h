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

enum { KK_MOST_SURVEYS = 3 };

typedef struct {
  int count;
  const double *limits[KK_MOST_SURVEYS];
  kk_surveyed *tables[KK_MOST_SURVEYS];
} kk_surveys;

typedef struct {
  kk_metric metric;
  double sphere_radius;             // in the caller's units
  int64_t k;                        // 0: no limit
  double radius;                    // infinite: no limit
  double period[KK_MAX_DIMENSIONS]; // of a box around the points and queries; 0 where it is open
} kk_neighbourhood;

typedef struct {
  kk_surveyed points, queries;
  bool queries_are_points; // then no point is its own neighbour
  kk_neighbourhood within;
  kk_array distances, indices; // dense, k to a query
  const void *index;           // of the points, or NULL
} kk_nearest_job;

// All the neighbours within the radius. The search's `distances` and `indices` are not used.
typedef struct {
  kk_nearest_job search;
  kk_array groups, query_groups; // as in the next job
  int64_t *offsets;              // one more than there are queries
  int64_t most; // with more neighbours than this, it may stop and give a count above it
  // Makes room for them all, or gives false and a status.
  bool (*reserve)(void *context, int64_t count, int64_t **indices, kk_array *distances);
  void *context;
} kk_within_job;

// A search among segments, or among points that have groups, times or a period. Points are segments
// of no length.
typedef struct {
  kk_nearest_job starts;
  kk_surveyed point_ends, query_ends;
  bool has_segments;             // and not only points
  bool from_middles;             // of the queries
  kk_array groups, query_groups; // lists of one dtype, int64 or float64; or their data is NULL
  kk_array times;                // likewise, of float64: a neighbour's is less than the query's
  int64_t *undefined; // the first arc between antipodes, counting on into the queries; or INT64_MAX
} kk_segments_job;

// Whether each point is on a polygon's edges, or inside by the even-odd rule.
typedef struct {
  kk_surveyed points, starts, ends;
  // For several polygons, each of whose edges come together: a row for each edge, with its
  // polygon's number and least first coordinate. Otherwise its data is NULL.
  kk_array owners;
  void *result; // bool; or with owners, int64: the least number of a polygon that holds it, or 0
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

enum { KK_FEW_NEIGHBOURS = 32 };

typedef enum { KK_SPHERICAL, KK_EXPONENTIAL, KK_GAUSSIAN } kk_model_kind;

// See lua/kokkos/maps/models.lua.
typedef struct {
  kk_model_kind kind;
  double jump, rise, per_range, sill, sphere_radius, least_pivot, least_share;
} kk_scaled_model;

typedef struct {
  kk_array places, values, targets;
  kk_array distances, indices; // dense, with up to KK_FEW_NEIGHBOURS to a query
  kk_scaled_model model;
  int64_t min_points;
  bool has_mean;
  double mean;
  double *estimates, *variances; // a variance is -1 where the system is singular
} kk_kriging_job;

typedef struct kk_spatial_engine {
  bool (*survey)(const kk_call *call, const double *limits, kk_surveyed *table);
  // The same for each. A GPU takes small tables in one launch.
  bool (*survey_together)(const kk_call *call, const kk_surveys *surveys);
  bool (*nearest)(const kk_call *call, const kk_nearest_job *job);
  bool (*nearest_segments)(const kk_call *call, const kk_segments_job *job);
  bool (*within)(const kk_call *call, const kk_within_job *job, int64_t *count);
  bool (*inside)(const kk_call *call, const kk_inside_job *job);
  // The points, of which there must be some, have to outlast their index.
  bool (*build_index)(const kk_call *call, const kk_surveyed *points, kk_metric metric,
                      void **index);
  void (*free_index)(void *index);
  bool (*shepard)(const kk_call *call, const kk_shepard_job *job);
  bool (*krige)(const kk_call *call, const kk_kriging_job *job); // only on a GPU
} kk_spatial_engine;

#endif
