// An inverse-distance mean that cannot overflow or underflow: weights are relative to the nearest
// sample so far, so they lie between 0 and 1.
#ifndef KK_KERNELS_SPATIAL_BLEND_HPP
#define KK_KERNELS_SPATIAL_BLEND_HPP

#include "spatial/table.hpp"

namespace kk {

// What a Shepard kernel needs to turn samples into a result.
struct Interpolation {
  Table values;
  double value_scale; // keeps sums of huge values finite
  double power, radius;
  int64_t min_points;
  Output result;

  static Interpolation of(const kk_shepard_job &job) {
    const double scale = largest_in(job.values.survey) > 0x1p900 ? 0x1p-100 : 1;
    return {Table::of(job.values.array), scale,          job.power,
            job.within.radius,           job.min_points, Output::of(job.result)};
  }

  KK_KERNEL double value(int64_t row) const { return values.at(row) * value_scale; }
};

struct Blend {
  double nearest = infinity, weights = 0, weighted = 0;
  int64_t count = 0;

  // The share that a sample at `far` has beside one at `near`. Beside a hit, it has none.
  static KK_KERNEL double share(double near, double far, double power) {
    if (near == far)
      return 1;
    const double ratio = near / far;
    if (power == 2)
      return ratio * ratio;
    if (power == 1 || near == 0)
      return ratio;
    return power == 3 ? ratio * ratio * ratio : pow(ratio, power);
  }

  KK_KERNEL void join(const Blend &other, double power) {
    if (other.count == 0)
      return;
    const double part =
        share(lesser(nearest, other.nearest), greater(nearest, other.nearest), power);
    const bool nearer = other.nearest < nearest;
    weights = nearer ? weights * part + other.weights : weights + other.weights * part;
    weighted = nearer ? weighted * part + other.weighted : weighted + other.weighted * part;
    nearest = lesser(nearest, other.nearest);
    count += other.count;
  }

  // `samples` samples at one distance, whose values add up to `total`.
  KK_KERNEL void add(double distance, double total, int64_t samples, double power) {
    join({distance, static_cast<double>(samples), total, samples}, power);
  }

  // A query on a sample needs no others.
  KK_KERNEL void write(const Interpolation &how, int64_t query) const {
    const bool enough = nearest == 0 || count >= how.min_points;
    how.result.set(query, enough ? weighted / weights / how.value_scale : NAN);
  }
};

} // namespace kk

#endif
