// Scan and sort on the GPU, by CUB on Kokkos's stream: Kokkos's own reach a third of its speed.
#include "launch.hpp"
#include "scan.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace kk {
namespace {

// CUB is called twice: once to learn how much scratch it needs.
template <class Algorithm> void run_cub(const Call &call, const char *label, Algorithm algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  const Scratch<char> scratch(call, static_cast<int64_t>(bytes), label);
  check(algorithm(scratch.data(), bytes));
}

} // namespace

int64_t exclusive_scan(const Call &call, int64_t *counts, int64_t size) {
  fill_bytes(call, counts + size, 0, sizeof *counts);
  run_cub(call, "kk.scan", [&](void *scratch, size_t &bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, counts, counts, size + 1, stream());
  });
  return read_back(call, counts + size);
}

template <class T>
T scan_values(const Call &call, T *values, int64_t size, Join<T> join, bool exclusive) {
  if (size == 0)
    return join.identity();
  const T last = exclusive ? read_back(call, values + size - 1) : join.identity();
  run_cub(call, "kk.scan", [&](void *scratch, size_t &bytes) {
    return exclusive ? cub::DeviceScan::ExclusiveScan(scratch, bytes, values, values, join,
                                                      join.identity(), size, stream())
                     : cub::DeviceScan::InclusiveScan(scratch, bytes, values, values, join, size,
                                                      stream());
  });
  return join(read_back(call, values + size - 1), last);
}

template <class Key>
void sort_pairs(const Call &call, Scratch<Key> &keys, Scratch<uint32_t> &values, int64_t size,
                int bits) {
  Scratch<Key> other_keys(call, size, "kk.sort.keys");
  Scratch<uint32_t> other_values(call, size, "kk.sort.values");
  cub::DoubleBuffer<Key> key_pair(keys.data(), other_keys.data());
  cub::DoubleBuffer<uint32_t> value_pair(values.data(), other_values.data());
  run_cub(call, "kk.sort", [&](void *scratch, size_t &bytes) {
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
