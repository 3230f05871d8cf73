-- CUDA C++ for NVRTC. src/core/compiled.c chooses the grid that these loops expect: 256 threads a
-- block, x along the range's last dimension, y along the one before, and z over the rest.

local PRELUDE = [[
#define KK_FUNCTION static __device__ __forceinline__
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

-- Elements narrower than a word are replaced within the word that holds them.
local ATOMICS = [[
KK_FUNCTION int kk_replace_$dtype($type *place, $type *seen, $type value) {
  union { $type element; $word bits; } expected = {}, wanted = {};
  expected.bits = wanted.bits = 0;
  expected.element = *seen, wanted.element = value;
  $word *word = ($word *)((u64)place & ~(u64)(sizeof($word) - 1));
  const int shift = 8 * (int)((u64)place - (u64)word);
  const $word mask = ($word)-1 >> 8 * (sizeof($word) - sizeof($type)) << shift;
  const $word others = sizeof($word) == sizeof($type) ? 0 : *(volatile $word *)word & ~mask;
  const $word before = others | expected.bits << shift;
  const $word found = atomicCAS(word, before, others | wanted.bits << shift);
  expected.bits = found >> shift;
  *seen = expected.element;
  return found == before;
}
KK_FUNCTION $type kk_add_$dtype($type *place, $type value) {
  $add
}
]]

local NATIVE_ADD = "return ($type)atomicAdd(($native *)place, ($native)value);"
local NARROW_ADD =
  "$type seen = *(volatile $type *)place;\n  while (!kk_replace_$dtype(place, &seen, seen + value)) {}\n  return seen;"

-- A light iteration is done several times by each thread, so that their loads are in flight together.
local ENTRIES = [[
KK_FUNCTION void kk_reduce_block(kk_total total, kk_total *partial) {
  __shared__ kk_total totals[256];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  totals[thread] = total;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half)
      kk_join(&totals[thread], totals[thread + half]);
  }
  if (thread == 0)
    *partial = totals[0];
}

extern "C" __global__ void __launch_bounds__(256) kk_kernel(KK_PARAMETERS) {
  kk_total total = KK_IDENTITY;
$loops {
    const i64 low = first$along + at, high = low + ($ways - 1) * $apart, end = first$along + count$along;
    if (high < end && $proof) {
      _Pragma("unroll")
      for (int way = 0; way < $ways; way++) {
        const i64 index$along = low + way * $apart;
        kk_iterate(KK_ARGUMENTS, 1, $indices, &total);
      }
    } else {
      _Pragma("unroll 1")
      for (i64 index$along = low; index$along <= high && index$along < end; index$along += $apart)
        kk_iterate(KK_ARGUMENTS, 0, $indices, &total);
    }
  }$close
  $reduce
}
]]

local REDUCE = "kk_reduce_block(total, &out[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x]);"

local FINISH = [[
extern "C" __global__ void kk_finish(kk_total *partials, i64 count) {
  kk_total total = KK_IDENTITY;
  for (i64 i = threadIdx.x; i < count; i += 256)
    kk_join(&total, partials[i]);
  kk_reduce_block(total, partials);
}
]]

local ONE_DIMENSION = [[
  _Pragma("unroll 1")
  for (i64 at = blockIdx.x * (256LL * $ways) + threadIdx.x; at < count1; at += gridDim.x * (256LL * $ways))]]

local MORE_DIMENSIONS = [[
  _Pragma("unroll 1")
  for (i64 plane = blockIdx.z; plane < $planes; plane += gridDim.z) {
  i64 rest = plane;
$outer
  _Pragma("unroll 1")
  for (i64 index$last = first$last + (i64)blockIdx.x * blockDim.x + threadIdx.x; index$last < first$last + count$last; index$last += (i64)gridDim.x * blockDim.x)
  _Pragma("unroll 1")
  for (i64 at = (blockIdx.y * blockDim.y + threadIdx.y) * (i64)$ways; at < count$along; at += gridDim.y * blockDim.y * (i64)$ways)]]

---@type kokkos.jit.Target
return {
  prelude = PRELUDE,
  atomics = function(dtype, c_type)
    local word = dtype:find "64$" and "u64" or "u32"
    local source = ATOMICS:gsub("$add", dtype:find "[36][24]$" and NATIVE_ADD or NARROW_ADD)
    return (
      source:gsub(
        "$(%l+)",
        { dtype = dtype, type = c_type, word = word, native = dtype:find "^float" and c_type or word }
      )
    )
  end,
  entries = function(parts)
    local along, planes, outer = math.max(1, parts.rank - 1), "1", {}
    for d = parts.rank - 2, 1, -1 do
      planes = planes .. " * count" .. d
      outer[#outer + 1] = (
        d == 1 and "  const i64 index1 = first1 + rest;"
        or "  const i64 index# = first# + rest % count#;\n  rest /= count#;"
      ):gsub("#", d)
    end
    local function end_of_run(name)
      return function(d)
        return d == along and name or "index" .. d
      end
    end
    local source = ENTRIES:gsub("$loops", parts.rank == 1 and ONE_DIMENSION or MORE_DIMENSIONS)
      :gsub("$(%l+)", {
        along = along,
        last = parts.rank,
        planes = planes,
        outer = table.concat(outer, "\n"),
        indices = parts.indices,
        ways = parts.heavy and 1 or 4,
        apart = parts.rank == 1 and 256 or 1,
        close = parts.rank == 1 and "" or "}",
        proof = parts.proof(end_of_run "low", end_of_run "high"),
        reduce = parts.reduces and REDUCE or "",
      })
    return source .. (parts.reduces and FINISH or "")
  end,
}
