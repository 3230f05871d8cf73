// The widest vectors that this CPU has, chosen at run time so that one binary serves all.
#ifndef KK_KERNELS_CPU_INSTRUCTION_SET_HPP
#define KK_KERNELS_CPU_INSTRUCTION_SET_HPP

#ifdef __x86_64__
#define KK_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define KK_TARGET_AVX2
#endif

namespace kk {

enum class InstructionSet { baseline, avx2, avx512 };

// KK_SIMD=baseline, avx2 or avx512 caps the choice. Throws if it holds anything else.
void choose_instruction_set();
InstructionSet instruction_set();
const char *instruction_set_name();

} // namespace kk

#endif
