// Shepard's fast pass on the GPU: a team passes samples through shared memory, and each thread
// keeps several queries in registers.
#include "spatial/pair_sweep.hpp"

#include <cub/block/block_scan.cuh>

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

template <class T, class M, int team_size, int ways> struct SweepKernel {
  static constexpr int tile_size = team_size * ways;

  PairSweep<T> work;
  Stop stop;

  // Copies those of `count` samples that the team is to weigh, and gives their number.
  KK_KERNEL int choose(Team team, const Zone<T> &zone, const Sample<T> *from, int count,
                       Sample<T> *to) const {
    if (work.among == Among::all) {
      for (int i = team.thread; i < count; i += team_size)
        to[i] = from[i];
      return count;
    }
    uint32_t chosen = 0;
    KK_UNROLL
    for (int turn = 0; turn < sweep_size / team_size; turn++) {
      const int i = turn * team_size + team.thread;
      const bool near = zone.holds(from[lesser(i, count - 1)], M::form);
      chosen |= uint32_t{i < count && near == (work.among == Among::near)} << turn;
    }
    using Scan = cub::BlockScan<int, 1, cub::BLOCK_SCAN_WARP_SCANS, team_size>;
    __shared__ typename Scan::TempStorage storage;
    int place;
    Scan(storage).ExclusiveSum(count_bits(chosen), place, count);
    for (; chosen; chosen &= chosen - 1)
      to[place++] = from[lowest_bit(chosen) * team_size + team.thread];
    return count;
  }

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

    const Zone<T> zone = work.zones ? work.zone_of(first - team.thread) : Zone<T>{};
    const int64_t end = lesser(work.sample_count, (slice + 1) * work.slice_size);
    for (int64_t next = slice * work.slice_size; next < end; next += sweep_size) {
      if (__syncthreads_or(team.thread == 0 && stop.requested()))
        return;
      const int offered = static_cast<int>(lesser<int64_t>(sweep_size, end - next));
      const int count = choose(team, zone, work.samples + next, offered, samples);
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

template <class M, int team_size, int ways, class T>
void sweep_in_teams(const Call &call, const PairSweep<T> &work) {
  const int64_t teams = divide_up(work.query_count, team_size * ways) * work.slices;
  for_teams<team_size, 512 / team_size>("kk.shepard.all_pairs", teams,
                                        SweepKernel<T, M, team_size, ways>{work, Stop(call)});
}

} // namespace

template <class T> void sweep_pairs(const Call &call, const PairSweep<T> &work) {
  visit_method(work.weighting, [&](auto method) {
    using M = decltype(method);
    if constexpr (M::form != Form::volume)
      if (work.among == Among::far)
        return sweep_in_teams<M, nodes_in_block<T> / 2, 2>(call, work);
    sweep_in_teams<M, 128, (M::light ? 32 : 16) / sizeof(T)>(call, work);
  });
}

template void sweep_pairs(const Call &, const PairSweep<float> &);
template void sweep_pairs(const Call &, const PairSweep<double> &);

} // namespace kk
