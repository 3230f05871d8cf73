-- OpenCL C 1.2. src/backends/opencl/code.c defines KK_GROUP, and passes each pointer as a buffer and an offset.
-- A work-item runs its nested calls alone, since PoCL miscompiles some loops that come before a barrier.
local _ENV = require "kokkos.standard"
local copies = require "kokkos.jit.render.copies"
local loops = require "kokkos.jit.render.device_loops"
local scan_in_order = require "kokkos.jit.render.scan_in_order"
local template = require "kokkos.jit.render.template"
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
#define kk_afresh(x) x
#define KK_MATH(name) name
#define KK_MATH32(name) name
#define kk_float32(bits) as_float((u32)(bits))
#ifdef KK_NO_FP64
KK_FUNCTION i64 kk_widen(float x) {
  int exponent;
  const u64 sign = (u64)signbit(x) << 63, digits = as_uint(frexp(x, &exponent)) & 0x7fffff;
  return sign | (x == 0 ? 0 : isfinite(x) ? (u64)(exponent + 1022) << 52 | digits << 29 : 0x7ffUL << 52 | (u64)isnan(x) << 51);
}
#define kk_float(bits) 0.0f
#define kk_bits kk_widen
#else
#define kk_float(bits) as_double((u64)(bits))
#define kk_bits(x) as_long((double)(x))
#endif
typedef struct { uint x, y, z; } kk_triple;

KK_FUNCTION int kk_claim(__global int *claim) { return !*(volatile __global int *)claim && !atomic_xchg(claim, 1); }
#define kk_publish(failure, kernel) (failure[0] = kernel)
]]

-- Groups have one shape, since PoCL compiles anew for each. The kernel folds them to the range's width.
local KERNEL = [[
KK_KERNEL kk_kernel($parameters) {
$pointers
  const uint folds = $folds, width = KK_GROUP >> folds;
  const kk_triple blockDim = {width, 1 << folds, 1};
  const kk_triple threadIdx = {get_local_id(0) & (width - 1), get_local_id(0) >> (31 - clz(width)), 0};
  const kk_triple blockIdx = {get_group_id(0), get_group_id(1), get_group_id(2)};
  const kk_triple gridDim = {get_num_groups(0), get_num_groups(1), get_num_groups(2)};
$scratch  kk_total total = KK_IDENTITY;
$loops  $reduce
}
]]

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

local FOLDS = "clz((uint)clamp(count%d, 1L, (i64)KK_GROUP) - 1) - clz((uint)KK_GROUP - 1)"

---@param kernel kokkos.jit.Kernel
---@param level kokkos.jit.Level
---@return string, integer
local function entries(kernel, level)
  local parameters, pointers = {}, {}
  for i, parameter in ipairs(kernel.entry) do
    local words = {
      type = types.of_parameter(parameter),
      name = parameter.name,
      constant = parameter.is_constant and "const " or "",
      unshared = parameter.is_unshared and "__restrict__" or "",
    }
    parameters[i] = template.fill(
      parameter.is_pointer and "__global $constant u8 *$unshared $name_buffer, i64 $name_offset" or "$type $name",
      words
    )
    pointers[#pointers + 1] = parameter.is_pointer
      and template.fill("  $type $name = ($type)($name_buffer + $name_offset);", words)
      or nil
  end
  local is_flat, bytes = kernel.build.team > 0, kernel.program.scratch_bytes
  local scratch = ("  __global u8 *const scratch = workspace + (i64)get_global_id(0) * %d;\n"):format(bytes)
  return template.fill(KERNEL, {
    parameters = table.concat(parameters, ", "),
    pointers = table.concat(pointers, "\n"),
    folds = (is_flat or level.last == 1) and 0 or FOLDS:format(level.last),
    scratch = bytes > 0 and scratch .. copies.divide_scratch(kernel) or "",
    loops = is_flat and loops.flat(level, "KK_GROUP", "get_global_id(0)") or loops.shaped(level),
    reduce = level.reduces and REDUCE or "",
  }) .. (level.reduces and FINISH or ""), bytes
end

---@type kokkos.jit.Target
return {
  heading = function(kernel)
    local kinds = {}
    for i, parameter in ipairs(kernel.entry) do
      kinds[i] = parameter.is_pointer and "p" or "i"
    end
    return ("// %s%s\n"):format(table.concat(kinds), kernel.uses_float64 and " fp64" or "")
  end,
  prelude = function()
    return PRELUDE
  end,
  atomics = function(dtype, c_type)
    return loops.atomics(dtype, c_type, false)
  end,
  run_of = loops.run_of,
  nested = function(_, level)
    return (level.call.writer and scan_in_order or loops.nested)(level)
  end,
  entries = entries,
}
