// How well predictions match observations, where both are numbers.
#ifndef KK_SPATIAL_SCORES_H
#define KK_SPATIAL_SCORES_H

#include "runtime/view.h"

typedef struct {
  int64_t observed, predicted; // how many
  double rmse, mae, bias;
} kk_scores;

bool kk_score(const kk_call *call, const kk_view *predicted, const kk_view *observed,
              kk_scores *scores);

#endif
