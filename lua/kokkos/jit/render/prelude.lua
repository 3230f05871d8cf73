-- Lua's arithmetic in C, for every target. A target first defines i64, u64, KK_FUNCTION, KK_NOT_INLINED,
-- KK_GLOBAL, KK_MATH, kk_float and kk_bits.
local _ENV = require "kokkos.standard"
return [[
#define KK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define KK_FAIL(site, first, second) \
  { kk_record_failure(claim, failure, kernel_id, site, first, second); return; }
#define KK_MIN ((i64)0x8000000000000000UL)
#define KK_MAX 0x7fffffffffffffffL
#define KK_2_63 9223372036854775808.0
#define KK_INFINITY kk_float(0x7ff0000000000000UL)

KK_FUNCTION int kk_fits_integer(double x) { return x >= -KK_2_63 && x < KK_2_63; }
KK_FUNCTION int kk_is_integer(double x) { return kk_fits_integer(x) && KK_MATH(floor)(x) == x; }
KK_FUNCTION int kk_is_unsigned(double x) { return x >= 0 && x < 2 * KK_2_63 && KK_MATH(floor)(x) == x; }

KK_FUNCTION i64 kk_divide(i64 a, i64 b) {
  return b == -1 ? (i64)-(u64)a : a / b - ((a ^ b) < 0 && a % b != 0);
}
KK_FUNCTION i64 kk_modulo(i64 a, i64 b) {
  i64 rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}
KK_FUNCTION i64 kk_shift(i64 a, i64 left) {
  return left <= -64 || left >= 64 ? 0 : left < 0 ? (i64)((u64)a >> -left) : (i64)((u64)a << left);
}
KK_FUNCTION double kk_float_modulo(double a, double b) {
  double rest = KK_MATH(fmod)(a, b);
  return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}
KK_FUNCTION double kk_power(double a, double b) { return b == 2 ? a * a : KK_MATH(pow)(a, b); }
KK_FUNCTION double kk_logarithm(double x, double base) {
  return base == 2 ? KK_MATH(log2)(x) : base == 10 ? KK_MATH(log10)(x) : KK_MATH(log)(x) / KK_MATH(log)(base);
}
KK_FUNCTION double kk_fraction(double x) { return x == KK_MATH(trunc)(x) ? 0.0 : x - KK_MATH(trunc)(x); }

/* An integer against a float, without rounding the integer. */
KK_FUNCTION int kk_less(i64 i, double f) { return kk_fits_integer(f) ? i < (i64)KK_MATH(ceil)(f) : f > 0; }
KK_FUNCTION int kk_at_most(i64 i, double f) { return kk_fits_integer(f) ? i <= (i64)KK_MATH(floor)(f) : f > 0; }
KK_FUNCTION int kk_greater(i64 i, double f) { return f == f && !kk_at_most(i, f); }
KK_FUNCTION int kk_at_least(i64 i, double f) { return f == f && !kk_less(i, f); }
KK_FUNCTION int kk_equal(i64 i, double f) { return kk_is_integer(f) && i == (i64)f; }

KK_FUNCTION i64 kk_loop_limit(double limit, i64 step) {
  double whole = step < 0 ? KK_MATH(ceil)(limit) : KK_MATH(floor)(limit);
  return kk_fits_integer(whole) ? (i64)whole : whole > 0 ? KK_MAX : KK_MIN;
}
KK_FUNCTION i64 kk_loop_count(i64 first, i64 limit, i64 step) {
  return (i64)(step > 0 ? ((u64)limit - (u64)first) / (u64)step : ((u64)first - (u64)limit) / -(u64)step);
}

/* As in kokkos/intrinsics.lua. */
KK_FUNCTION u64 kk_scramble(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
  return x ^ x >> 31;
}
KK_FUNCTION double kk_uniform(u64 seed, u64 counter) {
  u64 stream = kk_scramble(seed + 0x9e3779b97f4a7c15UL);
  return (double)(i64)(kk_scramble(stream + counter * 0x9e3779b97f4a7c15UL) >> 11) / 9007199254740992.0;
}
]]
