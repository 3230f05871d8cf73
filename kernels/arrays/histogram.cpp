// Counting values into bins, and finding the range for that.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

// On the GPU, a thread has this many loads in flight.
constexpr int values_at_once = on_gpu ? 4 : 1;

// Calls visitor(value, its place) for the span's elements.
template <class Visitor>
KK_KERNEL void visit_values(const kk_lanes &in, Span span, const Visitor &visitor) {
  visit(in.dtype, [&](auto type) {
    for (int64_t i = span.begin; i < span.end; i += values_at_once * span.step) {
      double values[values_at_once];
      KK_UNROLL
      for (int way = 0; way < values_at_once; way++) {
        const int64_t place = i + way * span.step;
        values[way] = place < span.end
                          ? static_cast<double>(element<decltype(type)>(in.data, place * in.stride))
                          : NAN;
      }
      KK_UNROLL
      for (int way = 0; way < values_at_once; way++)
        visitor(values[way], i + way * span.step);
    }
  });
}

struct Bounds {
  double least = infinity, greatest = -infinity;

  KK_ANYWHERE void join(const Bounds &other) {
    least = lesser(other.least, least);
    greatest = greater(other.greatest, greatest);
  }
};

struct FindBounds {
  kk_lanes in;

  // Several bounds side by side let a CPU compare in vectors.
  KK_KERNEL void operator()(Span span, Bounds &bounds) const {
    if constexpr (!on_gpu) {
      constexpr int ways = 16;
      double least[ways], greatest[ways];
      for (int way = 0; way < ways; way++)
        least[way] = infinity, greatest[way] = -infinity;
      const auto *values = static_cast<const double *>(in.data);
      for (; in.dtype == KK_FLOAT64 && in.stride == 1 && span.begin + ways <= span.end;
           span.begin += ways) {
        KK_NO_UNROLL
        for (int way = 0; way < ways; way++) {
          least[way] = lesser(values[span.begin + way], least[way]);
          greatest[way] = greater(values[span.begin + way], greatest[way]);
        }
      }
      for (int way = 0; way < ways; way++)
        bounds.join({least[way], greatest[way]});
    }
    visit_values(in, span, [&](double x, int64_t) { bounds.join({x, x}); });
  }
};

struct Binning {
  kk_histogram_job job;

  // Calls count(bin, weight) for the span's values that are within the edges.
  template <class Count> KK_KERNEL void over(Span span, const Count &count) const {
    const double *edges = job.edges, *weights = static_cast<const double *>(job.weights.data);
    const int bins = static_cast<int>(job.bins);
    const double low = edges[0], high = edges[bins];
    const double scale = job.even ? bins / (high - low) : NAN, beyond = bins;
    visit_values(job.in, span, [&](double x, int64_t place) {
      if (!(low <= x && x <= high))
        return;
      const double guess = (x - low) * scale;
      int bin = guess < beyond ? static_cast<int>(guess) : 0;
      if (!(guess < beyond && edges[bin] <= x && x < edges[bin + 1])) {
        bin = 0;
        for (int range = bins; range > 1; range -= range / 2)
          bin += edges[bin + range / 2] <= x ? range / 2 : 0;
      }
      count(bin, weights ? weights[place * job.weights.stride] : 0);
    });
  }
};

#ifdef __CUDACC__
constexpr int counting_team = 512, shared_bytes = 32 << 10;

// A team counts in shared memory if the bins fit, in several copies so that its threads seldom
// meet.
template <class Tally, class Total> struct CountInTeams {
  Binning binning;
  int64_t threads;

  KK_KERNEL void operator()(Team team) const {
    constexpr int room = shared_bytes / sizeof(Tally);
    __shared__ Tally tallies[room];
    const int bins = static_cast<int>(binning.job.bins), copies = lesser(room / bins, 32);
    Total *totals = static_cast<Total *>(binning.job.totals);
    for (int i = team.thread; i < copies * bins; i += counting_team)
      tallies[i] = 0;
    __syncthreads();
    Tally *own = tallies + (copies ? team.thread % copies : 0);
    binning.over({team.index * counting_team + team.thread, binning.job.in.length, threads},
                 [&](int bin, double weight) {
                   const Tally amount = is_real<Tally> ? static_cast<Tally>(weight) : 1;
                   if (copies)
                     atomicAdd(own + bin * copies, amount);
                   else
                     atomicAdd(totals + bin, Total{amount});
                 });
    __syncthreads();
    for (int bin = team.thread; copies && bin < bins; bin += counting_team) {
      Total total = 0;
      for (int copy = 0; copy < copies; copy++)
        total += tallies[bin * copies + copy];
      if (total != 0)
        atomicAdd(totals + bin, total);
    }
  }
};

template <class Tally, class Total>
void count_in_teams(const Call &call, const kk_histogram_job &job) {
  const int64_t size = job.in.length;
  // A team's share stays within a 32-bit tally.
  const int64_t teams =
      greater(lesser<int64_t>(divide_up(size, 16 * counting_team), 4 * multiprocessors()),
              divide_up(size, INT32_MAX));
  fill_bytes(call, job.totals, 0, job.bins * int64_t{sizeof(Total)});
  for_teams<counting_team, 2>("kk.histogram", teams,
                              CountInTeams<Tally, Total>{{job}, teams * counting_team});
}
#else
// Each task has a copy of its own.
template <class Total> void count_in_tasks(const Call &call, const kk_histogram_job &job) {
  const int64_t size = job.in.length, most_tallies = 1 << 21;
  const int64_t copies = kk_clamp(lesser(size / span_size, most_tallies / job.bins), 1, 256);
  const Scratch<Total> tallies(call, copies * job.bins, "kk.histogram.tallies");
  fill_bytes(call, tallies.data(), 0, copies * job.bins * int64_t{sizeof(Total)});
  const int64_t share = greater<int64_t>(1, divide_up(size, copies));
  const auto count_span = [binning = Binning{job}, share, all = tallies.data()](Span span) {
    Total *own = all + span.begin / share * binning.job.bins;
    binning.over(span, [=](int bin, double weight) {
      own[bin] += is_real<Total> ? static_cast<Total>(weight) : 1;
    });
  };
  for_spans(call, "kk.histogram", size, count_span, share);
  const kk_dtype dtype = is_real<Total> ? KK_FLOAT64 : KK_INT64;
  const kk_lanes by_bin{tallies.data(), dtype, 1, copies, job.bins, 0, job.bins, 1};
  const kk_reduce_job total{by_bin, KK_TOTAL, false, nullptr, job.totals, dtype};
  reduce(call, &total);
}
#endif

} // namespace

void bounds(const Call &call, const kk_lanes *in, double *least, double *greatest) {
  const auto found = reduce_spans<Bounds>(call, "kk.bounds", in->length, FindBounds{*in});
  *least = found.least;
  *greatest = found.greatest;
}

void histogram(const Call &call, const kk_histogram_job *job) {
#ifdef __CUDACC__
  job->weights.data ? count_in_teams<double, double>(call, *job)
                    : count_in_teams<unsigned, unsigned long long>(call, *job);
#else
  job->weights.data ? count_in_tasks<double>(call, *job) : count_in_tasks<int64_t>(call, *job);
#endif
}

} // namespace kk
