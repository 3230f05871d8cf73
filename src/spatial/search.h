// Searches for neighbours: checks the input, makes the results, runs the
// engine.
#ifndef KK_SPATIAL_SEARCH_H
#define KK_SPATIAL_SEARCH_H

#include "device/spatial_engine.h"
#include "runtime/view.h"

// What is known of points that will not change.
typedef struct {
  kk_survey survey;
  const void *tree;
} kk_index;

// Creates `copy`, whose buffer owns the index's tree.
bool kk_index_build(const kk_call *call, const kk_view *points, const kk_neighbourhood *within,
                    kk_view *copy, kk_index *index);

// Points and queries may each be segments.
typedef struct {
  const kk_view *points;
  const kk_index *index;                        // of the points, or NULL
  const kk_view *queries;                       // NULL: each point's nearest other points
  const kk_view *groups, *query_groups, *times; // each may be NULL
  kk_neighbourhood within;                      // k = 0 gives one neighbour, in results of rank 1
  bool from_middles;
} kk_nearest_request;

// These run where their views are, and create their results there.
bool kk_nearest(const kk_call *call, const kk_nearest_request *request, kk_view *distances,
                kk_view *indices);
bool kk_within(const kk_call *call, const kk_nearest_request *request, kk_view *offsets,
               kk_view *indices, kk_view *distances);

#endif
