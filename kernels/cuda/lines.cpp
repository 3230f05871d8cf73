// Line endings on the GPU. The text is read once, and each tile's newlines are noted in a slot: as
// offsets if those fit, and otherwise as one bit a byte. When the total is known, they become
// positions.
#include "entries.hpp"
#include "launch.hpp"

#include <cub/block/block_scan.cuh>

namespace kk {
namespace {

constexpr int team_size = 256;
constexpr int loads = 4; // of 16 bytes, by each thread
constexpr int64_t tile_bytes = team_size * loads * 16;
constexpr int slot_size = tile_bytes / 16;

KK_KERNEL uint32_t newlines_in(uint32_t word) {
  const uint32_t other = word ^ 0x0a0a0a0aU;
  const uint32_t zero_bytes = ~(((other & 0x7f7f7f7fU) + 0x7f7f7f7fU) | other) & 0x80808080U;
  return zero_bytes * 0x00204081U >> 28; // gathers the four top bits
}

// Offsets count from `aligned`, the 16-byte boundary at or before the text.
struct Mark {
  const uint8_t *aligned;
  int64_t begin, end;
  uint16_t *slots;
  int64_t *counts;

  KK_KERNEL uint32_t mask_at_edge(int64_t at) const {
    uint32_t mask = 0;
    for (int64_t i = greater(at, begin); i < lesser(at + 16, end); i++)
      mask |= uint32_t{aligned[i] == '\n'} << (i - at);
    return mask;
  }

  KK_KERNEL void operator()(Team team) const {
    const int64_t tile = team.index * tile_bytes;
    const int64_t first = tile / 16 + team.thread;
    uint32_t mask[loads];
    if (tile >= begin && tile + tile_bytes <= end) {
      KK_UNROLL
      for (int i = 0; i < loads; i++) {
        const uint4 text = __ldcs(reinterpret_cast<const uint4 *>(aligned) + first + i * team_size);
        mask[i] = newlines_in(text.x) | newlines_in(text.y) << 4 | newlines_in(text.z) << 8 |
                  newlines_in(text.w) << 12;
      }
    } else {
      KK_UNROLL
      for (int i = 0; i < loads; i++)
        mask[i] = mask_at_edge((first + i * team_size) * 16);
    }
    // One scan serves the four loads, with 16 bits for each.
    using Scan = cub::BlockScan<uint64_t, 1, cub::BLOCK_SCAN_WARP_SCANS, team_size>;
    __shared__ Scan::TempStorage storage;
    uint64_t own = 0, before = 0, totals = 0;
    KK_UNROLL
    for (int i = 0; i < loads; i++)
      own |= static_cast<uint64_t>(__popc(mask[i])) << 16 * i;
    Scan(storage).ExclusiveSum(own, before, totals);
    const uint64_t through = totals * 0x0001000100010001; // the loads up to each
    const int count = static_cast<int>(through >> 48);
    if (team.thread == 0)
      counts[team.index] = count;
    if (!slots)
      return;
    uint16_t *slot = slots + team.index * slot_size;
    before += through << 16;
    KK_UNROLL
    for (int i = 0; i < loads; i++) {
      const int place = i * team_size + team.thread;
      if (count > slot_size)
        slot[place] = static_cast<uint16_t>(mask[i]);
      else
        for (auto next = static_cast<uint16_t>(before >> 16 * i); mask[i]; mask[i] &= mask[i] - 1)
          slot[next++] = static_cast<uint16_t>(place * 16 + __ffs(mask[i]) - 1);
    }
  }
};

// From bits, positions are gathered in shared memory, so that they leave in whole cache lines.
struct Expand {
  static constexpr int threads = tile_bytes / 128;
  static constexpr int stage_size = 2048;

  const uint16_t *slots;
  const int64_t *starts;
  int64_t origin;
  int64_t *positions;

  KK_KERNEL void operator()(Team team) const {
    using Scan = cub::BlockScan<int, 1, cub::BLOCK_SCAN_WARP_SCANS, threads>;
    __shared__ Scan::TempStorage storage;
    __shared__ uint16_t stage[stage_size];
    const uint16_t *slot = slots + team.index * slot_size;
    const int64_t start = starts[team.index], tile = origin + team.index * tile_bytes;
    const int count = static_cast<int>(starts[team.index + 1] - start);
    int64_t *out = positions + start;
    if (count <= slot_size) {
      // Unrolling either loop further takes registers that would keep teams off the GPU.
#pragma unroll 2
      for (int i = team.thread; i < count; i += threads)
        out[i] = tile + __ldg(slot + i);
      return;
    }
    const ulonglong2 pair = reinterpret_cast<const ulonglong2 *>(slot)[team.thread];
    unsigned long long words[] = {pair.x, pair.y};
    int next = 0, total = 0;
    Scan(storage).ExclusiveSum(__popcll(pair.x) + __popcll(pair.y), next, total);
    for (int done = 0; done < total; done += stage_size) {
      KK_UNROLL
      for (int w = 0; w < 2; w++)
        for (; words[w] && next < done + stage_size; words[w] &= words[w] - 1)
          stage[next++ - done] = team.thread * 128 + w * 64 + __ffsll(words[w]) - 1;
      __syncthreads();
      KK_NO_UNROLL
      for (int i = team.thread; i < lesser(stage_size + 0, total - done); i += threads)
        out[done + i] = tile + stage[i];
      __syncthreads();
    }
  }
};

} // namespace

void lines(const Call &call, const kk_lines_job *job, int64_t *count) {
  const auto skew = static_cast<int64_t>(reinterpret_cast<uintptr_t>(job->data) % 16);
  const int64_t tiles = divide_up(skew + job->size, tile_bytes);
  const Scratch<int64_t> counts(call, tiles + 1, "kk.lines.counts");
  Scratch<uint16_t> slots;
  if (job->reserve)
    slots = Scratch<uint16_t>(call, tiles * slot_size, "kk.lines.slots");
  for_teams<team_size, 4>(
      "kk.lines.mark", tiles,
      Mark{job->data - skew, skew, skew + job->size, slots.data(), counts.data()});
  *count = exclusive_scan(call, counts.data(), tiles);
  if (!job->reserve || *count == 0)
    return;
  int64_t *positions = job->reserve(job->context, *count);
  if (!positions)
    throw Reported{};
  for_teams<Expand::threads, 8>(
      "kk.lines.expand", tiles,
      Expand{slots.data(), counts.data(), job->offset - skew + 1, positions});
}

} // namespace kk
