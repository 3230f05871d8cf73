// Products of float matrices whose second factor is small, or is a vector. Neither gains from
// being packed first, and a small one takes less time than a call of BLAS.
#ifndef KK_KERNELS_CPU_SIMD_DIRECT_PRODUCT_HPP
#define KK_KERNELS_CPU_SIMD_DIRECT_PRODUCT_HPP

#include "cpu/simd/lanes.hpp"
#include "device/products.h"

namespace kk {

// In elements of b. Up to the first, packing does not pay. The second is kept on the stack.
constexpr int largest_direct = 128 * 128, most_gathered = 4096;

// The loops need the rows of b to be dense, or else b itself if it is a vector for the rows of a.
KK_KERNEL bool must_gather(const kk_product &job) {
  return job.c_leading > 1 ? kk_row_step(job.b) != 1
                           : !job.a.transposed && kk_column_step(job.b) != 1;
}

KK_KERNEL bool is_direct(const kk_product &job) {
  const int64_t size = int64_t{job.k} * job.n;
  return must_gather(job) ? size <= most_gathered : job.n == 1 || size <= largest_direct;
}

template <class T> struct DirectProduct {
  static constexpr int lanes = vector_bytes / sizeof(T);
  // A long sum is added up in runs of so many terms, which keeps its rounding error small.
  static constexpr int longest_run = 4096;

  int m, n, k;
  const T *a, *b;
  T *c;
  int64_t a_down, a_across, b_down, c_down; // the rows of b and c are dense

  // The sums of a block of c stay in registers.
  template <int rows, int packs, int width> KK_KERNEL void block(int row, int column) const {
    Pack<T, width> sums[rows][packs] = {};
    const T *left = a + row * a_down, *right = b + column;
    for (int term = 0; term < k; term++, left += a_across, right += b_down) {
      KK_UNROLL
      for (int i = 0; i < rows; i++) {
        KK_UNROLL
        for (int j = 0; j < packs; j++)
          sums[i][j] += left[i * a_down] * load_pack<width>(right + j * width);
      }
    }
    KK_UNROLL
    for (int i = 0; i < rows; i++) {
      KK_UNROLL
      for (int j = 0; j < packs; j++)
        store_pack(c + (row + i) * c_down + column + j * width, sums[i][j]);
    }
  }

  template <int packs, int width, int rows = 4>
  KK_KERNEL void strip(int row, int end, int column) const {
    for (; end - row >= rows; row += rows)
      block<rows, packs, width>(row, column);
    if constexpr (rows > 1)
      strip<packs, width, rows / 2>(row, end, column);
  }

  // Strips of one size while they fit, and then of half that size. One that nearly fits is moved
  // left, since doing a few columns twice is quicker than several narrow strips.
  template <int packs, int width> KK_KERNEL void band(int row, int end, int column) const {
    constexpr int size = packs * width, spare = packs > 1 ? width : width / 2;
    for (; n >= size && n - column >= lesser(size, size - spare + 1); column += size)
      strip<packs, width>(row, end, lesser(column, n - size));
    if constexpr (size > 1)
      if (column < n)
        band<(packs + 1) / 2, (packs > 1 ? width : width / 2)>(row, end, column);
  }

  // A band of a stays in the cache from one strip to the next.
  KK_KERNEL void by_matrix() const {
    const int height = k + n < 128 ? 64 : 8;
    for (int row = 0, end = 0; row < m; row = end) {
      end = row + lesser(height, m - row);
      band<(vector_bytes == 64 ? 4 : 2), lanes>(row, end, 0);
    }
  }

  // For dense rows of a, and a dense b. Memory is fastest when several rows are read at once.
  template <int rows = 4> KK_KERNEL void rows_by_vector(int row = 0) const {
    for (; m - row >= rows; row += rows) {
      const T *left = a + row * a_down;
      Pack<T, lanes> totals[rows] = {};
      int term = 0;
      while (k - term >= lanes) {
        Pack<T, lanes> sums[rows] = {};
        for (const int end = term + lesser(k - term, longest_run); end - term >= lanes;
             term += lanes) {
          KK_UNROLL
          for (int i = 0; i < rows; i++)
            sums[i] += load_pack<lanes>(left + i * a_down + term) * load_pack<lanes>(b + term);
        }
        KK_UNROLL
        for (int i = 0; i < rows; i++)
          totals[i] += sums[i];
      }
      for (int i = 0; i < rows; i++) {
        T sum = add_lanes<T, lanes>(totals[i]);
        for (int rest = term; rest < k; rest++)
          sum += left[i * a_down + rest] * b[rest];
        c[(row + i) * c_down] = sum;
      }
    }
    if constexpr (rows > 1)
      rows_by_vector<rows / 2>(row);
  }

  // For dense columns of a, and a dense c.
  template <int columns = 8> KK_KERNEL void columns_by_vector(int term = 0) const {
    if (term == 0)
      __builtin_memset(c, 0, m * sizeof(T));
    for (; k - term >= columns; term += columns) {
      const T *left = a + term * a_across;
      T weights[columns];
      for (int j = 0; j < columns; j++)
        weights[j] = b[(term + j) * b_down];
#pragma omp simd simdlen(lanes)
      for (int i = 0; i < m; i++) {
        T sum = 0;
        KK_UNROLL
        for (int j = 0; j < columns; j++)
          sum += left[j * a_across + i] * weights[j];
        c[i] += sum;
      }
    }
    if constexpr (columns > 1)
      columns_by_vector<columns / 2>(term);
  }

  static KK_KERNEL bool multiply(const kk_product &job) {
    // A tile of a wider product may have one column too, and must add up in that product's order.
    const bool gathers = must_gather(job), is_vector = job.c_leading == 1;
    T *gathered = gathers ? static_cast<T *>(__builtin_alloca(sizeof(T) * job.k * job.n)) : nullptr;
    const int64_t down = kk_column_step(job.b), across = kk_row_step(job.b);
    for (int64_t index = 0; index < job.count; index++) {
      const T *second = static_cast<const T *>(job.b.data) + index * job.b_step;
      if (gathers && (index == 0 || job.b_step != 0))
        for (int j = 0; j < job.n; j++)
          for (int i = 0; i < job.k; i++)
            gathered[i * job.n + j] = second[i * down + j * across];
      const DirectProduct one{job.m,
                              job.n,
                              job.k,
                              static_cast<const T *>(job.a.data) + index * job.a_step,
                              gathers ? gathered : second,
                              static_cast<T *>(job.c) + index * job.m * job.n,
                              kk_column_step(job.a),
                              kk_row_step(job.a),
                              gathers ? job.n : down,
                              job.c_leading};
      if (is_vector && job.a.transposed)
        one.columns_by_vector();
      else if (is_vector && job.k >= lanes)
        one.rows_by_vector();
      else
        one.by_matrix();
    }
    return true;
  }
};

} // namespace kk

#endif
