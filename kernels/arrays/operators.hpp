// The formulas of src/base/operator.h, as functions.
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

template <kk_operator op> struct Operator;

// The formulas compare unsigned values with zero, and floats with themselves.
#ifdef __CUDACC__
#pragma nv_diag_suppress 186, 514
#endif
// NOLINTBEGIN(misc-redundant-expression, bugprone-macro-parentheses)
#define MATH(function) std::function
#define NONE a
#define KK_DEFINE_OPERATOR(op, name, operands, domain_, traits, on_reals, on_integers)             \
  template <> struct Operator<op> {                                                                \
    static constexpr kk_operator id = op;                                                          \
    static constexpr int arity = operands;                                                         \
    static constexpr kk_domain domain = domain_;                                                   \
    static constexpr bool is_costly = ((traits)&KK_COSTLY) != 0;                                   \
    template <class T>                                                                             \
    static constexpr bool takes = std::is_same_v<T, Exact> ? domain == KK_COMPARISON               \
                                  : is_real<T>             ? kk_takes_reals(domain)                \
                                                           : kk_takes_integers(domain);                        \
    template <class T> using Result = std::conditional_t<domain == KK_COMPARISON, uint8_t, T>;     \
    template <class T>                                                                             \
    KK_KERNEL Result<T> operator()(T a, [[maybe_unused]] T b,                                      \
                                   [[maybe_unused]] bool c = false) const {                        \
      using U [[maybe_unused]] = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;           \
      [[maybe_unused]] T t;                                                                        \
      if constexpr (std::is_integral_v<T>) {                                                       \
        return static_cast<Result<T>>(on_integers);                                                \
      } else {                                                                                     \
        return static_cast<Result<T>>(on_reals);                                                   \
      }                                                                                            \
    }                                                                                              \
  };
KK_OPERATORS(KK_DEFINE_OPERATOR)
#undef KK_DEFINE_OPERATOR
#undef NONE
#undef MATH
// NOLINTEND(misc-redundant-expression, bugprone-macro-parentheses)

// Calls visitor(Operator<op>{}), if that takes a T.
template <class T, class Visitor>
KK_KERNEL void visit_operator(kk_operator op, const Visitor &visitor) {
#define KK_VISIT(id, ...)                                                                          \
  case id:                                                                                         \
    if constexpr (Operator<id>::template takes<T>)                                                 \
      visitor(Operator<id>{});                                                                     \
    return;
  switch (op) {
    KK_OPERATORS(KK_VISIT)
  default:
    return;
  }
#undef KK_VISIT
}

KK_ANYWHERE bool is_costly(kk_operator op) {
#define KK_IS_COSTLY(id, ...) (op == id && Operator<id>::is_costly) ||
  return KK_OPERATORS(KK_IS_COSTLY) false;
#undef KK_IS_COSTLY
}

KK_ANYWHERE int arity_of(kk_operator op) {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the terms of one sum
#define KK_ARITY(id, ...) (op == id ? Operator<id>::arity : 0) +
  return KK_OPERATORS(KK_ARITY) 0;
#undef KK_ARITY
}

KK_ANYWHERE bool is_comparison(kk_operator op) {
#define KK_COMPARES(id, ...) (op == id && Operator<id>::domain == KK_COMPARISON) ||
  return KK_OPERATORS(KK_COMPARES) false;
#undef KK_COMPARES
}

} // namespace kk

#endif
