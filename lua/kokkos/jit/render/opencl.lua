-- OpenCL C 1.2. src/opencl/code.c defines KK_GROUP, and passes each pointer as a buffer and an offset.
local _ENV = require "kokkos.standard"
local loops = require "kokkos.jit.render.device_loops"
local types = require "kokkos.jit.render.types"

local PRELUDE = [[
typedef long i64;
typedef ulong u64;
#define __restrict__ restrict
#define KK_GLOBAL __global
#define KK_EXCHANGE_u32 atomic_cmpxchg
#define KK_EXCHANGE_u64 atom_cmpxchg
#define KK_ADD_u32 atomic_add
#define KK_ADD_u64 atom_add
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#define KK_KERNEL __kernel __attribute__((reqd_work_group_size(KK_GROUP, 1, 1))) void
#define KK_FUNCTION static inline __attribute__((always_inline))
#define KK_NOT_INLINED static __attribute__((noinline))
#define KK_MATH(name) name
#ifdef KK_NO_FP64
#define kk_float(bits) 0.0f
#define kk_bits(x) 0
#else
#define kk_float(bits) as_double((u64)(bits))
#define kk_bits(x) as_long((double)(x))
#endif
typedef struct { uint x, y, z; } kk_triple;

KK_FUNCTION void kk_record_failure(__global int *claim, __global i64 *failure, i64 id, i64 site, i64 first, i64 second) {
  if (!*(volatile __global int *)claim && !atomic_xchg(claim, 1))
    failure[0] = id, failure[1] = site, failure[2] = first, failure[3] = second;
}
]]

-- Groups have one shape, since PoCL compiles anew for each. The kernel folds them to the range's width.
local KERNEL = [[
KK_KERNEL kk_kernel($parameters) {
$pointers
  const uint folds = $folds, width = KK_GROUP >> folds;
  const kk_triple blockDim = {width, 1 << folds, 1};
  const kk_triple threadIdx = {get_local_id(0) & (width - 1), get_local_id(0) >> (31 - clz(width)), 0};
  const kk_triple blockIdx = {get_group_id(0), get_group_id(1), get_group_id(2)};
  const kk_triple gridDim = {get_num_groups(0), get_num_groups(1), get_num_groups(2)};]]

-- Each work-item keeps a total of its own. With a barrier after the loops, PoCL 3.1 runs a turn of
-- them for work-items that have none.
local REDUCE =
  "out[((i64)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * KK_GROUP + get_local_id(0)] = total;"

-- Joins `count` totals into the first `kept`.
local FINISH = [[
KK_KERNEL kk_finish(__global u8 *buffer, i64 offset, i64 count, i64 kept) {
  __global kk_total *partials = (__global kk_total *)(buffer + offset);
  const i64 own = get_global_id(0);
  if (own >= kept)
    return;
  kk_total total = KK_IDENTITY;
  for (i64 i = own; i < count; i += kept)
    kk_join(&total, partials[i]);
  partials[own] = total;
}
]]

---@type kokkos.jit.Target
return {
  heading = function(parts)
    local kinds = {}
    for i, parameter in ipairs(parts.parameters) do
      kinds[i] = parameter.is_pointer and "p" or "i"
    end
    return ("// %s%s\n"):format(table.concat(kinds), parts.uses_float64 and " fp64" or "")
  end,
  prelude = PRELUDE,
  atomics = function(dtype, c_type)
    return loops.atomics(dtype, c_type, false)
  end,
  entries = function(parts)
    local parameters, pointers = {}, {}
    for i, parameter in ipairs(parts.parameters) do
      local c_type, name = types.of_parameter(parameter), parameter.name
      parameters[i] = c_type .. " " .. name
      if parameter.is_pointer then
        parameters[i] = ("__global %su8 *%s %s_buffer, i64 %s_offset"):format(
          parameter.is_constant and "const " or "",
          parameter.is_unshared and "__restrict__" or "",
          name,
          name
        )
        pointers[#pointers + 1] = ("  %s %s = (%s)(%s_buffer + %s_offset);"):format(
          c_type,
          name,
          c_type,
          name,
          name
        )
      end
    end
    local kernel = KERNEL:gsub("$(%l+)", {
      parameters = table.concat(parameters, ", "),
      pointers = table.concat(pointers, "\n"),
      folds = parts.rank == 1 and 0
        or ("clz((uint)clamp(count%d, 1L, (i64)KK_GROUP) - 1) - clz((uint)KK_GROUP - 1)"):format(parts.rank),
    })
    return loops.entries(parts, kernel, REDUCE) .. (parts.reduces and FINISH or "")
  end,
}
