// Products of float matrices whose second factor is small, or is a vector. Neither gains from the
// packing that BLAS does first, and a small one takes less time than a call of BLAS.
#ifndef KK_KERNELS_CPU_SIMD_PRODUCTS_HPP
#define KK_KERNELS_CPU_SIMD_PRODUCTS_HPP

#include "cpu/simd/lanes.hpp"
#include "device/products.h"

namespace kk {

template <class T, int width> struct PackOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attributes from a dependent alias
  typedef T Type __attribute__((vector_size(width * sizeof(T)), aligned(sizeof(T)), may_alias));
};
template <class T> struct PackOf<T, 1> { using Type = T; };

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
    using Pack = typename PackOf<T, width>::Type;
    Pack sums[rows][packs] = {};
    const T *left = a + row * a_down, *right = b + column;
    for (int term = 0; term < k; term++, left += a_across, right += b_down) {
      KK_UNROLL
      for (int i = 0; i < rows; i++) {
        KK_UNROLL
        for (int j = 0; j < packs; j++)
          sums[i][j] += left[i * a_down] * reinterpret_cast<const Pack *>(right)[j];
      }
    }
    KK_UNROLL
    for (int i = 0; i < rows; i++) {
      KK_UNROLL
      for (int j = 0; j < packs; j++)
        reinterpret_cast<Pack *>(c + (row + i) * c_down + column)[j] = sums[i][j];
    }
  }

  // Blocks of one size while they fit, and then of half that size. One that nearly fits is moved
  // left, since doing a few columns twice is quicker than several narrow blocks.
  template <int rows, int packs, int width> KK_KERNEL void band(int row, int column) const {
    constexpr int size = packs * width, spare = packs > 1 ? width : width / 2;
    for (; n >= size && n - column >= lesser(size, size - spare + 1); column += size)
      block<rows, packs, width>(row, lesser(column, n - size));
    if constexpr (size > 1)
      if (column < n)
        band<rows, (packs + 1) / 2, (packs > 1 ? width : width / 2)>(row, column);
  }

  template <int rows = 4> KK_KERNEL void by_matrix(int row = 0) const {
    for (; m - row >= rows; row += rows)
      band<rows, (vector_bytes == 64 ? 4 : 2), lanes>(row, 0);
    if constexpr (rows > 1)
      by_matrix<rows / 2>(row);
  }

  // For dense rows of a, and a dense b. Memory is fastest when several rows are read at once.
  template <int rows = 4> KK_KERNEL void rows_by_vector(int row = 0) const {
    using Pack = typename PackOf<T, lanes>::Type;
    for (; m - row >= rows; row += rows) {
      const T *left = a + row * a_down;
      Pack totals[rows] = {};
      int term = 0;
      while (k - term >= lanes) {
        Pack sums[rows] = {};
        for (const int end = term + lesser(k - term, longest_run); end - term >= lanes;
             term += lanes) {
          KK_UNROLL
          for (int i = 0; i < rows; i++)
            sums[i] += *reinterpret_cast<const Pack *>(left + i * a_down + term) *
                       *reinterpret_cast<const Pack *>(b + term);
        }
        KK_UNROLL
        for (int i = 0; i < rows; i++)
          totals[i] += sums[i];
      }
      for (int i = 0; i < rows; i++) {
        T sum = 0;
        for (int lane = 0; lane < lanes; lane++)
          sum += totals[i][lane];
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
};

template <class T> KK_KERNEL void multiply_directly(const kk_product &job) {
  const kk_matrix a = job.a, b = job.b;
  T dense[KK_MOST_GATHERED];
  const bool by_rows = job.n == 1 && !a.transposed && job.k >= DirectProduct<T>::lanes;
  const bool gathers = kk_must_gather(&job);
  DirectProduct<T> one{job.m,
                       job.n,
                       job.k,
                       nullptr,
                       nullptr,
                       nullptr,
                       kk_column_step(a),
                       kk_row_step(a),
                       gathers ? job.n : kk_column_step(b),
                       job.c_leading};
  for (int64_t index = 0; index < job.count; index++) {
    const T *second = static_cast<const T *>(b.data) + index * job.b_step;
    if (gathers && (index == 0 || job.b_step != 0))
      for (int j = 0; j < job.n; j++)
        for (int i = 0; i < job.k; i++)
          dense[i * job.n + j] = second[int64_t{i} * kk_column_step(b) + int64_t{j} * b.leading];
    one.a = static_cast<const T *>(a.data) + index * job.a_step;
    one.b = gathers ? dense : second;
    one.c = static_cast<T *>(job.c) + index * job.m * job.n;
    if (by_rows)
      one.rows_by_vector();
    else if (job.n == 1 && a.transposed && job.c_leading == 1)
      one.columns_by_vector();
    else
      one.by_matrix();
  }
}

} // namespace kk

#endif
