// What each operator does to one element, or a pair. The arithmetic is Lua's.
#ifndef KK_KERNELS_ARRAYS_OPERATORS_HPP
#define KK_KERNELS_ARRAYS_OPERATORS_HPP

#include "arrays/elements.hpp"

namespace kk {

// Holds any element exactly, for comparisons: the nearest double, and what that is short by.
struct Exact {
  double nearest, rest;

  Exact() = default;
  template <class T>
  KK_ANYWHERE explicit Exact(T value) : nearest(static_cast<double>(value)), rest(0) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      const T low = value & 0xffffffff;
      rest = static_cast<double>(value - low) - nearest + static_cast<double>(low);
    }
  }
  KK_ANYWHERE bool operator==(Exact b) const { return nearest == b.nearest && rest == b.rest; }
  KK_ANYWHERE bool operator!=(Exact b) const { return !(*this == b); }
  KK_ANYWHERE bool operator<(Exact b) const {
    return nearest == b.nearest ? rest < b.rest : nearest < b.nearest;
  }
  KK_ANYWHERE bool operator<=(Exact b) const { return *this < b || *this == b; }
};

// Integers wrap, which C++ promises only of unsigned ones that are no narrower than int.
template <class T> KK_KERNEL auto wrapping(T value) {
  if constexpr (is_real<T>)
    return value;
  else
    return static_cast<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>(value);
}

template <class T> KK_KERNEL T negated(T value) {
  if constexpr (is_real<T>)
    return -value;
  else
    return static_cast<T>(0 - wrapping(value));
}

template <class T> KK_KERNEL bool is_negative(T value) {
  if constexpr (std::is_unsigned_v<T>)
    return false;
  else
    return value < 0;
}

// The core has refused zero divisors; another process could still write one meanwhile. Dividing the
// lowest integer by -1 would trap.
template <class T> KK_KERNEL bool is_awkward_divisor(T b) {
  return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1));
}

template <class T> KK_KERNEL T floor_divide(T a, T b) {
  if constexpr (is_real<T>) {
    return std::floor(a / b);
  } else {
    if (is_awkward_divisor(b))
      return negated(a);
    return static_cast<T>(a / b - (a % b != 0 && is_negative(a) != is_negative(b)));
  }
}

template <class T> KK_KERNEL T truncated_remainder(T a, T b) {
  if constexpr (is_real<T>)
    return std::fmod(a, b);
  else
    return is_awkward_divisor(b) ? T{0} : static_cast<T>(a % b);
}

template <class T> KK_KERNEL T modulo(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? static_cast<T>(rest + b) : rest;
}

template <class T> KK_KERNEL T absolute(T a) {
  if constexpr (is_real<T>)
    return std::fabs(a);
  else
    return is_negative(a) ? negated(a) : a;
}

constexpr bool is_costly(kk_operator op) { return op >= KK_FLOOR_DIVIDE; }

#define KK_OPERATOR(op, Result, expression)                                                        \
  case op:                                                                                         \
    return visitor([]([[maybe_unused]] T a, [[maybe_unused]] T b)                                  \
                       KK_INLINED { return static_cast<Result>(expression); })

// Each calls visitor(a function of two T), if the operator is among its own.
template <class T, class Visitor>
KK_KERNEL void visit_comparison(kk_operator op, const Visitor &visitor) {
  switch (op) {
    KK_OPERATOR(KK_LESS, uint8_t, a < b);
    KK_OPERATOR(KK_LESS_EQUAL, uint8_t, a <= b);
    KK_OPERATOR(KK_EQUAL, uint8_t, a == b);
    KK_OPERATOR(KK_NOT_EQUAL, uint8_t, a != b);
  default:
    return;
  }
}

template <class T, class Visitor>
KK_KERNEL void visit_cheap(kk_operator op, const Visitor &visitor) {
  switch (op) {
    KK_OPERATOR(KK_ADD, T, wrapping(a) + wrapping(b));
    KK_OPERATOR(KK_SUBTRACT, T, wrapping(a) - wrapping(b));
    KK_OPERATOR(KK_MULTIPLY, T, wrapping(a) * wrapping(b));
    KK_OPERATOR(KK_MINIMUM, T, ((b < a) | is_nan(b)) ? b : a);
    KK_OPERATOR(KK_MAXIMUM, T, ((a < b) | is_nan(b)) ? b : a);
    KK_OPERATOR(KK_NEGATE, T, negated(a));
    KK_OPERATOR(KK_ABS, T, absolute(a));
  default:
    break;
  }
  if constexpr (is_real<T>) {
    switch (op) {
      KK_OPERATOR(KK_DIVIDE, T, a / b);
      KK_OPERATOR(KK_SQRT, T, std::sqrt(a));
      KK_OPERATOR(KK_FLOOR, T, std::floor(a));
      KK_OPERATOR(KK_CEIL, T, std::ceil(a));
      KK_OPERATOR(KK_TRUNCATE, T, std::trunc(a));
      KK_OPERATOR(KK_FRACTION, T, a == std::trunc(a) ? 0 : a - std::trunc(a));
    default:
      return;
    }
  } else {
    switch (op) {
      KK_OPERATOR(KK_AND, T, a & b);
      KK_OPERATOR(KK_OR, T, a | b);
      KK_OPERATOR(KK_XOR, T, a ^ b);
    default:
      return;
    }
  }
}

template <class T, class Visitor>
KK_KERNEL void visit_costly(kk_operator op, const Visitor &visitor) {
  switch (op) {
    KK_OPERATOR(KK_FLOOR_DIVIDE, T, floor_divide(a, b));
    KK_OPERATOR(KK_MODULO, T, modulo(a, b));
    KK_OPERATOR(KK_FMOD, T, truncated_remainder(a, b));
  default:
    break;
  }
  if constexpr (is_real<T>) {
    switch (op) {
      KK_OPERATOR(KK_POWER, T, b == 2 ? a * a : std::pow(a, b));
      KK_OPERATOR(KK_EXP, T, std::exp(a));
      KK_OPERATOR(KK_LOG, T, std::log(a));
      KK_OPERATOR(KK_LOG2, T, std::log2(a));
      KK_OPERATOR(KK_LOG10, T, std::log10(a));
      KK_OPERATOR(KK_LOG_BASE, T, std::log(a) / std::log(b));
      KK_OPERATOR(KK_SIN, T, std::sin(a));
      KK_OPERATOR(KK_COS, T, std::cos(a));
      KK_OPERATOR(KK_TAN, T, std::tan(a));
      KK_OPERATOR(KK_ASIN, T, std::asin(a));
      KK_OPERATOR(KK_ACOS, T, std::acos(a));
      KK_OPERATOR(KK_ATAN2, T, std::atan2(a, b));
      KK_OPERATOR(KK_TANH, T, std::tanh(a));
    default:
      return;
    }
  }
}

#undef KK_OPERATOR

} // namespace kk

#endif
