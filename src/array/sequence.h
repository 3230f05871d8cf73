// Views of even steps and of random numbers.
#ifndef KK_ARRAY_SEQUENCE_H
#define KK_ARRAY_SEQUENCE_H

#include "device/array_engine.h"
#include "runtime/view.h"

// Creates `result`, in the call's space. Steps are converted to the plan's dtype as astype would.
bool kk_generate(const kk_call *call, const kk_view_plan *plan, kk_generate_job job,
                 kk_view *result);

// With both ends included.
kk_generate_job kk_even_steps(double first, double last, int64_t count);

#endif
