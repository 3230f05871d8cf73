// Choosing elements by a mask. Each tile's true elements are counted, and then moved to where a
// scan of the counts says. A tile belongs to a task on the CPU, and to a warp on the GPU.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int64_t mask_tile = on_gpu ? 1024 : 1 << 15;
constexpr int tile_threads = on_gpu ? 32 : 1;

#ifdef __CUDACC__
constexpr int flags_in_flight = 8;

KK_KERNEL int64_t count_tile(const kk_lanes &mask, int64_t begin, int64_t end, int thread) {
  const auto *flags = static_cast<const uint8_t *>(mask.data);
  int count = 0;
  KK_UNROLL
  for (int i = 0; i < mask_tile; i += tile_threads)
    count += begin + i + thread < end && flags[(begin + i + thread) * mask.stride] != 0;
  for (int apart = tile_threads / 2; apart > 0; apart /= 2)
    count += __shfl_xor_sync(~0U, count, apart);
  return count;
}

template <class Word, class Read>
KK_KERNEL void move_tile(const kk_lanes &mask, int64_t begin, int64_t end, int thread, Word *out,
                         int64_t room, const Read &read) {
  const auto *flags = static_cast<const uint8_t *>(mask.data);
  for (int64_t next = 0; begin < end; begin += flags_in_flight * tile_threads) {
    bool chosen[flags_in_flight];
    Word values[flags_in_flight];
    KK_UNROLL
    for (int way = 0; way < flags_in_flight; way++) {
      const int64_t i = begin + way * tile_threads + thread;
      chosen[way] = i < end && flags[i * mask.stride] != 0;
    }
    KK_UNROLL
    for (int way = 0; way < flags_in_flight; way++)
      values[way] = chosen[way] ? read(begin + way * tile_threads + thread) : 0;
    KK_UNROLL
    for (int way = 0; way < flags_in_flight; way++) {
      const uint32_t all = __ballot_sync(~0U, chosen[way]);
      const int64_t place = next + count_bits(all & ((1U << thread) - 1));
      if (chosen[way] && place < room)
        out[place] = values[way];
      next += count_bits(all);
    }
  }
}
#else
KK_KERNEL int64_t count_tile(const kk_lanes &mask, int64_t begin, int64_t end, int) {
  const auto *flags = static_cast<const uint8_t *>(mask.data);
  int count = 0;
  for (int64_t i = begin; mask.stride == 1 && i < end; i++)
    count += flags[i] != 0;
  for (int64_t i = begin; mask.stride != 1 && i < end; i++)
    count += flags[i * mask.stride] != 0;
  return count;
}

// A false element is overwritten by the next, which saves a branch on the data. Where few are true,
// whole words of the mask are passed over.
template <class Word, class Read>
KK_KERNEL void move_tile(const kk_lanes &mask, int64_t begin, int64_t end, int, Word *out,
                         int64_t room, const Read &read) {
  const auto *flags = static_cast<const uint8_t *>(mask.data);
  const int64_t stride = mask.stride;
  int64_t next = 0, i = begin;
  for (uint64_t word = 0; stride == 1 && room < (end - begin) / 8 && i + 8 <= end; i += 8) {
    __builtin_memcpy(&word, flags + i, sizeof word);
    while (word && next < room) {
      const int byte = __builtin_ctzll(word) / 8;
      out[next++] = read(i + byte);
      word &= ~(uint64_t{0xff} << 8 * byte);
    }
  }
  for (; i < end && next < room; i++) {
    out[next] = read(i);
    next += flags[i * stride] != 0;
  }
}
#endif

// Another process may change the mask between the passes, so a tile never writes beyond its room.
struct FilterTiles {
  kk_lanes mask, values;
  int64_t *starts;
  void *result; // NULL while counting
  int element_size;

  KK_KERNEL void operator()(int64_t item) const {
    const int64_t tile = item / tile_threads, begin = tile * mask_tile;
    const int64_t end = lesser(mask.length, begin + mask_tile);
    const int thread = static_cast<int>(item % tile_threads);
    if (!result) {
      starts[tile] = count_tile(mask, begin, end, thread);
      return;
    }
    const int64_t start = starts[tile], room = starts[tile + 1] - start, stride = values.stride;
    if (!values.data)
      return move_tile(mask, begin, end, thread, static_cast<int64_t *>(result) + start, room,
                       [](int64_t i) { return i + 1; });
    visit_size(element_size, [&](auto word) {
      const auto *from = static_cast<const decltype(word) *>(values.data);
      move_tile(mask, begin, end, thread, static_cast<decltype(word) *>(result) + start, room,
                [=](int64_t i) { return from[i * stride]; });
    });
  }
};

} // namespace

void filter(const Call &call, const kk_filter_job *job) {
  const int64_t tiles = divide_up(job->mask.length, mask_tile);
  const Scratch<int64_t> starts(call, tiles + 1, "kk.filter.starts");
  FilterTiles work{job->mask, job->values, starts.data(), nullptr,
                   kk_dtype_size(job->values.dtype)};
  for_each<32>(call, "kk.filter.count", tiles * tile_threads, 1, work);
  work.result = job->reserve(job->context, exclusive_scan(call, starts.data(), tiles));
  if (!work.result)
    throw Reported{};
  for_each<32>(call, "kk.filter", tiles * tile_threads, 1, work);
}

} // namespace kk
