// The one list of operators. The engines compile these formulas, the kernel compiler reads them as
// text, and the bindings take their names from here. The arithmetic is Lua's.
#ifndef KK_BASE_OPERATOR_H
#define KK_BASE_OPERATOR_H

#include "base/dtype.h"

// Which dtypes an operator works in.
typedef enum {
  KK_NUMBERS,
  KK_COMPARISON, // any, and it gives a bool
  KK_DIVISION,   // any, once integer divisors have been checked for zero
  KK_CHOICE,     // any; its third operand is a mask
  KK_INTEGERS,
  KK_REALS,    // integers become floats first
  KK_ROUNDING, // floats; integers stay as they are
} kk_domain;

#define kk_takes_reals(domain) ((domain) != KK_INTEGERS)
#define kk_takes_integers(domain) ((domain) != KK_REALS && (domain) != KK_ROUNDING)

enum {
  KK_COSTLY = 1, // its arithmetic takes longer than its memory traffic
  KK_PUBLIC = 2, // scripts call it as kk.<name>
};

// X(enumerator, name, operands, domain, traits, formula for floats, formula for integers)
//
// A formula must be sound as C, C++, CUDA and OpenCL C. It may use:
//   a, b, c  the operands
//   T        their type
//   U        an unsigned type that holds a T, since C promises that only those wrap
//   t        a spare variable of type T
//   MATH(f)  the maths library's function for T
// A zero divisor gives any value, but must not trap: another process could write one after the
// check. Nor may the lowest integer divided by -1.
// clang-format off
#define KK_OPERATORS(X) \
  X(KK_COPY, copy, 1, KK_NUMBERS, 0, a, a) \
  X(KK_ADD, add, 2, KK_NUMBERS, 0, a + b, (T)((U)a + (U)b)) \
  X(KK_SUBTRACT, subtract, 2, KK_NUMBERS, 0, a - b, (T)((U)a - (U)b)) \
  X(KK_MULTIPLY, multiply, 2, KK_NUMBERS, 0, a * b, (T)((U)a * (U)b)) \
  X(KK_MINIMUM, minimum, 2, KK_NUMBERS, 0, ((b < a) | (b != b)) ? b : a, b < a ? b : a) \
  X(KK_MAXIMUM, maximum, 2, KK_NUMBERS, 0, ((a < b) | (b != b)) ? b : a, a < b ? b : a) \
  X(KK_NEGATE, negate, 1, KK_NUMBERS, 0, -a, (T)(0 - (U)a)) \
  X(KK_ABS, abs, 1, KK_NUMBERS, KK_PUBLIC, MATH(fabs)(a), a < 0 ? (T)(0 - (U)a) : a) \
  X(KK_SIGN, sign, 1, KK_NUMBERS, KK_PUBLIC, a == a ? (T)((a > 0) - (a < 0)) : a, \
    (T)((a > 0) - (a < 0))) \
  X(KK_WHERE, where, 3, KK_CHOICE, 0, c ? a : b, c ? a : b) \
  X(KK_LESS, less, 2, KK_COMPARISON, 0, a < b, a < b) \
  X(KK_LESS_EQUAL, less_equal, 2, KK_COMPARISON, 0, a <= b, a <= b) \
  X(KK_EQUAL, equal, 2, KK_COMPARISON, 0, a == b, a == b) \
  X(KK_NOT_EQUAL, not_equal, 2, KK_COMPARISON, 0, a != b, a != b) \
  X(KK_AND, bit_and, 2, KK_INTEGERS, 0, NONE, a & b) \
  X(KK_OR, bit_or, 2, KK_INTEGERS, 0, NONE, a | b) \
  X(KK_XOR, bit_xor, 2, KK_INTEGERS, 0, NONE, a ^ b) \
  X(KK_DIVIDE, divide, 2, KK_REALS, 0, a / b, NONE) \
  X(KK_SQRT, sqrt, 1, KK_REALS, KK_PUBLIC, MATH(sqrt)(a), NONE) \
  X(KK_FLOOR, floor, 1, KK_ROUNDING, KK_PUBLIC, MATH(floor)(a), NONE) \
  X(KK_CEIL, ceil, 1, KK_ROUNDING, KK_PUBLIC, MATH(ceil)(a), NONE) \
  X(KK_ROUND, round, 1, KK_ROUNDING, KK_PUBLIC, MATH(rint)(a), NONE) \
  X(KK_TRUNCATE, trunc, 1, KK_ROUNDING, 0, MATH(trunc)(a), NONE) \
  X(KK_FRACTION, fraction, 1, KK_REALS, 0, (t = MATH(trunc)(a), a == t ? 0 : a - t), NONE) \
  X(KK_FLOOR_DIVIDE, floor_divide, 2, KK_DIVISION, KK_COSTLY, MATH(floor)(a / b), \
    b == 0 || (b < 0 && b == (T)-1) ? (T)(0 - (U)a) : a / b - ((a ^ b) < 0 && a % b != 0)) \
  X(KK_MODULO, modulo, 2, KK_DIVISION, KK_COSTLY, \
    (t = MATH(fmod)(a, b), (t > 0 ? b < 0 : t < 0 && b > 0) ? t + b : t), \
    (t = b == 0 || (b < 0 && b == (T)-1) ? 0 : a % b, t != 0 && (t ^ b) < 0 ? t + b : t)) \
  X(KK_FMOD, fmod, 2, KK_DIVISION, KK_COSTLY | KK_PUBLIC, MATH(fmod)(a, b), \
    b == 0 || (b < 0 && b == (T)-1) ? 0 : a % b) \
  X(KK_POWER, power, 2, KK_REALS, KK_COSTLY, b == 2 ? a * a : MATH(pow)(a, b), NONE) \
  X(KK_EXP, exp, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(exp)(a), NONE) \
  X(KK_LOG, log, 1, KK_REALS, KK_COSTLY, MATH(log)(a), NONE) \
  X(KK_LOG2, log2, 1, KK_REALS, KK_COSTLY, MATH(log2)(a), NONE) \
  X(KK_LOG10, log10, 1, KK_REALS, KK_COSTLY, MATH(log10)(a), NONE) \
  X(KK_LOG_BASE, log_base, 2, KK_REALS, KK_COSTLY, \
    b == 2 ? MATH(log2)(a) : b == 10 ? MATH(log10)(a) : MATH(log)(a) / MATH(log)(b), NONE) \
  X(KK_SIN, sin, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(sin)(a), NONE) \
  X(KK_COS, cos, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(cos)(a), NONE) \
  X(KK_TAN, tan, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(tan)(a), NONE) \
  X(KK_ASIN, asin, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(asin)(a), NONE) \
  X(KK_ACOS, acos, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(acos)(a), NONE) \
  X(KK_ATAN2, atan2, 2, KK_REALS, KK_COSTLY, MATH(atan2)(a, b), NONE) \
  X(KK_SINH, sinh, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(sinh)(a), NONE) \
  X(KK_COSH, cosh, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(cosh)(a), NONE) \
  X(KK_TANH, tanh, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(tanh)(a), NONE) \
  X(KK_HYPOT, hypot, 2, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(hypot)(a, b), NONE) \
  X(KK_EXPM1, expm1, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(expm1)(a), NONE) \
  X(KK_LOG1P, log1p, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(log1p)(a), NONE) \
  X(KK_ERF, erf, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(erf)(a), NONE) \
  X(KK_ERFC, erfc, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(erfc)(a), NONE) \
  X(KK_LGAMMA, lgamma, 1, KK_REALS, KK_COSTLY | KK_PUBLIC, MATH(lgamma)(a), NONE)
// clang-format on

#define KK_OPERATOR_ENUMERATOR(id, ...) id,
typedef enum { KK_OPERATORS(KK_OPERATOR_ENUMERATOR) KK_OPERATOR_COUNT } kk_operator;
#undef KK_OPERATOR_ENUMERATOR

typedef struct {
  const char *name;
  int arity;
  kk_domain domain;
  int traits;
  const char *on_reals, *on_integers;
} kk_operator_row;

extern const kk_operator_row kk_operators[KK_OPERATOR_COUNT];

#endif
