// Scan and sort on the GPU, by CUB on Kokkos's stream: Kokkos's own reach a third of its speed.
#include "arrays/elements.hpp"
#include "cuda/running_sum.hpp"
#include "launch.hpp"
#include "scan.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace kk {
namespace {

// CUB is called twice: once to learn how much scratch it needs.
template <class Algorithm> void run_cub(const Call &call, const char *label, Algorithm algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  const Scratch<char> scratch(call, static_cast<int64_t>(bytes), label);
  check(algorithm(scratch.data(), bytes));
}

// Before CUDA 12.8, CUB's scans count in an int, so long ones go piece by piece.
#if CUB_VERSION < 200800
using ScanCount = int;
constexpr int64_t scan_piece = 1 << 30;
#else
using ScanCount = int64_t;
constexpr int64_t scan_piece = INT64_MAX / 2;
#endif

ScanCount piece_from(int64_t first, int64_t size) {
  return static_cast<ScanCount>(lesser(scan_piece, size - first));
}

// The elements from `first` on, of which the first takes up the sum that `out` has so far.
template <class T> struct Widen {
  kk_lanes in;
  int64_t first;
  const T *out;

  KK_KERNEL SumOf<T> operator()(int64_t i) const {
    SumOf<T> value;
    if constexpr (is_real<T>)
      value = static_cast<const T *>(in.data)[(first + i) * in.stride];
    else
      value = load<uint64_t>(in.data, in.dtype, (first + i) * in.stride);
    return i == 0 && first > 0 ? out[first - 1] + value : value;
  }
};

template <class T> void sum_widened(const Call &call, const kk_lanes &in, void *result) {
  using Places = thrust::counting_iterator<int64_t>;
  T *out = static_cast<T *>(result);
  for (int64_t first = 0; first < in.length; first += scan_piece) {
    const thrust::transform_iterator<Widen<T>, Places, SumOf<T>, SumOf<T>> widened(
        Places(0), {in, first, out});
    run_cub(call, "kk.cumsum", [&](void *scratch, size_t &bytes) {
      return cub::DeviceScan::InclusiveSum(scratch, bytes, widened, out + first,
                                           piece_from(first, in.length), stream());
    });
  }
}

template <class T> void sort_reals(const Call &call, const kk_sort_job &job) {
  run_cub(call, "kk.sort", [&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(
        scratch, bytes, static_cast<const T *>(job.in.data), static_cast<T *>(job.values),
        static_cast<int>(job.in.length), 0, 8 * sizeof(T), stream());
  });
}

} // namespace

// CUB makes keys of floats as it goes, which saves two passes. It too takes the zeros as equal.
bool sort_natively(const Call &call, const kk_sort_job &job) {
  if (kk_dtype_kind(job.in.dtype) != KK_KIND_FLOAT || lane_count(job.in) > 1 ||
      job.in.stride != 1 || job.places || job.descending)
    return false;
  job.in.dtype == KK_FLOAT64 ? sort_reals<double>(call, job) : sort_reals<float>(call, job);
  return true;
}

bool accumulate_natively(const Call &call, const kk_lanes &in, void *result) {
  if (lane_count(in) > 1 || (in.dtype == KK_FLOAT64 && in.stride != 1))
    return false;
  const auto *reals = static_cast<const double *>(in.data);
  if (in.dtype == KK_FLOAT32)
    sum_widened<float>(call, in, result);
  else if (in.dtype != KK_FLOAT64)
    sum_widened<uint64_t>(call, in, result);
  else if (!sum_running(call, reals, static_cast<double *>(result), in.length))
    sum_widened<double>(call, in, result);
  return true;
}

int64_t exclusive_scan(const Call &call, int64_t *counts, int64_t size) {
  if (size >= scan_piece) {
    const int64_t total = scan_values(call, counts, size, Join<int64_t>{KK_SUM}, true);
    copy_bytes(call, counts + size, &total, sizeof total);
    finish(call);
    return total;
  }
  fill_bytes(call, counts + size, 0, sizeof *counts);
  run_cub(call, "kk.scan", [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, counts, piece_from(0, size + 1),
                                         stream());
  });
  return read_back(call, counts + size);
}

template <class T> T scan_exclusively(const Call &call, T *values, int64_t size, Join<T> join) {
  T total = join.identity();
  for (int64_t first = 0; first < size; first += scan_piece) {
    const ScanCount count = piece_from(first, size);
    T *piece = values + first;
    const T last = read_back(call, piece + count - 1);
    run_cub(call, "kk.scan", [&](void *scratch, size_t &bytes) {
      return cub::DeviceScan::ExclusiveScan(scratch, bytes, piece, piece, join, total, count,
                                            stream());
    });
    total = join(read_back(call, piece + count - 1), last);
  }
  return total;
}

// Each piece starts at the last element of the one before, which holds the total so far.
template <class T> T scan_inclusively(const Call &call, T *values, int64_t size, Join<T> join) {
  for (int64_t first = 0; first < size - 1; first += scan_piece - 1)
    run_cub(call, "kk.scan", [&](void *scratch, size_t &bytes) {
      return cub::DeviceScan::InclusiveScan(scratch, bytes, values + first, values + first, join,
                                            piece_from(first, size), stream());
    });
  return join(read_back(call, values + size - 1), join.identity());
}

template <class T>
T scan_values(const Call &call, T *values, int64_t size, Join<T> join, bool exclusive) {
  return exclusive || size == 0 ? scan_exclusively(call, values, size, join)
                                : scan_inclusively(call, values, size, join);
}

template <class Key>
void sort_pairs(const Call &call, Scratch<Key> &keys, Scratch<uint32_t> &values, int64_t size,
                int bits) {
  Scratch<Key> other_keys(call, size, "kk.sort.keys");
  Scratch<uint32_t> other_values;
  if (values.data())
    other_values = Scratch<uint32_t>(call, size, "kk.sort.values");
  cub::DoubleBuffer<Key> key_pair(keys.data(), other_keys.data());
  cub::DoubleBuffer<uint32_t> value_pair(values.data(), other_values.data());
  run_cub(call, "kk.sort", [&](void *scratch, size_t &bytes) {
    if (!values.data())
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, key_pair, static_cast<int>(size), 0,
                                            bits, stream());
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, value_pair,
                                           static_cast<int>(size), 0, bits, stream());
  });
  if (key_pair.selector)
    std::swap(keys, other_keys);
  if (value_pair.selector)
    std::swap(values, other_values);
}

template double scan_values(const Call &, double *, int64_t, Join<double>, bool);
template int64_t scan_values(const Call &, int64_t *, int64_t, Join<int64_t>, bool);
template void sort_pairs(const Call &, Scratch<uint32_t> &, Scratch<uint32_t> &, int64_t, int);
template void sort_pairs(const Call &, Scratch<uint64_t> &, Scratch<uint32_t> &, int64_t, int);

} // namespace kk
