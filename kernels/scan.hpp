// What the two engines' scans share.
#ifndef KK_KERNELS_SCAN_HPP
#define KK_KERNELS_SCAN_HPP

#include "call.hpp"

#include <limits>

namespace kk {

// Integers wrap, and a NaN wins every comparison.
template <class T> struct Join {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  kk_op op;

  KK_ANYWHERE T operator()(T a, T b) const {
    if (op == KK_SUM)
      return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
    if (op == KK_PROD)
      return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
    const bool is_nan = b != b; // NOLINT(misc-redundant-expression)
    return (op == KK_MIN ? b < a : a < b) || is_nan ? b : a;
  }

  T identity() const {
    using Limits = std::numeric_limits<T>;
    if (op == KK_SUM || op == KK_PROD)
      return op == KK_PROD;
    if constexpr (Limits::has_infinity)
      return op == KK_MIN ? Limits::infinity() : -Limits::infinity();
    return op == KK_MIN ? Limits::max() : Limits::min();
  }
};

// In place. Gives the total. Each engine has its own, in primitives.cpp.
template <class T>
T scan_values(const Call &call, T *values, int64_t size, Join<T> join, bool exclusive);

} // namespace kk

#endif
