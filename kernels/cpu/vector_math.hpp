// The maths library's functions of float32, in vectors.
#ifndef KK_KERNELS_CPU_VECTOR_MATH_HPP
#define KK_KERNELS_CPU_VECTOR_MATH_HPP

#include "cpu/loops.hpp"

namespace kk {

// NULL if this machine has none for the operator.
OperatorLoop vector_math_loop(kk_operator op);

} // namespace kk

#endif
