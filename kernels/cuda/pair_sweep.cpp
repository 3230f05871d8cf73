// Shepard's fast pass on the GPU: a team passes samples through shared memory, and each thread
// keeps several queries in registers.
#include "spatial/pair_sweep.hpp"

#include "launch.hpp"

namespace kk {
namespace {

template <class T> struct Arithmetic;

// The special-function unit's own instructions, without the library's care for subnormal numbers.
template <> struct Arithmetic<float> {
  using Scalar = float;
  using Value = float;
  static constexpr int samples_per_division = 2;

#define KK_APPROXIMATE(name, instruction)                                                          \
  static KK_KERNEL float name(float x) {                                                           \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                          \
    return x;                                                                                      \
  }
  KK_APPROXIMATE(reciprocal, "rcp")
  KK_APPROXIMATE(root, "sqrt")
  KK_APPROXIMATE(inverse_root, "rsqrt")
  KK_APPROXIMATE(log2, "lg2")
  KK_APPROXIMATE(exp2, "ex2")
#undef KK_APPROXIMATE

  static KK_KERNEL float spread(float value) { return value; }
};

// The unit gives 20 bits; one step of third order brings them to full precision.
template <> struct Arithmetic<double> : DoubleArithmetic<> {
  static constexpr int samples_per_division = 4;

  static KK_KERNEL double reciprocal(double x) {
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
  }

  static KK_KERNEL double inverse_root(double x) {
    double guess;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
    const double error = fma(-x * guess, guess, 1.0);
    return fma(guess * error, fma(error, 0.375, 0.5), guess);
  }

  static KK_KERNEL double log2(double x) { return ::log2(x); }
  static KK_KERNEL double exp2(double x) { return ::exp2(x); }
};

constexpr int team_size = 128;

template <class T, class M> struct SweepKernel {
  static constexpr int ways = (M::light ? 32 : 16) / sizeof(T);
  static constexpr int tile_size = team_size * ways;

  PairSweep<T> work;
  Stop stop;

  KK_KERNEL void operator()(Team team) const {
    __shared__ Sample<T> samples[sweep_size];
    const int64_t slice = team.index % work.slices;
    const int64_t first = team.index / work.slices * tile_size + team.thread;
    Place<T> queries[ways];
    Sums<double> totals[ways] = {};
    KK_UNROLL
    for (int way = 0; way < ways; way++) {
      const int64_t query = lesser(first + way * team_size, work.query_count - 1);
      const auto place = work.queries.at(work.first_query + query);
      for (int d = 0; d < 3; d++)
        queries[way].coordinate[d] = static_cast<T>(place.coordinate[d]);
    }

    const int64_t end = lesser(work.sample_count, (slice + 1) * work.slice_size);
    for (int64_t next = slice * work.slice_size; next < end; next += sweep_size) {
      if (__syncthreads_or(team.thread == 0 && stop.requested()))
        return;
      const int count = static_cast<int>(lesser<int64_t>(sweep_size, end - next));
      for (int i = team.thread; i < count; i += team_size)
        samples[i] = work.samples[next + i];
      __syncthreads();
      Sums<T> sums[ways] = {};
      sweep<Arithmetic<T>, M>(work.weighting, samples, count, queries, sums);
      KK_UNROLL
      for (int way = 0; way < ways; way++) {
        totals[way].weighted += sums[way].weighted;
        totals[way].weights += sums[way].weights;
      }
    }

    KK_UNROLL
    for (int way = 0; way < ways; way++)
      if (first + way * team_size < work.query_count)
        work.partials[slice * work.query_count + first + way * team_size] = totals[way];
  }
};

} // namespace

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work) {
  visit_method(work.weighting, [&](auto method) {
    using Kernel = SweepKernel<T, decltype(method)>;
    const int64_t teams = divide_up(work.query_count, Kernel::tile_size) * work.slices;
    for_teams<team_size, 4>("kk.shepard.all_pairs", teams, Kernel{work, Stop(call)});
  });
}

template void sweep_pairs(const Call &, const PairSweep<float> &);
template void sweep_pairs(const Call &, const PairSweep<double> &);

} // namespace kk
