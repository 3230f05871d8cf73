// Nearest neighbours and Shepard interpolation: checks the input, makes the results, runs the
// engine.
#ifndef KK_CORE_SPATIAL_H
#define KK_CORE_SPATIAL_H

#include "core/view.h"

typedef struct {
  const kk_view *points;
  const kk_view *queries;  // NULL: each point's nearest other points
  kk_neighbourhood within; // k = 0 gives one neighbour, in results of rank 1
} kk_nearest_request;

typedef struct {
  const kk_view *points, *values, *queries;
  kk_neighbourhood within;
  double power;
  int64_t min_points;
} kk_shepard_request;

// Both run where their views are, and create their results there.
bool kk_nearest(const kk_call *call, const kk_nearest_request *request, kk_view *distances,
                kk_view *indices);
bool kk_shepard(const kk_call *call, const kk_shepard_request *request, kk_view *result);

#endif
