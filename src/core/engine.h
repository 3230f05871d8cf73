// The table that an engine plug-in exports, and the only way from C into Kokkos.
//
// Every entry catches everything and returns false with `call->status` filled in. Arguments are
// validated before they get here. Change KK_ENGINE_VERSION whenever anything in this file changes.
#ifndef KK_CORE_ENGINE_H
#define KK_CORE_ENGINE_H

#include "core/dtype.h"
#include "core/space.h"
#include "core/status.h"

enum { KK_ENGINE_VERSION = 6, KK_MAX_RANK = 8, KK_MAX_DIMENSIONS = 3 };

// Called, from any thread, while a long call runs. Either may be NULL.
typedef struct {
  bool (*cancelled)(const void *context); // once true it stays true for that call
  void (*report)(const void *context, double fraction);
  const void *context;
  double before, after; // the fractions of the whole that precede and follow this part of it
} kk_watcher;

typedef struct {
  kk_space space;
  kk_status *status;
  kk_watcher watcher;
  void *stream; // a user's stream or queue, for fill, copy, transfer and fence; else NULL
} kk_call;

static inline bool kk_cancelled(const kk_call *call) {
  return call->watcher.cancelled && call->watcher.cancelled(call->watcher.context);
}

static inline void kk_report(const kk_call *call, int64_t done, int64_t total) {
  const kk_watcher *watcher = &call->watcher;
  const double share = 1 - watcher->before - watcher->after;
  if (watcher->report && total > 0)
    watcher->report(watcher->context, watcher->before + share * (double)done / (double)total);
}

// The call for `count` items, from `first` on, of the `total` that this call has.
static inline kk_call kk_call_for_part(const kk_call *call, int64_t first, int64_t count,
                                       int64_t total) {
  kk_call part = *call;
  const double each =
      (1 - call->watcher.before - call->watcher.after) / (double)(total > 0 ? total : 1);
  part.watcher.before += each * (double)first;
  part.watcher.after += each * (double)(total - first - count);
  return part;
}

// The opposite, with a status when false.
static inline bool kk_proceed(const kk_call *call) {
  return !kk_cancelled(call) || kk_fail(call->status, KK_INTERRUPTED, "interrupted");
}

// Strides count elements, and may be negative.
typedef struct {
  void *data;
  kk_dtype dtype;
  int rank;
  int64_t shape[KK_MAX_RANK];
  int64_t stride[KK_MAX_RANK];
} kk_array;

typedef struct kk_buffer kk_buffer;

// What the core lends to an engine.
typedef struct {
  // Scratch memory in the call's space; NULL and a status when there is none.
  kk_buffer *(*acquire)(const kk_call *call, size_t bytes, const char *label, void **data);
  void (*release)(kk_buffer *buffer);
  // Runs a job on the thread that owns OpenMP. False, with the job not run, in a forked child.
  bool (*run_on_owner)(void (*job)(void *), void *context);
} kk_services;

typedef struct {
  int threads;
  int device;
} kk_settings;

typedef enum { KK_EUCLIDEAN, KK_LATLON } kk_metric;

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

typedef struct {
  // The text is in the space's memory, or, when `data` is NULL (CPU engine only), comes from
  // `read`, which many threads call at once.
  const uint8_t *data;
  bool (*read)(void *context, int64_t offset, uint8_t *into, int64_t bytes);
  int64_t size;
  int64_t offset; // of this text within the whole
  // Gives room for the positions, or NULL and a status. Absent when lines are only counted.
  int64_t *(*reserve)(void *context, int64_t count);
  void *context;
} kk_lines_job;

typedef enum { KK_SUM, KK_PROD, KK_MIN, KK_MAX, KK_MINLOC, KK_MAXLOC } kk_op;

// A kernel written in Lua and compiled for the CPU, to be called for each `grain` of `count`.
typedef struct {
  const char *label;
  void (*kernel)(const kk_element *slots, int64_t begin, int64_t end, kk_element *partial);
  const kk_element *slots;
  int64_t count, grain;
  kk_element *partials; // `partial_slots` for each call
  int partial_slots;
  const int *failed; // once set, the remaining calls are skipped
} kk_compiled_job;

typedef struct kk_array_engine kk_array_engine; // in array_engine.h

typedef struct {
  // What a GPU must offer, to be checked before `start`: Kokkos aborts on a mismatch.
  const int *architectures; // 90 for sm_90; ends with 0
  int cuda_version;

  // May lower `settings->threads` to what OpenMP permits.
  bool (*start)(const kk_call *call, const kk_services *services, kk_settings *settings);
  void (*stop)(void);
  bool (*describe)(const kk_call *call, const char **text);
  // Tells Kokkos Tools that a labelled allocation has begun or ended.
  void (*announce)(const char *label, const void *data, size_t bytes, bool allocated);
  bool (*fence)(const kk_call *call);

  // Device engines only. `transfer` moves bytes to or from the host, and waits for them.
  bool (*allocate)(const kk_call *call, size_t bytes, void **data);
  bool (*deallocate)(const kk_call *call, void *data);
  bool (*transfer)(const kk_call *call, void *to, const void *from, size_t bytes);
  bool (*check_pointer)(const kk_call *call, const void *pointer);
  void *(*stream)(void);
  // Brackets a launch from outside, for Kokkos Tools and Nsight: with a label, and then with NULL.
  void (*mark)(const char *label, uint64_t *region);

  // The CPU engine only.
  bool (*run_compiled)(const kk_call *call, const kk_compiled_job *job);

  bool (*fill)(const kk_call *call, const kk_array *to, kk_element value);
  // The arrays have one shape and dtype, and do not overlap.
  bool (*copy)(const kk_call *call, const kk_array *to, const kk_array *from);
  // The arrays are dense, in one order. `misfit` is the first element that `to` cannot hold, or
  // INT64_MAX.
  bool (*convert)(const kk_call *call, const kk_array *to, const kk_array *from, int64_t *misfit);
  // Gives `real` for floats and `integer` for all else.
  bool (*sum)(const kk_call *call, const kk_array *array, kk_element *total);
  // In place, on a dense list of float64 or int64.
  bool (*scan)(const kk_call *call, const kk_array *array, kk_op op, bool exclusive,
               kk_element *total);

  bool (*survey)(const kk_call *call, const double *limits, kk_surveyed *table);
  bool (*nearest)(const kk_call *call, const kk_nearest_job *job);
  bool (*nearest_segments)(const kk_call *call, const kk_segments_job *job);
  bool (*inside)(const kk_call *call, const kk_inside_job *job);
  // The points, of which there must be some, have to outlast their index.
  bool (*build_index)(const kk_call *call, const kk_surveyed *points, kk_metric metric,
                      void **index);
  void (*free_index)(void *index);
  bool (*shepard)(const kk_call *call, const kk_shepard_job *job);
  bool (*lines)(const kk_call *call, const kk_lines_job *job, int64_t *count);

  const kk_array_engine *arrays;
} kk_engine;

// The plug-in's one exported symbol. NULL if it was built for another version.
#define KK_ENGINE_SYMBOL "kk_engine_table"
typedef const kk_engine *(*kk_engine_getter)(int version);

#endif
