-- The functions that formulas call, for every target. A target first defines i64, u64, KK_FUNCTION,
-- KK_NOT_INLINED, KK_GLOBAL, KK_MATH, KK_MATH32, kk_float, kk_float32 and kk_bits. For failures, it defines
-- kk_claim, which is true for the first thread to ask, and kk_publish, which follows the rest of the record.
local _ENV = require "kokkos.standard"
return [[
#ifndef KK_UNLIKELY
#define KK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#endif
#define KK_HAS_FAILED (*(volatile KK_GLOBAL int *)claim)
#define KK_LONGEST_RUN 0x40000000
#define KK_MIN ((i64)0x8000000000000000UL)
#define KK_MAX 0x7fffffffffffffffL
#define KK_2_63 9223372036854775808.0f
#define KK_INFINITY kk_float32(0x7f800000U)

KK_FUNCTION int kk_fits_integer(double x) { return x >= -KK_2_63 && x < KK_2_63; }

KK_FUNCTION i64 kk_shift(i64 a, i64 left) {
  return left <= -64 || left >= 64 ? 0 : left < 0 ? (i64)((u64)a >> -left) : (i64)((u64)a << left);
}

/* An integer against a float, without rounding the integer. */
KK_FUNCTION int kk_less(i64 i, double f) { return kk_fits_integer(f) ? i < (i64)KK_MATH(ceil)(f) : f > 0; }
KK_FUNCTION int kk_at_most(i64 i, double f) { return kk_fits_integer(f) ? i <= (i64)KK_MATH(floor)(f) : f > 0; }
KK_FUNCTION int kk_greater(i64 i, double f) { return f == f && !kk_at_most(i, f); }
KK_FUNCTION int kk_at_least(i64 i, double f) { return f == f && !kk_less(i, f); }
KK_FUNCTION int kk_equal(i64 i, double f) { return kk_fits_integer(f) && KK_MATH(floor)(f) == f && i == (i64)f; }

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
KK_FUNCTION i64 kk_random_bits(u64 seed, u64 counter) {
  return (i64)kk_scramble(kk_scramble(seed + 0x9e3779b97f4a7c15UL) + counter * 0x9e3779b97f4a7c15UL);
}
/* The last, incomplete round of remainders would favour the low ones. */
KK_FUNCTION i64 kk_random_up_to(u64 bits, u64 most) {
  if (most + 1 == 0)
    return (i64)bits;
  while (bits - bits % (most + 1) > ~most)
    bits = (u64)kk_random_bits(bits, 1);
  return (i64)(bits % (most + 1));
}
]]
