// Products of large float matrices, for AVX-512. A part of b is packed so that it stays in the
// second-level cache, and then the rows of a go past it, a band at a time.
#ifndef KK_KERNELS_CPU_SIMD_PACKED_PRODUCT_HPP
#define KK_KERNELS_CPU_SIMD_PACKED_PRODUCT_HPP

#include "cpu/simd/lanes.hpp"
#include "device/products.h"

#include <cstdlib>

namespace kk {

template <class T> struct PackedProduct {
  // The sums of a block take 24 of the 32 registers. A part of b takes 512 KiB.
  static constexpr int lanes = vector_bytes / sizeof(T), rows = 6, packs = 4, panel = packs * lanes;
  static constexpr int most_terms = 256, part_size = most_terms * 8 * panel;

  struct Strided {
    const T *data;
    int64_t down, across;
    KK_KERNEL const T *at(int64_t row, int64_t column) const {
      return data + row * down + column * across;
    }
    KK_KERNEL Strided from(int64_t row, int64_t column) const {
      return {at(row, column), down, across};
    }
  };

  int64_t c_down;
  T *packed;
  // Of the part that is packed.
  int terms, columns;
  bool adds; // to what earlier parts have left in c

  // Panel after panel, each with its rows together, and padded with zeros.
  KK_KERNEL void pack(Strided b) const {
    const int whole = b.across == 1 ? columns / panel * panel : 0;
    for (int term = 0; term < terms; term++)
      for (int j = 0; j < whole; j += panel)
        __builtin_memcpy(packed + j * terms + term * panel, b.at(term, j), panel * sizeof(T));
    for (int j = whole; j < columns; j += lanes) {
      T *to = packed + (j - j % panel) * terms + j % panel;
      const int width = lesser(lanes, columns - j);
      for (int term = 0; term < terms; term++, to += panel) {
        const bool is_dense = b.across == 1 && width == lanes;
        store_pack(to, is_dense ? load_pack<lanes>(b.at(term, j)) : Pack<T, lanes>{});
        for (int lane = 0; !is_dense && lane < width; lane++)
          to[lane] = *b.at(term, j + lane);
      }
    }
  }

  // Meanwhile it fetches `ahead`, a row of the next band.
  template <int used = packs>
  KK_KERNEL void block(Strided a, const T *right, T *c, int height, int width,
                       const T *ahead) const {
    if constexpr (used > 1)
      if (width <= (used - 1) * lanes)
        return block<used - 1>(a, right, c, height, width, ahead);
    for (int i = 0; i < height; i++)
      for (int j = 0; j < used; j++)
        __builtin_prefetch(c + i * c_down + j * lanes, 1);
    // A short band has its last row again.
    const T *left[rows];
    KK_UNROLL
    for (int i = 0; i < rows; i++)
      left[i] = a.at(lesser(i, height - 1), 0);
    Pack<T, lanes> sums[rows][used] = {};
    for (int64_t term = 0; term < terms; term++, right += panel) {
      __builtin_prefetch(ahead + term, 0, 2);
      KK_UNROLL
      for (int i = 0; i < rows; i++) {
        KK_UNROLL
        for (int j = 0; j < used; j++)
          sums[i][j] += left[i][term * a.across] * load_pack<lanes>(right + j * lanes);
      }
    }
    const bool is_whole = height == rows && width == used * lanes;
    T edge[rows][panel];
    KK_UNROLL
    for (int i = 0; i < rows; i++) {
      T *to = is_whole ? c + i * c_down : edge[i];
      KK_UNROLL
      for (int j = 0; j < used; j++, to += lanes)
        store_pack(to, is_whole && adds ? load_pack<lanes>(to) + sums[i][j] : sums[i][j]);
    }
    for (int i = 0; !is_whole && i < height; i++)
      for (int j = 0; j < width; j++)
        c[i * c_down + j] = adds ? c[i * c_down + j] + edge[i][j] : edge[i][j];
  }

  // The rows of a transposed matrix are gathered first, if many panels will read them.
  KK_KERNEL void band(Strided a, T *c, int height) const {
    T gathered[most_terms][rows];
    const bool gathers = a.across != 1 && height == rows && columns > panel;
    for (int term = 0; gathers && term < terms; term++) {
      __builtin_prefetch(a.at(3 * rows, term), 0, 2);
      __builtin_memcpy(gathered[term], a.at(0, term), sizeof gathered[term]);
    }
    const Strided left = gathers ? Strided{gathered[0], 1, rows} : a;
    for (int j = 0; j < columns; j += panel)
      block(left, packed + j * terms, c + j, height, lesser(panel, columns - j),
            gathers ? gathered[0] : a.at(rows + j / panel % rows, 0));
  }

  static KK_KERNEL Strided strided(kk_matrix matrix, int64_t offset) {
    return {static_cast<const T *>(matrix.data) + offset, kk_column_step(matrix),
            kk_row_step(matrix)};
  }

  static KK_KERNEL bool multiply(const kk_product &job) {
    // With few rows, the time goes on reading b, which is quickest along its rows.
    const int deepest =
        job.m <= 6 * rows && !job.b.transposed && job.n > 4 * panel ? 16 : most_terms;
    const int64_t step = divide_up(job.k, divide_up(job.k, deepest)),
                  most_columns = part_size / deepest;
    const size_t size = step * lesser<int64_t>(most_columns, divide_up(job.n, panel) * panel);
    T *room = static_cast<T *>(std::aligned_alloc(vector_bytes, size * sizeof(T)));
    if (!room)
      return false;
    for (int64_t index = 0; index < job.count; index++) {
      const Strided a = strided(job.a, index * job.a_step), b = strided(job.b, index * job.b_step);
      T *c = static_cast<T *>(job.c) + index * job.m * job.n;
      for (int64_t column = 0; column < job.n; column += most_columns)
        for (int64_t term = 0; term < job.k; term += step) {
          const PackedProduct part{
              job.c_leading, room, static_cast<int>(lesser<int64_t>(step, job.k - term)),
              static_cast<int>(lesser<int64_t>(most_columns, job.n - column)), term > 0};
          part.pack(b.from(term, column));
          for (int64_t row = 0; row < job.m; row += rows)
            part.band(a.from(row, term), c + row * job.c_leading + column,
                      static_cast<int>(lesser<int64_t>(rows, job.m - row)));
        }
    }
    std::free(room);
    return true;
  }
};

} // namespace kk

#endif
