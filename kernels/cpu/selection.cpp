// Quantiles of long lanes without sorting them. A sample gives two values that very likely lie on
// either side of the wanted one. One pass then counts what is below them and keeps what is between.
#include "arrays/keys.hpp"
#include "launch.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace kk {
namespace {

constexpr int64_t shortest_selected = 1 << 14, most_fractions = 8, most_tasks = 256;

struct Tally {
  int64_t numbers = 0, below = 0, at_low = 0, between = 0, at_high = 0;
};

class Selection {
public:
  Selection(const Call &call, const kk_lanes &in, int64_t lane)
      : call_(call), in_(in), start_(lane_start(in, lane)),
        sample_(static_cast<size_t>(std::pow(static_cast<double>(in.length), 0.6))) {
    // Steps of the golden ratio fall in with no period of the data.
    double place = 0;
    for (double &each : sample_) {
      place += 0.6180339887498949;
      place -= std::floor(place);
      const auto i = static_cast<int64_t>(place * static_cast<double>(in.length - 1));
      each = load<double>(in.data, in.dtype, start_ + i * in.stride);
    }
    sample_.erase(std::remove_if(sample_.begin(), sample_.end(), is_nan<double>), sample_.end());
  }

  // Nothing, if the sample has misled.
  std::optional<double> quantile(double fraction, bool skip_nan) {
    const double size = static_cast<double>(sample_.size()), margin = 2.5 * std::sqrt(size) + 1;
    const double low = sampled(fraction * size - margin, -infinity);
    const double high = sampled(fraction * size + margin, infinity);
    const int64_t grain = greater(span_size, divide_up(in_.length, most_tasks));
    const int64_t tasks = divide_up(in_.length, grain);
    const Scratch<double> kept(call_, in_.length, "kk.quantile.between");
    std::vector<Tally> tallies(static_cast<size_t>(tasks));
    const auto sift_span = [&](Span span) {
      tallies[static_cast<size_t>(span.begin / grain)] =
          sift(span, low, high, kept.data() + span.begin);
    };
    for_spans(call_, "kk.quantile.sift", in_.length, sift_span, grain);
    Tally all;
    for (int64_t task = 0; task < tasks; task++) {
      const Tally &each = tallies[static_cast<size_t>(task)];
      std::memmove(kept.data() + all.between, kept.data() + task * grain,
                   sizeof(double) * each.between);
      all = {all.numbers + each.numbers, all.below + each.below, all.at_low + each.at_low,
             all.between + each.between, all.at_high + (low == high ? 0 : each.at_high)};
    }
    if (all.numbers == 0 || (all.numbers < in_.length && !skip_nan))
      return NAN;
    const double place = fraction * static_cast<double>(all.numbers - 1),
                 share = place - floor(place);
    const int64_t first = static_cast<int64_t>(place) - all.below - all.at_low,
                  second = first + (share > 0);
    if (first < -all.at_low || second >= all.between + all.at_high)
      return std::nullopt;
    const auto ranked = [&](int64_t rank) {
      if (rank < 0 || rank >= all.between)
        return rank < 0 ? low : high;
      std::nth_element(kept.data(), kept.data() + rank, kept.data() + all.between);
      return kept.data()[rank];
    };
    const double lower = ranked(first);
    return between(lower, ranked(second), share);
  }

private:
  double sampled(double place, double beyond) {
    if (place < 0 || place >= static_cast<double>(sample_.size()))
      return beyond;
    const auto nth = sample_.begin() + static_cast<int64_t>(place);
    std::nth_element(sample_.begin(), nth, sample_.end());
    return *nth;
  }

  // Few values are within the bounds, so only those take a branch.
  KK_KERNEL Tally sift(Span span, double low, double high, double *kept) const {
    Tally tally;
    const int64_t stride = in_.stride;
    visit(in_.dtype, [&](auto type) {
      const auto *values = static_cast<const typename decltype(type)::Type *>(in_.data) + start_;
      int64_t below = 0, above = 0;
      for (int64_t i = span.begin; i < span.end; i++) {
        const auto x = static_cast<double>(element<decltype(type)>(values, i * stride));
        below += x < low;
        above += x > high;
        if (__builtin_expect((x >= low) & (x <= high), 0)) {
          tally.at_low += x == low;
          tally.at_high += x == high;
          kept[tally.between] = x;
          tally.between += x != low && x != high;
          tally.numbers++;
        }
      }
      tally.below = below;
      tally.numbers += below + above;
    });
    return tally;
  }

  const Call &call_;
  const kk_lanes &in_;
  const int64_t start_;
  std::vector<double> sample_;
};

} // namespace

void select_quantiles(const Call &call, const kk_quantile_job *job, bool *is_done) {
  const int64_t lanes = lane_count(job->in);
  *is_done = job->in.length > shortest_selected && job->count <= most_fractions;
  for (int64_t lane = 0; *is_done && lane < lanes; lane++) {
    Selection selection(call, job->in, lane);
    for (int64_t i = 0; *is_done && i < job->count; i++) {
      const std::optional<double> found = selection.quantile(job->fractions[i], job->skip_nan);
      *is_done = found.has_value();
      store(job->result, job->result_dtype, i * lanes + lane, found.value_or(0));
    }
  }
}

} // namespace kk
