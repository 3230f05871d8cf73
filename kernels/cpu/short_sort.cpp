// Sorts many short lanes on the CPU. Several lie side by side in a tile, one to each place in a
// vector, and all go through one sorting network together.
#include "arrays/keys.hpp"
#include "launch.hpp"

#include <vector>

namespace kk {
namespace {

constexpr int64_t longest_short_lane = 1 << 14, fewest_short_lanes = 4;

struct Comparator {
  uint16_t low, high;
};

// Batcher's merge exchange, as in Knuth's section 5.2.2.
std::vector<Comparator> network_for(int length) {
  std::vector<Comparator> network;
  const int top = length < 2 ? 0 : 1 << highest_bit(static_cast<uint32_t>(length - 1));
  for (int p = top; p > 0; p /= 2)
    for (int q = top, r = 0, apart = p;; apart = q - p, q /= 2, r = p) {
      for (int i = 0; i + apart < length; i++)
        if ((i & p) == r)
          network.push_back({static_cast<uint16_t>(i), static_cast<uint16_t>(i + apart)});
      if (q == p)
        break;
    }
  return network;
}

// Signed, since AVX2 compares no others.
template <class Key> struct Tile {
  static constexpr int width = 32 / sizeof(Key);
  using Row __attribute__((vector_size(32))) = Key;

  const kk_sort_job &job;
  const std::vector<Comparator> &network;
  int64_t first, count; // of its lanes
  Row *keys, *places;

  template <class T> KK_KERNEL static Key key_for(T x, bool descending) {
    if constexpr (is_real<T>)
      return static_cast<Key>(key_of(x, descending) ^ top_bit<T>);
    else
      return static_cast<Key>((x ^ (std::is_signed_v<T> ? 0 : top_bit<Key>)) ^ -Key{descending});
  }

  template <class T> KK_KERNEL static T value_for(Key key, bool descending) {
    if constexpr (is_real<T>)
      return value_of<T>(static_cast<Bits<T>>(key) ^ top_bit<T>, descending);
    else
      return static_cast<T>((key ^ -Key{descending}) ^ (std::is_signed_v<T> ? 0 : top_bit<Key>));
  }

  // Gives whether the keys have lost the sign of a zero.
  template <class D> KK_KERNEL bool load() const {
    const int64_t length = job.in.length, stride = job.in.stride;
    const bool descending = job.descending;
    bool loses_signs = false;
    for (int lane = 0; lane < width; lane++) {
      const auto *from = static_cast<const typename D::Type *>(job.in.data) +
                         lane_start(job.in, first + lesser<int64_t>(lane, count - 1));
      for (int64_t i = 0; i < length; i++) {
        const auto x = element<D>(from, i * stride);
        keys[i][lane] = key_for(x, descending);
        if constexpr (is_real<decltype(+x)>)
          loses_signs |= x == 0 && std::signbit(x);
      }
    }
    return loses_signs;
  }

  KK_KERNEL void sort_keys() const {
    Row *const rows = keys;
    for (const Comparator pair : network) {
      const Row low = rows[pair.low], high = rows[pair.high];
      const Row change = (low ^ high) & (low > high);
      rows[pair.low] = low ^ change;
      rows[pair.high] = high ^ change;
    }
  }

  // Equal keys stay in the order of their places.
  KK_KERNEL void sort_with_places() const {
    Row *const rows = keys, *const origins = places;
    for (int64_t i = 0; i < job.in.length; i++)
      origins[i] = Row{} + static_cast<Key>(i);
    for (const Comparator pair : network) {
      const Row low = rows[pair.low], high = rows[pair.high];
      const Row low_place = origins[pair.low], high_place = origins[pair.high];
      const Row swaps = (low > high) | ((low == high) & (low_place > high_place));
      const Row change = (low ^ high) & swaps, move = (low_place ^ high_place) & swaps;
      rows[pair.low] = low ^ change;
      rows[pair.high] = high ^ change;
      origins[pair.low] = low_place ^ move;
      origins[pair.high] = high_place ^ move;
    }
  }

  template <class D> KK_KERNEL void store(bool has_places) const {
    using T = typename D::Type;
    const int64_t length = job.in.length, stride = job.in.inner;
    const bool descending = job.descending;
    for (int lane = 0; lane < count; lane++) {
      const int64_t start = lane_start(dense_like(job.in), first + lane);
      const T *from = static_cast<const T *>(job.in.data) + lane_start(job.in, first + lane);
      for (int64_t i = 0; job.places && i < length; i++)
        job.places[start + i * stride] = places[i][lane] + 1;
      T *to = job.places ? nullptr : static_cast<T *>(job.values) + start;
      for (int64_t i = 0; to && has_places && i < length; i++)
        to[i * stride] = element<D>(from, places[i][lane] * job.in.stride);
      for (int64_t i = 0; to && !has_places && i < length; i++)
        to[i * stride] = value_for<T>(keys[i][lane], descending);
    }
  }

  template <class Visitor> KK_KERNEL void visit_own(const Visitor &visitor) const {
    visit(job.in.dtype, [&](auto type) {
      if constexpr ((sizeof(typename decltype(type)::Type) == 8) == (sizeof(Key) == 8))
        visitor(type);
    });
  }

  KK_KERNEL void sort() const {
    bool has_places = job.places != nullptr;
    visit_own([&](auto type) { has_places |= load<decltype(type)>(); });
    has_places ? sort_with_places() : sort_keys();
    visit_own([&](auto type) { store<decltype(type)>(has_places); });
  }
};

template <class Key> void sort_tiles(const Call &call, const kk_sort_job &job) {
  using Row = typename Tile<Key>::Row;
  constexpr int64_t width = Tile<Key>::width, most_tasks = 256;
  const int64_t length = job.in.length, lanes = lane_count(job.in), tiles = divide_up(lanes, width);
  const int64_t grain =
      greater(divide_up(span_size / 4, width * length), divide_up(tiles, most_tasks));
  const std::vector<Comparator> network = network_for(static_cast<int>(length));
  const Scratch<Key> room(call, divide_up(tiles, grain) * 2 * length * width, "kk.sort.tiles");
  const auto sort_span = [&](Span span) {
    Row *keys = reinterpret_cast<Row *>(room.data()) + span.begin / grain * 2 * length;
    for (int64_t first = span.begin * width; first < span.end * width; first += width)
      Tile<Key>{job, network, first, lesser(width, lanes - first), keys, keys + length}.sort();
  };
  for_spans(call, "kk.sort", tiles, sort_span, grain);
}

} // namespace

bool sort_short_lanes(const Call &call, const kk_sort_job &job) {
  if (job.in.length > longest_short_lane || lane_count(job.in) < fewest_short_lanes)
    return false;
  (kk_dtype_size(job.in.dtype) == 8 ? sort_tiles<int64_t> : sort_tiles<int32_t>)(call, job);
  return true;
}

} // namespace kk
