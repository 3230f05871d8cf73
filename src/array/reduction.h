// Statistics of a view, or of each lane along one of its dimensions.
//
// Here and in the other files of array operations, the call's space is the view's, and a result may
// be left created when the operation fails.
#ifndef KK_ARRAY_REDUCTION_H
#define KK_ARRAY_REDUCTION_H

#include "array/lanes.h"

typedef enum {
  KK_STATISTIC_SUM,
  KK_STATISTIC_PROD,
  KK_STATISTIC_MIN,
  KK_STATISTIC_MAX,
  KK_STATISTIC_ARGMIN,
  KK_STATISTIC_ARGMAX,
  KK_STATISTIC_ANY,
  KK_STATISTIC_ALL,
  KK_STATISTIC_MEAN,
  KK_STATISTIC_VAR,
  KK_STATISTIC_STD,
} kk_statistic;

typedef struct {
  const kk_view *view;
  kk_statistic statistic;
  int dimension; // from 0, or KK_ROW_MAJOR
  bool skip_nan;
  double ddof; // taken from the count, for a variance
} kk_reduction;

kk_dtype kk_statistic_dtype(const kk_reduction *request);

// These create `result`.
bool kk_reduce(const kk_call *call, const kk_reduction *request, kk_view *result);
bool kk_cumulative_sum(const kk_call *call, const kk_view *view, int dimension, bool skip_nan,
                       kk_view *result);

// Whatever `dimension` says. Floats are given as float64.
bool kk_reduce_whole(const kk_call *call, const kk_reduction *request, kk_element *value,
                     kk_dtype *dtype);

#endif
