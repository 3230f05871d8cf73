// Reading and writing elements whose dtype is known only at run time.
#ifndef KK_KERNELS_ARRAYS_ELEMENTS_HPP
#define KK_KERNELS_ARRAYS_ELEMENTS_HPP

#include "arrays/entries.hpp"
#include "dtypes.hpp"

namespace kk {

template <class T> constexpr bool is_real = std::is_floating_point_v<T>;

// What sums of T are kept in. Unsigned, since signed integers must not overflow.
template <class T> using SumOf = std::conditional_t<is_real<T>, double, uint64_t>;

template <class T> KK_ANYWHERE bool is_nan(T value) {
  if constexpr (is_real<T>)
    return value != value; // NOLINT(misc-redundant-expression)
  else
    return false;
}

// Any byte but zero is true.
template <class D> KK_ANYWHERE typename D::Type element(const void *data, int64_t i) {
  const auto value = static_cast<const typename D::Type *>(data)[i];
  if constexpr (D::kind == KK_KIND_BOOL)
    return value != 0;
  else
    return value;
}

// No job converts floats to integers, so that code is left out.
template <class From, class To> constexpr bool converts = !is_real<From> || !std::is_integral_v<To>;

template <class T> KK_KERNEL T load(const void *data, kk_dtype dtype, int64_t i) {
  T value{};
  visit(dtype, [&](auto type) {
    if constexpr (converts<typename decltype(type)::Type, T>)
      value = static_cast<T>(element<decltype(type)>(data, i));
  });
  return value;
}

template <class D, class T> KK_KERNEL void put(void *data, int64_t i, T value) {
  using To = typename D::Type;
  if constexpr (D::kind == KK_KIND_BOOL)
    static_cast<To *>(data)[i] = value != 0;
  else if constexpr (converts<T, To>)
    static_cast<To *>(data)[i] = static_cast<To>(value);
}

template <class T> KK_KERNEL void store(void *data, kk_dtype dtype, int64_t i, T value) {
  visit(dtype, [&](auto type) { put<decltype(type)>(data, i, value); });
}

// An index from 1, which a float may give too; -1 for one that is not whole.
KK_KERNEL int64_t load_index(const kk_lanes &list, int64_t i) {
  if (list.dtype == KK_INT64)
    return static_cast<const int64_t *>(list.data)[i * list.stride];
  if (list.dtype != KK_FLOAT64 && list.dtype != KK_FLOAT32)
    return load<int64_t>(list.data, list.dtype, i * list.stride);
  const auto value = load<double>(list.data, list.dtype, i * list.stride);
  return value >= 0 && value < 0x1p62 && value == floor(value) ? static_cast<int64_t>(value) : -1;
}

KK_ANYWHERE int64_t lane_count(const kk_lanes &in) { return in.outer * in.inner; }

KK_ANYWHERE int64_t lane_start(const kk_lanes &in, int64_t lane) {
  if (in.inner == 1)
    return lane * in.outer_stride;
  return lane / in.inner * in.outer_stride + lane % in.inner * in.inner_stride;
}

// The same shape, laid out as a job's results are.
KK_ANYWHERE kk_lanes dense_like(const kk_lanes &in) {
  return {nullptr, in.dtype, in.outer, in.length, in.inner, in.length * in.inner, in.inner, 1};
}

} // namespace kk

#endif
