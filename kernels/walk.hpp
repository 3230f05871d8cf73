// Visits the elements of two arrays of one shape together, whatever their strides.
#ifndef KK_KERNELS_WALK_HPP
#define KK_KERNELS_WALK_HPP

#include "launch.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace kk {

class Walk {
public:
  // Follows the first array's memory order, with adjacent dimensions merged.
  Walk(const kk_array &a, const kk_array &b) {
    int order[KK_MAX_RANK];
    std::iota(order, order + KK_MAX_RANK, 0);
    const auto spacing = [&](int d) { return d < a.rank ? std::abs(a.stride[d]) : INT64_MAX; };
    std::sort(order, order + KK_MAX_RANK, [&](int i, int j) { return spacing(i) < spacing(j); });
    for (int i = 0; i < a.rank; i++)
      add({a.shape[order[i]], a.stride[order[i]], b.stride[order[i]]});
    if (rank_ == 0)
      dimensions_[rank_++] = {1, 1, 1};
  }

  int64_t size() const { return size_; }
  KK_ANYWHERE bool is_contiguous() const {
    return rank_ == 1 && dimensions_[0].a == 1 && dimensions_[0].b == 1;
  }

  // Calls visit(offset in a, offset in b) for the span's elements.
  template <class Visit> KK_KERNEL void over(Span span, const Visit &visit) const {
    if constexpr (on_gpu)
      element_by_element(span, visit);
    else
      row_by_row(span, visit);
  }

private:
  struct Dimension {
    int64_t extent, a, b;
  };

  void add(Dimension next) {
    size_ *= next.extent;
    if (next.extent == 1)
      return;
    Dimension *last = rank_ ? &dimensions_[rank_ - 1] : nullptr;
    if (last && last->a * last->extent == next.a && last->b * last->extent == next.b)
      last->extent *= next.extent;
    else
      dimensions_[rank_++] = next;
  }

  template <class Visit> KK_KERNEL void element_by_element(Span span, const Visit &visit) const {
    for (int64_t i = span.begin; i < span.end; i += span.step) {
      int64_t rest = i, a = 0, b = 0;
      KK_UNROLL
      for (int d = 0; d < KK_MAX_RANK; d++) {
        const bool last = d == rank_ - 1;
        const int64_t outer = last ? 0 : rest / dimensions_[d].extent;
        const int64_t index = rest - outer * dimensions_[d].extent;
        a += index * dimensions_[d].a;
        b += index * dimensions_[d].b;
        rest = outer;
        if (last)
          break;
      }
      visit(a, b);
    }
  }

  template <class Visit> KK_KERNEL void row_by_row(Span span, const Visit &visit) const {
    int64_t index[KK_MAX_RANK] = {}, rest = span.begin, a = 0, b = 0;
    for (int d = 0; d < rank_; d++) {
      index[d] = rest % dimensions_[d].extent;
      rest /= dimensions_[d].extent;
      a += index[d] * dimensions_[d].a;
      b += index[d] * dimensions_[d].b;
    }
    const Dimension row = dimensions_[0];
    for (int64_t left = span.end - span.begin; left > 0;) {
      const int64_t length = lesser(left, row.extent - index[0]);
      if (row.a == 1 && row.b == 1)
        for (int64_t j = 0; j < length; j++)
          visit(a + j, b + j);
      else
        for (int64_t j = 0; j < length; j++)
          visit(a + j * row.a, b + j * row.b);
      left -= length;
      for (int d = 0; d < rank_; d++) {
        if (d > 0 && index[d] + 1 < dimensions_[d].extent) {
          index[d]++;
          a += dimensions_[d].a;
          b += dimensions_[d].b;
          break;
        }
        a -= index[d] * dimensions_[d].a;
        b -= index[d] * dimensions_[d].b;
        index[d] = 0;
      }
    }
  }

  int rank_ = 0;
  int64_t size_ = 1;
  Dimension dimensions_[KK_MAX_RANK] = {}; // fastest first
};

} // namespace kk

#endif
