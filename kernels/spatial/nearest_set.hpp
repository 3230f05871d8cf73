// Collectors that keep the k nearest points, ties going to the lower row, and the kernel that runs
// them for every query.
#ifndef KK_KERNELS_SPATIAL_NEAREST_SET_HPP
#define KK_KERNELS_SPATIAL_NEAREST_SET_HPP

#include "spatial/search.hpp"

namespace kk {

struct Neighbour {
  double key;
  uint32_t row; // no_row while the place is vacant

  KK_KERNEL bool operator<(const Neighbour &other) const {
    return key < other.key || (key == other.key && row < other.row);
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

// Sorted, and in registers on a GPU: every index is a constant. With k under the capacity, the
// first places are taken by keys that nothing beats.
template <int capacity> class ShortList : public NearestSet<ShortList<capacity>> {
public:
  KK_KERNEL ShortList(int64_t k, double limit) {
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

  KK_KERNEL void copy_to(Neighbour *out) const {
    KK_UNROLL
    for (int i = 0; i < capacity; i++)
      out[i] = kept_[i];
  }

private:
  Neighbour kept_[capacity];
};

// For any k: a heap in scratch memory, the farthest on top.
class Heap : public NearestSet<Heap> {
public:
  KK_KERNEL Heap(Ranking memory, double limit) : heap_(memory), top_{limit, no_row} {
    for (int64_t i = 0; i < heap_.size; i++)
      heap_[i] = top_;
  }

  KK_KERNEL double bound() const { return top_.key; }

  KK_KERNEL bool offer(double key, uint32_t row) {
    if (!(Neighbour{key, row} < top_))
      return false;
    replace_top({key, row}, heap_.size);
    top_ = heap_[0];
    return true;
  }

  KK_KERNEL void sort(const Stop &stop) {
    for (int64_t size = heap_.size - 1; size > 0 && (size % 256 || !stop.requested()); size--) {
      const Neighbour displaced = heap_[size];
      heap_[size] = heap_[0];
      replace_top(displaced, size);
    }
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

template <class Geometry, class Consumer> struct NearestSearch {
  Tree<Geometry> tree;
  Queries<Geometry> queries;
  int64_t k;
  double key_limit;
  Consumer consume;
  Stop stop;
};

template <class Search, int capacity> struct ShortListKernel {
  Search s;

  KK_KERNEL void operator()(int64_t i) const {
    const Query query = s.queries.at(s.tree, i);
    ShortList<capacity> list(s.k, s.key_limit);
    search(s.tree, query, list, s.stop);
    Neighbour ranked[capacity];
    list.copy_to(ranked);
    const int64_t k = capacity == 1 ? 1 : s.k;
    s.consume(query, Ranking{ranked + capacity - k, 1, k});
  }
};

template <class Search> struct HeapKernel {
  Search s;
  Neighbour *memory;
  int64_t first, count;

  KK_KERNEL void operator()(int64_t i) const {
    if (s.stop.requested())
      return;
    const Query query = s.queries.at(s.tree, first + i);
    // Interleaved on a GPU, where neighbouring threads should touch neighbouring addresses.
    const Ranking ranking = on_gpu ? Ranking{memory + i, count, s.k} : Ranking{memory + i * s.k, 1, s.k};
    Heap heap(ranking, s.key_limit);
    search(s.tree, query, heap, s.stop);
    heap.sort(s.stop);
    s.consume(query, ranking);
  }
};

// Calls consume(query, ranking) for each query. A ranking has min(k, points) places, some of them
// perhaps vacant; a point just beyond the radius may be among them.
template <class Geometry, class Consumer>
void find_nearest(const Call &call, const Tree<Geometry> &tree, const Queries<Geometry> &queries,
                  const kk_neighbourhood &within, const Consumer &consume) {
  using Search = NearestSearch<Geometry, Consumer>;
  const char *label = "kk.index.nearest";
  const int64_t k = lesser(within.k, tree.points.rows), count = queries.table.rows;
  const Search s{tree, queries, k, tree.geometry.key_limit(within.radius), consume, Stop(call)};
  const int64_t grain = divide_up(512, k);
  // A GPU pays for every place at every insertion, so it has more sizes to choose from.
  if (k == 1)
    return for_each(call, label, count, grain, ShortListKernel<Search, 1>{s});
  if constexpr (on_gpu) {
    if (k <= 5)
      return for_each(call, label, count, grain, ShortListKernel<Search, 5>{s});
    if (k <= 10)
      return for_each(call, label, count, grain, ShortListKernel<Search, 10>{s});
  }
  constexpr int longest = on_gpu ? 16 : 32;
  if (k <= longest)
    return for_each(call, label, count, grain, ShortListKernel<Search, longest>{s});

  constexpr int64_t most_places = on_gpu ? 1 << 25 : 1 << 21;
  const int64_t batch = lesser(count, divide_up(most_places, k));
  const Scratch<Neighbour> memory(call, batch * k, "kk.index.heaps");
  for (int64_t first = 0; first < count; first += batch) {
    const int64_t size = lesser(batch, count - first);
    for_each(call, label, size, grain, HeapKernel<Search>{s, memory.data(), first, size});
    finish(call);
  }
}

} // namespace kk

#endif
