// Shepard interpolation from all samples: a fast pass that checks nothing, and then a careful one
// for the queries whose sums show that the fast pass could not be trusted.
#include "launch.hpp"
#include "spatial/blend.hpp"
#include "spatial/far_field.hpp"
#include "spatial/shepard.hpp"

namespace kk {
namespace detail {

// Bounds the memory for sorting queries.
constexpr int64_t most_queries = 1 << 23;

// Rows of the queries that need the careful pass, in any order.
struct Doubtful {
  uint32_t *rows, *count;
};

struct Plan {
  Weighting weighting;
  double coordinate_scale, value_scale;
  double trusted_below; // a sum of weights
};

// Scales the largest distance to a known size. For power 2, up to four squared distances are
// multiplied: with each between 2^-range and 2^range, no product leaves the format, and a smaller
// one shows as a weight beyond 2^range. For other powers no distance exceeds 1, so no weight is
// less.
Plan plan_for(const kk_shepard_job &job, bool single) {
  const kk_survey &points = job.points.survey, &queries = job.queries.survey;
  double quarter_extent = 0; // a quarter, since the whole may overflow
  for (int d = 0; d < KK_MAX_DIMENSIONS; d++)
    quarter_extent +=
        greater(points.high[d], queries.high[d]) / 8 - lesser(points.low[d], queries.low[d]) / 8;
  quarter_extent = lesser(2 * quarter_extent, DBL_MAX);

  const double power = job.power;
  const bool whole = power == 1 || power == 2 || power == 3;
  const Power kind = whole ? static_cast<Power>(static_cast<int>(power)) : Power::any;
  const int range = single ? 30 : 240, largest = kind == Power::two ? range / 2 : 0;
  const double heaviest = lesser(single ? 100.0 : 500.0, whole ? 50 * power : infinity);
  const double trusted_bits = kind == Power::two ? range : heaviest;

  Plan plan{{Form::plane, kind, power, 1},
            scale_to(quarter_extent, largest - 2),
            scale_to(largest_in(job.values.survey), 0),
            std::exp2(trusted_bits)};
  if (job.within.metric == KK_LATLON) {
    const double degrees = greater(1e-6, lesser(180.0, 4 * quarter_extent));
    const bool is_patch = degrees <= patch_degrees &&
                          lesser(points.low[LONGITUDE], queries.low[LONGITUDE]) >= -180 &&
                          greater(points.high[LONGITUDE], queries.high[LONGITUDE]) <= 180;
    const Form form = !is_patch                     ? Form::sphere
                      : degrees <= district_degrees ? Form::district
                                                    : Form::patch;
    plan.weighting = {form, kind, power, scale_to(degrees * M_PI / 360, largest)};
  } else if (job.points.array.shape[1] == 3) {
    plan.weighting.form = Form::volume;
  }
  return plan;
}

struct Divide {
  Plan plan;
  Output result;
  Doubtful doubtful;
  int64_t first;

  KK_KERNEL void operator()(int64_t i, const Sums<double> &sums) const {
    if (sums.weights > 0 && sums.weights < plan.trusted_below)
      result.set(first + i, sums.weighted / sums.weights / plan.value_scale);
    else
      doubtful.rows[atomic_increment(doubtful.count)] = static_cast<uint32_t>(first + i);
  }
};

kk_surveyed some_rows(kk_surveyed table, int64_t first, int64_t count) {
  kk_array &array = table.array;
  array.data =
      static_cast<char *>(array.data) + first * array.stride[0] * (Table::of(array).single ? 4 : 8);
  array.shape[0] = count;
  return table;
}

template <class T> void fast_pass(const Call &call, const kk_shepard_job &job, Doubtful doubtful) {
  const Plan plan = plan_for(job, std::is_same_v<T, float>);
  const bool on_sphere = job.within.metric == KK_LATLON;
  const PlaceReader points{Table::of(job.points.array), on_sphere, plan.coordinate_scale};
  const Table values = Table::of(job.values.array);
  const int64_t n = values.rows, m = job.queries.array.shape[0];

  const Scratch<Sample<T>> samples(call, n, "kk.shepard.samples");
  Sample<T> *sample = samples.data();
  const auto scale_sample = KK_LAMBDA(int64_t i) {
    const auto place = points.at(i);
    sample[i] = {{T(place.coordinate[0]), T(place.coordinate[1]), T(place.coordinate[2])},
                 T(values.at(i) * plan.value_scale)};
    if (i == 0)
      *doubtful.count = 0;
  };
  for_each(call, "kk.shepard.scale", n, 8192, scale_sample);

  const int64_t batch = divide_up(m, divide_up(m, most_queries));
  for (int64_t first = 0; first < m; first += batch) {
    const kk_surveyed queries = some_rows(job.queries, first, lesser(batch, m - first));
    const PlaceReader reader{Table::of(queries.array), on_sphere, plan.coordinate_scale};
    const Pairs<T> pairs{plan.weighting, sample, n, reader, Among::all, queries_per_task, nullptr};
    const Divide divide{plan, Output::of(job.result), doubtful, first};
    const Call part = kk_call_for_part(&call, first, reader.table.rows, m);
    if (const int64_t block_size = far_field_block_size(pairs, job.points.survey, queries.survey))
      sum_with_far_field(part, pairs, queries, block_size, plan.trusted_below, divide);
    else
      sum_pairs(part, pairs, divide);
  }
}

// Runs twice. Most doubtful queries lie on a sample, and looking for hits alone needs no powers.
template <class Geometry> struct CarefulPass {
  Geometry geometry;
  Table points, queries;
  Interpolation how;
  const uint32_t *rows;
  int64_t count, slice_size, slices;
  Blend *partials; // [slices][count]
  bool *settled;
  bool hits_only;
  Stop stop;

  KK_KERNEL void blend_slice(int64_t task) const {
    const int64_t i = task % count, begin = task / count * slice_size;
    if (!hits_only && settled[i])
      return;
    const auto query = geometry.place(queries, rows[i]);
    Blend blend;
    for (int64_t row = begin; row < lesser(points.rows, begin + slice_size); row++) {
      if (row % 256 == 0 && stop.requested())
        break;
      const double key = Geometry::key(query, geometry.place(points, row));
      if (key == 0 || !hits_only)
        blend.add(geometry.distance(key, query, points, row), how.value(row), 1, how.power);
    }
    partials[task] = blend;
  }

  KK_KERNEL void join_slices(int64_t i) const {
    if (!hits_only && settled[i])
      return;
    Blend blend;
    for (int64_t slice = 0; slice < slices; slice++)
      blend.join(partials[slice * count + i], how.power);
    settled[i] = blend.count > 0;
    blend.write(how, rows[i]);
  }
};

template <class Geometry>
void careful_pass(const Call &call, const Geometry &geometry, const kk_shepard_job &job,
                  const uint32_t *rows, int64_t count) {
  const Table points = Table::of(job.points.array);
  // Slices of the square root balance a thread's walk along a slice against the one across them.
  // They depend on nothing else, so that a query's result does not depend on the other queries.
  const int64_t slice_size = 256 * divide_up(static_cast<int64_t>(std::sqrt(points.rows)), 256);
  const int64_t slices = divide_up(points.rows, slice_size);
  const int64_t batch = lesser(count, divide_up(most_partials / 2, slices));
  const Scratch<Blend> partials(call, slices * batch, "kk.shepard.careful_partials");
  const Scratch<bool> settled(call, batch, "kk.shepard.settled");
  for (int64_t first = 0; first < count; first += batch) {
    for (const bool hits_only : {true, false}) {
      const CarefulPass<Geometry> pass{geometry,
                                       points,
                                       Table::of(job.queries.array),
                                       Interpolation::of(job),
                                       rows + first,
                                       lesser(batch, count - first),
                                       slice_size,
                                       slices,
                                       partials.data(),
                                       settled.data(),
                                       hits_only,
                                       Stop(call)};
      for_each(
          call, "kk.shepard.careful", pass.count * slices, 64,
          KK_LAMBDA(int64_t task) { pass.blend_slice(task); });
      finish(call);
      for_each(
          call, "kk.shepard.careful_join", pass.count, 256,
          KK_LAMBDA(int64_t i) { pass.join_slices(i); });
    }
  }
}

void doubt_all(const Call &call, int64_t count, Doubtful doubtful) {
  const auto doubt = KK_LAMBDA(int64_t i) {
    doubtful.rows[i] = static_cast<uint32_t>(i);
    if (i == 0)
      *doubtful.count = static_cast<uint32_t>(count);
  };
  for_each(call, "kk.shepard.doubt_all", count, 65536, doubt);
}

} // namespace detail

void shepard_all_pairs(const Call &call, const kk_shepard_job &job) {
  const int64_t m = job.queries.array.shape[0];
  const Scratch<uint32_t> list(call, m + 1, "kk.shepard.doubtful");
  const detail::Doubtful doubtful{list.data() + 1, list.data()};
  // A power magnifies the rounding of a distance, in the end past what the fast pass may lose.
  constexpr double highest_fast_power = 64;
  if (job.power > highest_fast_power || job.points.array.shape[0] < job.min_points)
    detail::doubt_all(call, m, doubtful);
  else if (job.result.dtype == KK_FLOAT32)
    detail::fast_pass<float>(call, job, doubtful);
  else
    detail::fast_pass<double>(call, job, doubtful);

  const int64_t count = read_back(call, doubtful.count);
  if (count > 0)
    visit_geometry(job.within, job.points, job.queries, [&](const auto &geometry) {
      detail::careful_pass(call, geometry, job, doubtful.rows, count);
    });
}

} // namespace kk
