// Sorts short lanes on the GPU. A team takes as many as fill its shared memory, each padded to a
// power of two, through a bitonic network.
#include "arrays/keys.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int sorting_team = 512, sorted_together = 4096;

struct SortShortLanes {
  kk_sort_job job;
  int bits; // of the padded length

  KK_KERNEL void operator()(Team team) const {
    __shared__ uint64_t keys[sorted_together];
    __shared__ uint16_t places[sorted_together];
    const int padded = 1 << bits;
    const int64_t first = team.index * (sorted_together >> bits), lanes = lane_count(job.in);
    visit(job.in.dtype, [&](auto type) {
      KK_UNROLL
      for (int turn = 0; turn < sorted_together; turn += sorting_team) {
        const int i = turn + team.thread, place = i & (padded - 1);
        const int64_t lane = first + (i >> bits);
        const bool is_real_one = lane < lanes && place < job.in.length;
        const int64_t offset = is_real_one ? lane_start(job.in, lane) + place * job.in.stride : 0;
        const auto x = element<decltype(type)>(job.in.data, offset);
        keys[i] = is_real_one ? key_of(x, job.descending) : UINT64_MAX;
        places[i] = static_cast<uint16_t>(place);
      }
    });
    // Each merge begins by comparing mirror images, so that every comparison has one direction.
    for (int run = 1; run < padded; run *= 2)
      for (int apart = run; apart > 0; apart /= 2) {
        __syncthreads();
        KK_UNROLL
        for (int turn = 0; turn < sorted_together / 2; turn += sorting_team) {
          const int pair = turn + team.thread, low = 2 * pair - (pair & (apart - 1));
          const int high = low ^ (apart == run ? 2 * run - 1 : apart);
          const uint64_t low_key = keys[low], high_key = keys[high];
          const uint16_t low_place = places[low], high_place = places[high];
          if (low_key > high_key || (low_key == high_key && low_place > high_place)) {
            keys[low] = high_key, keys[high] = low_key;
            places[low] = high_place, places[high] = low_place;
          }
        }
      }
    __syncthreads();
    for (int i = team.thread; i < sorted_together; i += sorting_team) {
      const int64_t lane = first + (i >> bits), place = i & (padded - 1);
      if (lane >= lanes || place >= job.in.length)
        continue;
      const int64_t to = lane_start(dense_like(job.in), lane) + place * job.in.inner;
      if (job.places)
        job.places[to] = places[i] + 1;
      else
        visit(job.in.dtype, [&](auto type) {
          using D = decltype(type);
          put<D>(job.values, to,
                 element<D>(job.in.data, lane_start(job.in, lane) + places[i] * job.in.stride));
        });
    }
  }
};

} // namespace

bool sort_short_lanes(const Call &, const kk_sort_job &job) {
  if (job.in.length > sorted_together)
    return false;
  int bits = 0;
  while (1 << bits < job.in.length)
    bits++;
  for_teams<sorting_team, 1>("kk.sort", divide_up(lane_count(job.in), sorted_together >> bits),
                             SortShortLanes{job, bits});
  return true;
}

} // namespace kk
