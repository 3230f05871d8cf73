#include "cpu/instruction_set.hpp"

#include "call.hpp"
#include "cpu/simd/kernels.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace kk {
namespace {

constexpr std::string_view names[] = {"baseline", "avx2", "avx512"};
InstructionSet chosen = InstructionSet::baseline;

InstructionSet widest_supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
    return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
  }
#endif
  return InstructionSet::baseline;
}

} // namespace

void choose_instruction_set() {
  chosen = widest_supported();
  const char *cap = std::getenv("KK_SIMD");
  if (!cap || !cap[0])
    return;
  const auto *name = std::find(std::begin(names), std::end(names), cap);
  if (name == std::end(names))
    throw Failure{KK_INVALID,
                  "KK_SIMD is '" + std::string(cap) + "', not baseline, avx2 or avx512"};
  chosen = std::min(chosen, static_cast<InstructionSet>(name - std::begin(names)));
}

InstructionSet instruction_set() { return chosen; }
const char *instruction_set_name() { return names[static_cast<int>(chosen)].data(); }

const SimdKernels &simd_kernels() {
#ifdef __x86_64__
  if (chosen != InstructionSet::baseline)
    return chosen == InstructionSet::avx512 ? simd_avx512 : simd_avx2;
#endif
  return simd_baseline;
}

} // namespace kk
