#ifndef KK_KERNELS_CUDA_RUNNING_SUM_HPP
#define KK_KERNELS_CUDA_RUNNING_SUM_HPP

#include "call.hpp"

namespace kk {

// Inclusive. Gives false, having done nothing, unless both arrays are aligned to 16 bytes.
bool sum_running(const Call &call, const double *in, double *out, int64_t size);

} // namespace kk

#endif
