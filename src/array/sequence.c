#include "array/sequence.h"

#include "array/promotion.h"
#include "device/device.h"
#include "runtime/copy.h"

// For a device that may lack fp64, without which the bits would not be the same on every space.
static bool generate_and_upload(const kk_call *call, const kk_view_plan *plan, kk_generate_job job,
                                kk_view *result) {
  const kk_call on_host = kk_call_on(call, KK_OPENMP);
  kk_view made = {0};
  const bool uploaded =
      kk_generate(&on_host, plan, job, &made) && kk_view_clone(call, &made, plan->layout, result);
  kk_view_release(&made);
  return uploaded;
}

bool kk_generate(const kk_call *call, const kk_view_plan *plan, kk_generate_job job,
                 kk_view *result) {
  if (!kk_device_start(call->space, call->status))
    return false;
  if (!kk_engine_of(call->space)->arrays->generate)
    return generate_and_upload(call, plan, job, result);
  const kk_dtype natural = job.sequence == KK_INTEGER_STEPS ? KK_INT64 : KK_FLOAT64;
  const bool direct = kk_is_real(plan->dtype) || plan->dtype == natural;
  kk_view_plan own = *plan;
  own.dtype = direct ? plan->dtype : natural;
  kk_view unconverted = {0}, *made = direct ? result : &unconverted;
  if (!kk_view_create_uninitialized(call, &own, made))
    return false;
  job.size = kk_shape_size(&own.shape);
  job.result = kk_view_data(made);
  job.dtype = own.dtype;
  const bool generated = KK_ENGINE(call, arrays->generate, &job) &&
                         (direct || kk_view_convert(call, made, plan->dtype, result));
  kk_view_release(&unconverted);
  return generated;
}

kk_generate_job kk_even_steps(double first, double last, int64_t count) {
  return (kk_generate_job){.sequence = KK_REAL_STEPS,
                           .first.real = first,
                           .step.real = count > 1 ? (last - first) / (double)(count - 1) : 0,
                           .last.real = count > 1 ? last : first};
}
