// The order and spread of a view's values. Each function creates its results.
#ifndef KK_ARRAY_DISTRIBUTION_H
#define KK_ARRAY_DISTRIBUTION_H

#include "array/lanes.h"

typedef struct {
  const kk_view *view;
  int dimension; // from 0, or KK_ROW_MAJOR for a flat result
  bool descending;
  bool gives_places;
} kk_sorting;

bool kk_sort(const kk_call *call, const kk_sorting *request, kk_view *result);

// `fractions` is a float64 number or list, on the host.
bool kk_quantiles(const kk_call *call, const kk_view *view, const kk_view *fractions, int dimension,
                  bool skip_nan, kk_view *result);

enum { KK_MOST_BINS = 1 << 28 };

typedef struct {
  const kk_view *view;
  const kk_view *weights; // may be NULL
  const kk_view *edges;   // a float64 list on the host; or NULL, and then:
  int64_t bins;
  double low, high; // NaN to take the view's own
} kk_binning;

bool kk_histogram(const kk_call *call, const kk_binning *request, kk_view *totals, kk_view *edges);

// Where each value would go in the list, from 1.
bool kk_search_sorted(const kk_call *call, const kk_view *sorted, const kk_view *values,
                      bool after_equals, kk_view *result);

#endif
