// Compiled once for each instruction set, with KK_SIMD_TABLE naming the table to define. Nothing
// here may call a function that another file could also emit, or the linker would pick one copy.
#include "cpu/simd/kernels.hpp"

#include "cpu/simd/direct_product.hpp"
#include "cpu/simd/lanes.hpp"
#include "cpu/simd/packed_product.hpp"
#include "spatial/weights.hpp"

namespace kk {
namespace {

int64_t mark_newlines(const uint8_t *text, int64_t bytes, uint64_t *masks) {
  const int64_t words = bytes / 64;
  int64_t count = 0;
  for (int64_t word = 0; word < words; word++) {
    // The hardware's own prefetcher stops at each page.
    __builtin_prefetch(text + word * 64 + 2048);
    const uint64_t mask = newlines_in(text + word * 64);
    count += __builtin_popcountll(mask);
    if (masks)
      masks[word] = mask;
  }
  uint64_t last = 0;
  for (int64_t at = words * 64; at < bytes; at++)
    last |= uint64_t{text[at] == '\n'} << at % 64;
  if (masks && bytes % 64)
    masks[words] = last;
  return count + __builtin_popcountll(last);
}

void expand_masks(const uint64_t *masks, int64_t origin, int64_t *positions, int64_t count) {
  // Writing a few too many, for the next word to overwrite, saves a mispredicted branch a word.
  constexpr int eager = 4;
  constexpr uint64_t top_bit = uint64_t{1} << 63;
  for (const int64_t *end = positions + count; positions < end; origin += 64) {
    uint64_t mask = *masks++;
    int64_t *out = positions;
    positions += __builtin_popcountll(mask);
    if (end - out >= eager) {
      KK_UNROLL
      for (int i = 0; i < eager; i++, mask &= mask - 1)
        *out++ = origin + __builtin_ctzll(mask | top_bit);
    }
    for (; mask; mask &= mask - 1)
      *out++ = origin + __builtin_ctzll(mask);
  }
}

template <class Method, class T>
void weigh_tile(const Weighting &weighting, const Sample<T> *samples, int64_t count,
                QueryTile<T> &tile) {
  constexpr int lanes = vector_bytes / sizeof(T), ways = 4;
  for (int64_t first = 0; first < count; first += sweep_size) {
    const int size = static_cast<int>(lesser<int64_t>(sweep_size, count - first));
    for (int query = 0; query < tile.size; query += ways * lanes) {
      Sums<Lanes<T>> sums[ways] = {};
      Place<Lanes<T>> queries[ways];
      for (int way = 0; way < ways; way++)
        for (int d = 0; d < 3; d++)
          __builtin_memcpy(&queries[way].coordinate[d], &tile.coordinate[d][query + way * lanes],
                           vector_bytes);
      sweep<Arithmetic<T>, Method>(weighting, samples + first, size, queries, sums);
      for (int way = 0; way < ways; way++)
        for (int lane = 0; lane < lanes; lane++) {
          tile.weighted[query + way * lanes + lane] += sums[way].weighted[lane];
          tile.weights[query + way * lanes + lane] += sums[way].weights[lane];
        }
    }
  }
}

template <class T>
void weigh(const Weighting &weighting, const Sample<T> *samples, int64_t count,
           QueryTile<T> &tile) {
  visit_method(weighting,
               [&](auto method) { weigh_tile<decltype(method)>(weighting, samples, count, tile); });
}

template <template <class> class Method> bool multiply(const kk_product *job) {
  return job->dtype == KK_FLOAT32 ? Method<float>::multiply(*job) : Method<double>::multiply(*job);
}

kk_multiplier multiplier_for(const kk_product &job) {
  if (!kk_is_real(job.dtype))
    return nullptr;
  if (is_direct(job))
    return multiply<DirectProduct>;
  if constexpr (vector_bytes == 64) {
    // With few rows, packing is most of the work, and BLAS is better at packing these.
    const bool is_mostly_packing = job.m <= 32 && (job.b.transposed || job.k < 8);
    if (job.n > 1 && !is_mostly_packing)
      return multiply<PackedProduct>;
  }
  return nullptr;
}

} // namespace

const SimdKernels KK_SIMD_TABLE = {mark_newlines, expand_masks, weigh<float>, weigh<double>,
                                   multiplier_for};

} // namespace kk
