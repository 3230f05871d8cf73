-- CUDA C++ for NVRTC.
local _ENV = require "kokkos.standard"
local loops = require "kokkos.jit.render.device_loops"

local PRELUDE = [[
typedef long long i64;
typedef unsigned long long u64;
#define KK_GLOBAL
#define KK_GROUP 256
#define KK_EXCHANGE_u32 atomicCAS
#define KK_EXCHANGE_u64 atomicCAS
#define KK_ADD_u32 atomicAdd
#define KK_ADD_u64 atomicAdd
#define KK_FUNCTION static __device__ __forceinline__
#define KK_NOT_INLINED static __device__ __noinline__
#define KK_MATH(name) name
KK_FUNCTION double kk_float(u64 bits) { return __longlong_as_double((i64)bits); }
KK_FUNCTION i64 kk_bits(double x) { return __double_as_longlong(x); }

/* A flag, never a trap: that would end the CUDA context. The host reads `failure` at any time. */
KK_FUNCTION void kk_record_failure(int *claim, volatile i64 *failure, i64 kernel, i64 site, i64 first, i64 second) {
  if (*(volatile int *)claim || atomicExch(claim, 1))
    return;
  failure[1] = site, failure[2] = first, failure[3] = second;
  __threadfence_system();
  failure[0] = kernel;
}
]]

local KERNEL = 'extern "C" __global__ void __launch_bounds__(KK_GROUP) kk_kernel(KK_PARAMETERS) {'
local REDUCE = "kk_reduce_block(total, &out[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x]);"

local FINISH = [[
KK_FUNCTION void kk_reduce_block(kk_total total, kk_total *partial) {
  __shared__ kk_total totals[KK_GROUP];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  totals[thread] = total;
  for (int half = KK_GROUP / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half)
      kk_join(&totals[thread], totals[thread + half]);
  }
  if (thread == 0)
    *partial = totals[0];
}

extern "C" __global__ void kk_finish(kk_total *partials, i64 count) {
  kk_total total = KK_IDENTITY;
  for (i64 i = threadIdx.x; i < count; i += KK_GROUP)
    kk_join(&total, partials[i]);
  kk_reduce_block(total, partials);
}
]]

---@type kokkos.jit.Target
return {
  prelude = PRELUDE,
  atomics = function(dtype, c_type)
    return loops.atomics(dtype, c_type, true)
  end,
  entries = function(parts)
    return (parts.reduces and FINISH or "") .. loops.entries(parts, KERNEL, REDUCE)
  end,
}
