// The matrix work that no library does for us: products of integers, and making sparse matrices.
#include "arrays/elements.hpp"
#include "launch.hpp"

namespace kk {
namespace {

constexpr int64_t triplet_grain = 1 << 15;

struct IntegerProduct {
  kk_array a, b;
  uint64_t *result;

  KK_KERNEL void operator()(int64_t i) const {
    const auto *row = static_cast<const uint64_t *>(a.data) + i / b.shape[1] * a.stride[0];
    const auto *column = static_cast<const uint64_t *>(b.data) + i % b.shape[1] * b.stride[1];
    uint64_t sum = 0;
    for (int64_t k = 0; k < a.shape[1]; k++)
      sum += row[k * a.stride[1]] * column[k * b.stride[0]];
    result[i] = sum;
  }
};

// A key counts through the matrix, row by row.
struct MakeTripletKeys {
  kk_lanes rows, columns;
  kk_csr matrix;
  uint64_t *keys;
  uint32_t *triplets;
  int64_t *bad;

  KK_KERNEL void operator()(int64_t i) const {
    const int64_t row = load_index(rows, i), column = load_index(columns, i);
    if (row < 1 || row > matrix.rows || column < 1 || column > matrix.columns)
      return atomic_min(bad, i);
    keys[i] = static_cast<uint64_t>((row - 1) * matrix.columns + column - 1);
    triplets[i] = static_cast<uint32_t>(i);
  }
};

struct MarkRuns {
  const uint64_t *keys;
  uint8_t *begins_run;

  KK_KERNEL void operator()(int64_t i) const { begins_run[i] = i == 0 || keys[i] != keys[i - 1]; }
};

// Adds up a run of equal keys in the order that they were given.
struct SumRuns {
  kk_lanes values;
  kk_csr matrix;
  const uint64_t *keys;
  const uint32_t *triplets;
  const int64_t *runs; // where each begins, from 1

  KK_KERNEL void operator()(int64_t run) const {
    const int64_t begin = runs[run] - 1;
    const int64_t end = run + 1 < matrix.count ? runs[run + 1] - 1 : values.length;
    double sum = 0;
    for (int64_t i = begin; i < end; i++)
      sum += load<double>(values.data, values.dtype, triplets[i] * values.stride);
    store(matrix.values, matrix.dtype, run, sum);
    matrix.column_of[run] =
        static_cast<int32_t>(keys[begin] % static_cast<uint64_t>(matrix.columns));
  }
};

struct FindRows {
  kk_csr matrix;
  const uint64_t *keys;
  const int64_t *runs;

  KK_KERNEL void operator()(int64_t row) const {
    int64_t first = 0;
    for (int64_t beyond = matrix.count; first < beyond;) {
      const int64_t middle = (first + beyond) / 2;
      const bool earlier = keys[runs[middle] - 1] < static_cast<uint64_t>(row * matrix.columns);
      earlier ? first = middle + 1 : beyond = middle;
    }
    matrix.row_starts[row] = static_cast<int32_t>(first);
  }
};

struct Expand {
  kk_csr matrix;
  void *dense;

  KK_KERNEL void operator()(int64_t row) const {
    for (int32_t i = matrix.row_starts[row]; i < matrix.row_starts[row + 1]; i++)
      store(dense, matrix.dtype, row * matrix.columns + matrix.column_of[i],
            load<double>(matrix.values, matrix.dtype, i));
  }
};

} // namespace

void integer_product(const Call &call, const kk_array *a, const kk_array *b, void *result) {
  for_each(call, "kk.matmul", a->shape[0] * b->shape[1],
           divide_up(triplet_grain, greater<int64_t>(a->shape[1], 1)),
           IntegerProduct{*a, *b, static_cast<uint64_t *>(result)});
}

void compress(const Call &call, const kk_compress_job *job) {
  kk_csr &matrix = *job->matrix;
  const int64_t size = job->values.length;
  Scratch<uint64_t> keys(call, size, "kk.sparse.keys");
  Scratch<uint32_t> triplets(call, size, "kk.sparse.triplets");
  const FirstFault fault(call);
  for_each(call, "kk.sparse.keys", size, triplet_grain,
           MakeTripletKeys{job->rows, job->columns, matrix, keys.data(), triplets.data(),
                           fault.place()});
  *job->bad = fault.read();
  if (*job->bad != INT64_MAX)
    return;
  const auto cells = static_cast<uint64_t>(matrix.rows * matrix.columns);
  if (size > 0)
    sort_pairs(call, keys, triplets, size, 64 - __builtin_clzll(cells));

  const Scratch<uint8_t> begins_run(call, size, "kk.sparse.marks");
  const Scratch<int64_t> runs(call, size + 1, "kk.sparse.runs");
  for_each(call, "kk.sparse.marks", size, triplet_grain, MarkRuns{keys.data(), begins_run.data()});
  const kk_lanes marks{begins_run.data(), KK_BOOL, 1, size, 1, 0, 1, 0};
  std::pair<int64_t *, int64_t> found{runs.data(), 0};
  const auto reserve = [](void *context, int64_t count) -> void * {
    auto &[room, total] = *static_cast<decltype(found) *>(context);
    total = count;
    return room;
  };
  const kk_filter_job find_runs{marks, {}, reserve, &found};
  filter(call, &find_runs);
  matrix.count = found.second;
  for_each(call, "kk.sparse.values", matrix.count, triplet_grain,
           SumRuns{job->values, matrix, keys.data(), triplets.data(), runs.data()});
  for_each(call, "kk.sparse.rows", matrix.rows + 1, 4096,
           FindRows{matrix, keys.data(), runs.data()});
}

void expand(const Call &call, const kk_csr *matrix, void *dense) {
  for_each(call, "kk.sparse.expand", matrix->rows, 4096, Expand{*matrix, dense});
}

} // namespace kk
