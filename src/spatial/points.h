// Checks the points and values that the spatial kernels are given, and surveys them.
#ifndef KK_SPATIAL_POINTS_H
#define KK_SPATIAL_POINTS_H

#include "device/spatial_engine.h"
#include "runtime/view.h"

static inline int64_t kk_rows_of(const kk_view *view) { return view->shape.extent[0]; }

// Checks a view's dtype and memory, and widens the space and dtype of the work to take it in.
bool kk_admit(kk_call *call, kk_dtype *dtype, const char *name, const kk_view *view);

bool kk_check_point_shape(const kk_call *call, const char *name, const kk_view *view,
                          kk_metric metric);
bool kk_check_same_dimension(const kk_call *call, const kk_view *points, const kk_view *queries);

// These fail, naming the row, on a number that is out of bounds.
bool kk_survey_points(const kk_call *call, const char *name, const kk_view *view, kk_metric metric,
                      kk_surveyed *table);
bool kk_survey_values(const kk_call *call, const kk_view *view, kk_surveyed *table);
bool kk_check_joint_range(const kk_call *call, const kk_surveyed *points,
                          const kk_surveyed *queries);
// All of those, into the job, by its metric. `known` is the points' own survey, or NULL.
bool kk_survey_samples(const kk_call *call, const kk_view *points, const kk_survey *known,
                       const kk_view *values, const kk_view *queries, kk_shepard_job *job);

static inline bool kk_is_periodic(const kk_neighbourhood *within) {
  return within->period[0] > 0 || within->period[1] > 0 || within->period[2] > 0;
}

// These bring surveyed points into the box, and survey them again. The second first creates
// `wrapped` as a copy, unless they are there already.
bool kk_wrap_in_place(const kk_call *call, const kk_view *points, const double *period,
                      kk_surveyed *table);
bool kk_wrap_points(const kk_call *call, const kk_view *points, const double *period,
                    kk_surveyed *table, kk_view *wrapped);

// Between float32 points, distances are reported as float32. This radius takes in every distance
// that is reported as no more than the one given.
double kk_widen_radius(double radius, const kk_view *points, const kk_view *queries);

// A list, or with `columns` a matrix, which is also described in `array`.
bool kk_create_spatial_result(const kk_call *call, kk_dtype dtype, int64_t rows, int64_t columns,
                              const char *label, kk_view *view, kk_array *array);
bool kk_fill_with_real(const kk_call *call, const kk_view *view, double value);

#endif
