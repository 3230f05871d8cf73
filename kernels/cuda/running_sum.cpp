// Prefix sums of dense float64, in one pass. A team learns what came before it from the teams just
// ahead, as in CUB's scan; tiles of 64 KiB, held in registers, make it wait less often than CUB's.
#include "cuda/running_sum.hpp"

#include "launch.hpp"

namespace kk {
namespace {

constexpr int team_size = 256, warps = team_size / 32, pairs_each = 16;
constexpr int64_t tile_size = 2 * team_size * pairs_each;
constexpr uint32_t all_lanes = ~0U;

enum Covers : int64_t { nothing, own_tile, all_so_far };

// Written and read in one access.
struct alignas(16) Report {
  double sum;
  int64_t covers;

  KK_KERNEL void write(double total, Covers what) {
    asm volatile("st.volatile.v2.b64 [%0], {%1, %2};" ::"l"(this), "d"(total), "l"(int64_t{what})
                 : "memory");
  }
  KK_KERNEL Report read() const {
    Report seen;
    asm volatile("ld.volatile.v2.b64 {%0, %1}, [%2];"
                 : "=d"(seen.sum), "=l"(seen.covers)
                 : "l"(this)
                 : "memory");
    return seen;
  }
};

KK_KERNEL double warp_sum(double value) {
  KK_UNROLL
  for (int apart = 16; apart > 0; apart /= 2)
    value += __shfl_xor_sync(all_lanes, value, apart);
  return value;
}

KK_KERNEL double warp_scan(double value, int lane) {
  KK_UNROLL
  for (int apart = 1; apart < 32; apart *= 2) {
    const double earlier = __shfl_up_sync(all_lanes, value, apart);
    value += lane >= apart ? earlier : 0;
  }
  return value;
}

KK_KERNEL void pause([[maybe_unused]] unsigned nanoseconds) {
#if __CUDA_ARCH__ >= 700
  __nanosleep(nanoseconds);
#endif
}

// Adds up earlier tiles' reports, 32 at a time, as far as one that covers all before it. Polling
// without a pause would slow the memory that the others are waiting for.
KK_KERNEL double look_back(const Report *reports, int64_t tile, int lane) {
  double before = 0;
  pause(400);
  for (int64_t other = tile - 1 - lane;; other -= 32) {
    Report seen = other < 0 ? Report{0, all_so_far} : reports[other].read();
    for (;; pause(200), seen = seen.covers == nothing ? reports[other].read() : seen) {
      const uint32_t complete = __ballot_sync(all_lanes, seen.covers == all_so_far);
      const uint32_t needed = complete ^ (complete - 1);
      if (__ballot_sync(all_lanes, seen.covers == nothing) & needed)
        continue;
      before += warp_sum(needed >> lane & 1 ? seen.sum : 0);
      if (complete)
        return before;
      break;
    }
  }
}

struct ScanKernel {
  const double *in;
  double *out;
  int64_t size;
  Report *reports;

  KK_KERNEL void operator()(Team team) const {
    if ((team.index + 1) * tile_size <= size)
      scan<true>(team);
    else
      scan<false>(team);
  }

  template <bool whole> KK_KERNEL void scan(Team team) const {
    __shared__ double warp_sums[warps], before_tile;
    const int lane = team.thread % 32, warp = team.thread / 32;
    const int64_t first = team.index * tile_size + 64 * warp * pairs_each + 2 * lane;
    double2 pairs[pairs_each];
    double sum = 0;
    KK_UNROLL
    for (int i = 0; i < pairs_each; i++) {
      const int64_t at = first + 64 * i;
      pairs[i] = whole || at + 1 < size ? *reinterpret_cast<const double2 *>(in + at)
                                        : double2{at < size ? in[at] : 0, 0};
    }
    KK_UNROLL
    for (const double2 &pair : pairs)
      sum += pair.x + pair.y;
    sum = warp_sum(sum);
    if (lane == 0)
      warp_sums[warp] = sum;
    __syncthreads();

    double running = warp_sum(lane < warp ? warp_sums[lane] : 0);
    if (warp == warps - 1) {
      if (lane == 0)
        reports[team.index].write(running + sum, own_tile);
      const double before = look_back(reports, team.index, lane);
      if (lane == 0) {
        reports[team.index].write(before + (running + sum), all_so_far);
        before_tile = before;
      }
    }
    KK_UNROLL
    for (double2 &pair : pairs) {
      const double through = warp_scan(pair.x + pair.y, lane);
      const double until = __shfl_up_sync(all_lanes, through, 1);
      pair = {running + ((lane ? until : 0) + pair.x), running + through};
      running += __shfl_sync(all_lanes, through, 31);
    }
    __syncthreads();

    KK_UNROLL
    for (int i = 0; i < pairs_each; i++) {
      const int64_t at = first + 64 * i;
      const double2 sums{before_tile + pairs[i].x, before_tile + pairs[i].y};
      if (whole || at + 1 < size)
        *reinterpret_cast<double2 *>(out + at) = sums;
      else if (at < size)
        out[at] = sums.x;
    }
  }
};

} // namespace

bool sum_running(const Call &call, const double *in, double *out, int64_t size) {
  if ((reinterpret_cast<uintptr_t>(in) | reinterpret_cast<uintptr_t>(out)) % sizeof(double2))
    return false;
  const int64_t tiles = divide_up(size, tile_size);
  const Scratch<Report> reports(call, tiles, "kk.cumsum");
  fill_bytes(call, reports.data(), nothing, tiles * int64_t{sizeof(Report)});
  for_teams<team_size, 2>("kk.cumsum", tiles, ScanKernel{in, out, size, reports.data()});
  return true;
}

} // namespace kk
