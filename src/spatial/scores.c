#include "spatial/scores.h"

#include "array/elementwise.h"
#include "array/reduction.h"
#include "spatial/points.h"

#include <math.h>

static bool reduce(const kk_call *call, const kk_view *view, kk_statistic statistic,
                   double *value) {
  kk_element found;
  kk_dtype dtype = KK_FLOAT64;
  const kk_reduction request = {.view = view, .statistic = statistic, .skip_nan = true};
  const bool reduced = kk_reduce_whole(call, &request, &found, &dtype);
  *value = found.real;
  return reduced;
}

static bool count_numbers(const kk_call *call, const kk_view *view, int64_t *count) {
  kk_surveyed table;
  const bool counted = kk_survey_values(call, view, &table);
  *count = counted ? kk_rows_of(view) - table.survey.nan_count : 0;
  return counted;
}

bool kk_score(const kk_call *outer, const kk_view *predicted, const kk_view *observed,
              kk_scores *scores) {
  const kk_call call = kk_call_on(outer, predicted->space);
  kk_view errors = {0};
  double spread = 0;
  const bool scored = count_numbers(&call, observed, &scores->observed) &&
                      count_numbers(&call, predicted, &scores->predicted) &&
                      kk_view_as(&call, predicted, KK_FLOAT64, &errors) &&
                      kk_update(&call, &errors, KK_SUBTRACT, kk_view_operand(observed)) &&
                      reduce(&call, &errors, KK_STATISTIC_MEAN, &scores->bias) &&
                      reduce(&call, &errors, KK_STATISTIC_STD, &spread) &&
                      kk_update(&call, &errors, KK_ABS, kk_real_operand(0)) &&
                      reduce(&call, &errors, KK_STATISTIC_MEAN, &scores->mae);
  kk_view_release(&errors);
  scores->rmse = scored ? hypot(scores->bias, spread) : NAN;
  return scored;
}
