// glibc's libmvec is good to 4 ulp. Its float64 functions, rounded, are thus as good for float32 as
// the scalar ones, and several times as fast. float64 itself stays with those, to match Lua's math.
#include "cpu/vector_math.hpp"

#include "cpu/instruction_set.hpp"

#ifdef __x86_64__
#include <dlfcn.h>
#include <immintrin.h>

namespace kk {
namespace {

// A function of one operand ignores the second.
using VectorFunction = __m256d (*)(__m256d, __m256d);

template <kk_operator op> VectorFunction function_of = nullptr;

template <kk_operator op>
KK_TARGET_AVX2 void run(void *out, const void *a, const void *b, const void *, int64_t count) {
  const VectorFunction function = function_of<op>;
  const auto *first = static_cast<const float *>(a),
             *second = static_cast<const float *>(b ? b : a);
  auto *results = static_cast<float *>(out);
  int64_t i = 0;
  for (; i + 4 <= count; i += 4)
    _mm_storeu_ps(results + i,
                  _mm256_cvtpd_ps(function(_mm256_cvtps_pd(_mm_loadu_ps(first + i)),
                                           _mm256_cvtps_pd(_mm_loadu_ps(second + i)))));
  for (; i < count; i++)
    results[i] =
        static_cast<float>(function(_mm256_set1_pd(first[i]), _mm256_set1_pd(second[i]))[0]);
}

void *find(const char *name) {
  static void *const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, name) : nullptr;
}

template <kk_operator op> OperatorLoop loop_calling(const char *name) {
  static const bool is_there = (function_of<op> = reinterpret_cast<VectorFunction>(find(name)));
  return is_there ? run<op> : nullptr;
}

} // namespace

OperatorLoop vector_math_loop(kk_operator op) {
#define KK_FUNCTION(id, name)                                                                      \
  case id:                                                                                         \
    return loop_calling<id>("_ZGVdN4" name);
  switch (instruction_set() == InstructionSet::baseline ? KK_OPERATOR_COUNT : op) {
    KK_FUNCTION(KK_EXP, "v_exp")
    KK_FUNCTION(KK_EXPM1, "v_expm1")
    KK_FUNCTION(KK_LOG, "v_log")
    KK_FUNCTION(KK_LOG2, "v_log2")
    KK_FUNCTION(KK_LOG10, "v_log10")
    KK_FUNCTION(KK_LOG1P, "v_log1p")
    KK_FUNCTION(KK_SIN, "v_sin")
    KK_FUNCTION(KK_COS, "v_cos")
    KK_FUNCTION(KK_TAN, "v_tan")
    KK_FUNCTION(KK_ASIN, "v_asin")
    KK_FUNCTION(KK_ACOS, "v_acos")
    KK_FUNCTION(KK_SINH, "v_sinh")
    KK_FUNCTION(KK_COSH, "v_cosh")
    KK_FUNCTION(KK_TANH, "v_tanh")
    KK_FUNCTION(KK_ERF, "v_erf")
    KK_FUNCTION(KK_ATAN2, "vv_atan2")
    KK_FUNCTION(KK_POWER, "vv_pow")
  default:
    return nullptr;
  }
#undef KK_FUNCTION
}

} // namespace kk
#else
kk::OperatorLoop kk::vector_math_loop(kk_operator) { return nullptr; }
#endif
