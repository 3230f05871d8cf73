-- What CUDA and OpenCL share, in CUDA's words. src/core/compiled.c chooses the grid that these loops
-- expect: KK_GROUP threads a block, x along the range's last dimension, y along the one before, and z
-- over the rest.
local _ENV = require "kokkos.standard"
local loops = {}

-- Elements narrower than a word are replaced within the word that holds them.
local ATOMICS = [[
KK_FUNCTION int kk_replace_$dtype(KK_GLOBAL $type *place, $type *seen, $type value) {
  union { $type element; $word bits; } expected, wanted;
  expected.bits = wanted.bits = 0;
  expected.element = *seen, wanted.element = value;
  const int within = (int)((size_t)place % sizeof($word)), shift = 8 * within;
  KK_GLOBAL $word *word = (KK_GLOBAL $word *)((KK_GLOBAL u8 *)place - within);
  const $word mask = ($word)-1 >> 8 * (sizeof($word) - sizeof($type)) << shift;
  const $word others = sizeof($word) == sizeof($type) ? 0 : *(volatile KK_GLOBAL $word *)word & ~mask;
  const $word before = others | expected.bits << shift;
  const $word found = KK_EXCHANGE_$word(word, before, others | wanted.bits << shift);
  expected.bits = found >> shift;
  *seen = expected.element;
  return found == before;
}
KK_FUNCTION $type kk_add_$dtype(KK_GLOBAL $type *place, $type value) {
  $add
}
]]

local NATIVE_ADD = "return ($type)KK_ADD_$word((KK_GLOBAL $native *)place, ($native)value);"
local NARROW_ADD =
  "$type seen = *(volatile KK_GLOBAL $type *)place;\n  while (!kk_replace_$dtype(place, &seen, seen + value)) {}\n  return seen;"

-- A light iteration is done several times by each thread, so that their loads are in flight together.
local ENTRIES = [[
$kernel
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

local ONE_DIMENSION = [[
  _Pragma("unroll 1")
  for (i64 at = blockIdx.x * ((i64)KK_GROUP * $ways) + threadIdx.x; at < count1; at += gridDim.x * ((i64)KK_GROUP * $ways))]]

local MORE_DIMENSIONS = [[
  _Pragma("unroll 1")
  for (i64 plane = blockIdx.z; plane < $planes; plane += gridDim.z) {
  i64 rest = plane;
$outer
  _Pragma("unroll 1")
  for (i64 index$last = first$last + (i64)blockIdx.x * blockDim.x + threadIdx.x; index$last < first$last + count$last; index$last += (i64)gridDim.x * blockDim.x)
  _Pragma("unroll 1")
  for (i64 at = (blockIdx.y * blockDim.y + threadIdx.y) * (i64)$ways; at < count$along; at += gridDim.y * blockDim.y * (i64)$ways)]]

---@param dtype string
---@param c_type string
---@param adds_floats boolean Whether the device has an instruction for that.
---@return string
function loops.atomics(dtype, c_type, adds_floats)
  local word, is_float = dtype:find "64$" and "u64" or "u32", dtype:find "^float"
  local is_native = dtype:find "[36][24]$" and (adds_floats or not is_float)
  local source = ATOMICS:gsub("$add", is_native and NATIVE_ADD or NARROW_ADD)
  return (
    source:gsub("$(%l+)", { dtype = dtype, type = c_type, word = word, native = is_float and c_type or word })
  )
end

---@param parts kokkos.jit.Parts
---@param kernel string How kk_kernel begins, up to where KK_ARGUMENTS and the grid are defined.
---@param reduce string What a thread does with its `total`, in a reduction.
---@return string
function loops.entries(parts, kernel, reduce)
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
  local source = ENTRIES:gsub("$loops", parts.rank == 1 and ONE_DIMENSION or MORE_DIMENSIONS):gsub("$(%l+)", {
    along = along,
    last = parts.rank,
    planes = planes,
    outer = table.concat(outer, "\n"),
    indices = parts.indices,
    ways = parts.heavy and 1 or 4,
    apart = parts.rank == 1 and "KK_GROUP" or 1,
    kernel = kernel,
    close = parts.rank == 1 and "" or "}",
    proof = parts.proof(end_of_run "low", end_of_run "high"),
    reduce = parts.reduces and reduce or "",
  })
  return source
end

return loops
