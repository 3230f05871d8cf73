-- CUDA C++ for NVRTC.
local _ENV = require "kokkos.standard"
local copies = require "kokkos.jit.render.copies"
local loops = require "kokkos.jit.render.device_loops"
local parameters = require "kokkos.jit.render.parameters"
local scan_in_order = require "kokkos.jit.render.scan_in_order"
local teams = require "kokkos.jit.render.cuda_teams"
local template = require "kokkos.jit.render.template"

local GROUP = 256
-- Of a block's 48 KiB, this leaves room for padding. A thread's own scratch is as slow as global memory.
local MOST_SHARED, MOST_LOCAL = 47 << 10, 2 << 10

local PRELUDE = [[
typedef long long i64;
typedef unsigned long long u64;
#define KK_GLOBAL
#define KK_GROUP $group
#define KK_EXCHANGE_u32 atomicCAS
#define KK_EXCHANGE_u64 atomicCAS
#define KK_ADD_u32 atomicAdd
#define KK_ADD_u64 atomicAdd
#define KK_FUNCTION static __device__ __forceinline__
#define KK_NOT_INLINED static __device__ __noinline__
#define KK_MATH(name) name
#define KK_MATH32(name) name##f
KK_FUNCTION float kk_float32(u32 bits) { return __uint_as_float(bits); }
KK_FUNCTION double kk_float(u64 bits) { return __longlong_as_double((i64)bits); }
KK_FUNCTION i64 kk_bits(double x) { return __double_as_longlong(x); }
KK_FUNCTION i64 kk_afresh(i64 x) { asm volatile("" : "+l"(x)); return x; }
KK_FUNCTION void kk_keep(double x) { asm volatile("" :: "d"(x)); }
KK_FUNCTION void kk_keep(float x) { asm volatile("" :: "f"(x)); }
KK_FUNCTION void kk_keep(i64 x) { asm volatile("" :: "l"(x)); }
KK_FUNCTION void kk_keep(u64 x) { kk_keep((i64)x); }
template <class T> KK_FUNCTION void kk_keep(T x) { asm volatile("" :: "r"((int)x)); }

/* A flag, never a trap: that would end the CUDA context. The host reads `failure` at any time. */
KK_FUNCTION int kk_claim(int *claim) { return !*(volatile int *)claim && !atomicExch(claim, 1); }
KK_FUNCTION void kk_publish(volatile i64 *failure, i64 kernel) {
  __threadfence_system();
  failure[0] = kernel;
}
]]

-- Shared memory has an instruction only for adding 32 bits.
local TALLIES = [[
KK_FUNCTION void kk_tally_int64(i64 *place, i64 x) {
  const u32 low = (u32)x, high = (u32)(x >> 32) + (atomicAdd((u32 *)place, low) > ~low);
  if (high)
    atomicAdd((u32 *)place + 1, high);
}
#define kk_tally_float64 atomicAdd
#define kk_tally_float32 atomicAdd
]]

local FROM_WARP = [[
template <class T> KK_FUNCTION T kk_from_warp(T x, int warp) {
  __shared__ T of_warps[32];
  if (threadIdx.x % 32 == 0)
    of_warps[threadIdx.x / 32] = x;
  __syncthreads();
  x = of_warps[warp];
  __syncthreads();
  return x;
}
]]

local KERNEL = [[
extern "C" __global__ void __launch_bounds__($threads) kk_kernel($parameters) {
$memory  kk_total total = KK_IDENTITY;
$loops$ending}
]]

local REDUCE = "  kk_reduce_block(total, &out[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x]);\n"
local REDUCE_ONE_TEAM = "  if (threadIdx.x == 0)\n    out[blockIdx.x] = total;\n"
local BARRIER = "  __syncthreads();\n"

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

-- Declares `scratch` in the fastest memory that has room. Gives what that takes of the workspace.
---@param kernel kokkos.jit.Kernel
---@param in_block integer Its teams.
---@param own string
---@return string, integer
local function place_scratch(kernel, in_block, own)
  local program = kernel.program
  local bytes, taken = program.scratch_bytes, 8 * kernel.build.room * #kernel.copies
  taken = taken
    + (
      in_block == 1 and teams.SHARED_BYTES
      or program.request.kind == "reduce" and GROUP * 16 * #program.results
      or 0
    )
  if bytes == 0 then
    return "", 0
  elseif kernel.has_teams and taken + in_block * bytes <= MOST_SHARED then
    local text = "  __shared__ __align__(16) u8 of_teams[%d][%d];\n  u8 *const scratch = of_teams[%s];\n"
    return text:format(in_block, bytes, in_block == 1 and "0" or "threadIdx.x / KK_TEAM"), 0
  elseif not kernel.has_teams and bytes <= MOST_LOCAL and not kernel.has_atomics_on_scratch then
    return ("  __align__(16) u8 scratch[%d];\n"):format(bytes), 0
  end
  return ("  u8 *const scratch = workspace + (%s) * %d;\n"):format(own, bytes), bytes
end

---@param kernel kokkos.jit.Kernel
---@param level kokkos.jit.Level
---@return string, integer
local function entries(kernel, level)
  local team = math.max(1, kernel.build.team)
  local threads = teams.is_block(team, kernel.program.scratch_bytes) and team or kernel.program.block_threads or GROUP
  local own = team == threads and "(i64)blockIdx.x"
    or ("blockIdx.x * %dLL + threadIdx.x / %d"):format(threads // team, team)
  local scratch, workspace = place_scratch(kernel, threads // team, own)
  local beginning, ending = copies.begin_and_end(
    kernel,
    { home = "__shared__", first = "threadIdx.y * blockDim.x + threadIdx.x", step = tostring(threads) }
  )
  local barrier = kernel.copies[1] and BARRIER or ""
  return (level.reduces and FINISH or "") .. template.fill(KERNEL, {
    threads = threads,
    parameters = parameters.spell(kernel.entry),
    memory = scratch .. copies.divide_scratch(kernel) .. beginning .. barrier,
    loops = kernel.build.team > 0 and loops.flat(level, threads // team, own) or loops.shaped(level),
    ending = barrier .. ending .. (not level.reduces and "" or team == threads and REDUCE_ONE_TEAM or REDUCE),
  }), workspace
end

---@type kokkos.jit.Target
return {
  has_teams = true,
  loads_early = true,
  prelude = function(kernel)
    return template.fill(PRELUDE, { group = kernel.program.block_threads or GROUP })
      .. (kernel.operations.exchange_warps and FROM_WARP or "")
      .. (kernel.copies[1] and TALLIES or "")
      .. (kernel.has_teams and teams.prelude(kernel.build.team) or "")
  end,
  atomics = function(dtype, c_type)
    return loops.atomics(dtype, c_type, true)
  end,
  run_of = loops.run_of,
  nested = function(kernel, level)
    return (
      kernel.has_teams and level.body.depth == 1 and teams.nested
      or level.call.writer and scan_in_order
      or loops.nested
    )(level)
  end,
  entries = entries,
}
