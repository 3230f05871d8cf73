// Collectors that keep the k nearest points, ties going to the lower row, and the tasks that run
// them.
#ifndef KK_KERNELS_SPATIAL_NEAREST_SET_HPP
#define KK_KERNELS_SPATIAL_NEAREST_SET_HPP

#include "spatial/search.hpp"

namespace kk {

struct Neighbour {
  double key;
  uint32_t row; // no_row while the place is vacant

  KK_KERNEL bool operator<(const Neighbour &other) const {
    return key == other.key ? row < other.row : key < other.key;
  }
};

// Neighbours in memory, nearest first.
struct Ranking {
  Neighbour *first;
  int64_t stride, size;

  KK_KERNEL Neighbour &operator[](int64_t rank) const { return first[rank * stride]; }
};

template <class Set> struct NearestSet {
  // A pile's rows ascend, so after one refusal the rest would be refused too.
  template <class Index>
  KK_KERNEL void offer_pile(const Index &tree, uint32_t, int64_t first, int64_t end, double key,
                            uint32_t excluded) {
    KK_NO_UNROLL
    for (int64_t i = first; i < end; i++)
      if (tree.row_at(i) != excluded && !static_cast<Set *>(this)->offer(key, tree.row_at(i)))
        return;
  }
};

// Sorted, and in registers on a GPU, where every index must be a constant. With k under the
// capacity, the first places are taken by keys that nothing beats.
template <int capacity> class ShortList : public NearestSet<ShortList<capacity>> {
public:
  static constexpr bool keeps_one = capacity == 1;

  KK_KERNEL void clear(int k, double limit) {
    KK_UNROLL
    for (int i = 0; i < capacity; i++)
      kept_[i] = {i < capacity - k ? -1 : limit, no_row};
  }

  KK_KERNEL double bound() const { return kept_[capacity - 1].key; }

  KK_KERNEL bool offer(double key, uint32_t row) {
    const Neighbour offered{key, row};
    if (!(offered < kept_[capacity - 1]))
      return false;
    if constexpr (on_gpu) {
      bool moving = true;
      KK_UNROLL
      for (int i = capacity - 1; i > 0; i--) {
        const bool further = offered < kept_[i - 1];
        if (moving)
          kept_[i] = further ? kept_[i - 1] : offered;
        moving = further;
      }
      if (moving)
        kept_[0] = offered;
    } else {
      int i = capacity - 1;
      for (; i > 0 && offered < kept_[i - 1]; i--)
        kept_[i] = kept_[i - 1];
      kept_[i] = offered;
    }
    return true;
  }

  // On a GPU the ranking is a copy, in `spare`, that can be indexed.
  KK_KERNEL Ranking ranking(int k, Neighbour (&spare)[capacity]) {
    if constexpr (on_gpu) {
      KK_UNROLL
      for (int i = 0; i < capacity; i++)
        spare[i] = kept_[i];
    }
    return {(on_gpu ? spare : kept_) + capacity - k, 1, k};
  }

private:
  Neighbour kept_[capacity];
};

// For any k: a heap in scratch memory, the farthest on top.
class Heap : public NearestSet<Heap> {
public:
  static constexpr bool keeps_one = false;

  KK_KERNEL void clear(Ranking memory, double limit) {
    heap_ = memory;
    top_ = {limit, no_row};
    for (int64_t i = 0; i < heap_.size; i++)
      heap_[i] = top_;
  }

  KK_KERNEL double bound() const { return top_.key; }
  KK_KERNEL bool would_take(Neighbour offered) const { return offered < top_; }

  KK_KERNEL bool offer(double key, uint32_t row) {
    if (!would_take({key, row}))
      return false;
    replace_top({key, row}, heap_.size);
    top_ = heap_[0];
    return true;
  }

  KK_KERNEL Ranking sort(const Stop &stop) {
    for (int64_t size = heap_.size - 1; size > 0 && (size % 256 || !stop.requested()); size--) {
      const Neighbour displaced = heap_[size];
      heap_[size] = heap_[0];
      replace_top(displaced, size);
    }
    return heap_;
  }

private:
  KK_KERNEL void replace_top(Neighbour sinking, int64_t size) {
    int64_t hole = 0;
    for (int64_t child = 1; child < size; child = 2 * hole + 1) {
      child += child + 1 < size && heap_[child] < heap_[child + 1];
      if (!(sinking < heap_[child]))
        break;
      heap_[hole] = heap_[child];
      hole = child;
    }
    heap_[hole] = sinking;
  }

  Ranking heap_;
  Neighbour top_;
};

inline int64_t heaps_at_once(int64_t queries, int64_t k) {
  constexpr int64_t most_places = on_gpu ? 1 << 25 : 1 << 21;
  return lesser(queries, divide_up(most_places, k));
}

// On either side. A warp waits for its loosest bound, and those are looser in three dimensions.
// With a large k, the shortlist would overflow whatever the bound.
KK_KERNEL uint32_t leaves_to_bound(int64_t k, int dimensions) {
  return k > 100 ? 0 : static_cast<uint32_t>(k + 10) / 12 + (on_gpu && dimensions == 3);
}

template <class Consumer, int capacity> struct ShortListTask {
  using Collector = ShortList<capacity>;
  static constexpr bool may_be_slow = false;

  int k;
  double key_limit;
  Consumer consume;

  static KK_KERNEL bool wants(uint32_t) { return true; }
  KK_KERNEL uint32_t leaves_beside(int dimensions) const { return leaves_to_bound(k, dimensions); }
  KK_KERNEL void begin(Collector &list, int64_t, const Query &) const { list.clear(k, key_limit); }
  KK_KERNEL void end(Collector &list, const Query &query) const {
    Neighbour spare[capacity];
    consume(query, list.ranking(capacity == 1 ? 1 : k, spare));
  }
};

template <class Consumer> struct HeapTask {
  using Collector = Heap;
  static constexpr bool may_be_slow = true;

  int64_t k;
  double key_limit;
  Consumer consume;
  Neighbour *memory;
  int64_t heaps;
  Stop stop;

  static KK_KERNEL bool wants(uint32_t) { return true; }
  KK_KERNEL uint32_t leaves_beside(int dimensions) const { return leaves_to_bound(k, dimensions); }
  // Interleaved on a GPU, where neighbouring threads should touch neighbouring addresses.
  KK_KERNEL void begin(Heap &heap, int64_t i, const Query &) const {
    heap.clear(on_gpu ? Ranking{memory + i, heaps, k} : Ranking{memory + i * k, 1, k}, key_limit);
  }
  KK_KERNEL void end(Heap &heap, const Query &query) const { consume(query, heap.sort(stop)); }
};

template <int size> using Size = std::integral_constant<int, size>;

template <class Geometry, class Consumer>
void rank_nearest(const Call &call, const Tree<Geometry> &tree, const Queries<Geometry> &queries,
                  const kk_neighbourhood &within, const Consumer &consume) {
  const char *label = "kk.index.nearest";
  const int64_t k = lesser(within.k, tree.points.rows), count = queries.table.rows;
  const int64_t grain = divide_up(512, k);
  const double limit = tree.geometry.key_limit(within.radius);
  const auto fits = [&](auto capacity) {
    using Task = ShortListTask<Consumer, decltype(capacity)::value>;
    if (k <= capacity)
      search(call, label, tree, queries, 0, count, grain,
             Task{static_cast<int>(k), limit, consume});
    return k <= capacity;
  };
  // A GPU pays for every place at every insertion, so it has more sizes to choose from.
  if constexpr (on_gpu) {
    if (fits(Size<1>{}) || fits(Size<5>{}) || fits(Size<10>{}) || fits(Size<16>{}))
      return;
  } else if (fits(Size<1>{}) || fits(Size<12>{}) || fits(Size<48>{})) {
    return;
  }

  const int64_t batch = heaps_at_once(count, k);
  const Scratch<Neighbour> memory(call, batch * k, "kk.index.heaps");
  const HeapTask<Consumer> task{k, limit, consume, memory.data(), batch, Stop(call)};
  for (int64_t first = 0; first < count; first += batch)
    search(call, label, tree, queries, first, lesser(batch, count - first), grain, task);
}

// On the CPU, one call for each query costs little beside its search. So all consumers share one
// copy of the searches, which take long to compile. It is in cpu/nearest_set.cpp.
struct AnyConsumer {
  void (*consume)(const void *consumer, const Query &query, const Ranking &ranking);
  const void *consumer;

  void operator()(const Query &query, const Ranking &ranking) const {
    consume(consumer, query, ranking);
  }
};

template <class Geometry>
void rank_nearest_for_any(const Call &call, const Tree<Geometry> &tree,
                          const Queries<Geometry> &queries, const kk_neighbourhood &within,
                          const AnyConsumer &consume);

// Calls consume(query, ranking) for each query. A ranking has min(k, points) places, some of them
// perhaps vacant; a point just beyond the radius may be among them.
template <class Geometry, class Consumer>
void find_nearest(const Call &call, const Tree<Geometry> &tree, const Queries<Geometry> &queries,
                  const kk_neighbourhood &within, const Consumer &consume) {
#ifdef __CUDACC__
  rank_nearest(call, tree, queries, within, consume);
#else
  const auto pass_on = [](const void *consumer, const Query &query, const Ranking &ranking) {
    (*static_cast<const Consumer *>(consumer))(query, ranking);
  };
  rank_nearest_for_any(call, tree, queries, within, AnyConsumer{pass_on, &consume});
#endif
}

} // namespace kk

#endif
