-- What CUDA and OpenCL share, in CUDA's words. src/device/launch.c chooses the grid that these loops
-- expect: KK_GROUP threads a block, x along the range's last dimension, y along the one before, and z
-- over the rest. A kernel with nested calls or scratch has a flat grid, with a team for each iteration.
local _ENV = require "kokkos.standard"
local template = require "kokkos.jit.render.template"
local fill = template.fill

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
-- The checked loop is seldom run, and kk_afresh keeps the compiler from holding registers for it.
local WAYS = [[
$loops {
    const i64 low = first$along + at, high = low + ($ways - 1) * $apart, end = first$along + count$along;
    i64 next = low, final = high < end ? high : end - 1;
    if (high < end && $proof) {
      int faulty = -1;
$each      if (faulty < 0 || KK_HAS_FAILED)
        continue;
      next = final = low + faulty * $apart;
    }
    _Pragma("unroll 1")
    for (i64 index$along = next; index$along <= final; index$along += $apart)
      kk_iterate(KK_ARGUMENTS, 0, $afresh, &total);
  }$close
]]

local EACH_WAY = [[
      _Pragma("unroll")
      for (int way = 0; way < $ways; way++) {
        $locate
        $statement
      }
]]

-- An array operation has no checks.
local ONCE = [[
$loops {
    const i64 index$along = first$along + at;
    kk_iterate(KK_ARGUMENTS, 1, $afresh, &total);
  }$close
]]

local FLAT = [[
  _Pragma("unroll 1")
  for (i64 item = $own; item < $size; item += gridDim.x * (i64)$teams) {
    $split
    kk_iterate(KK_ARGUMENTS, 0, $indices, &total);
  }
]]

-- The threads of a team take one iteration in every so many.
local NESTED = [[
KK_FUNCTION int kk_nested$id(KK_PARAMETERS$id, kk_total$id *result) {
  const i64 size = $size;
  kk_total$id total = KK_IDENTITY$id;
  i64 next = $member, end = size;
  int failed = 0;
  if (size >= 2 * $team && size < KK_LONGEST_RUN && $proof) {
    int at = $member, faulty = -1;
$sweeps    next = at;
    if (KK_UNLIKELY(faulty >= 0))
      failed = KK_HAS_FAILED, next = faulty, end = faulty + 1;
  }
  _Pragma("unroll 1")
  for (i64 place = next; place < end && !failed; place += $team) {
    $split
    failed = kk_iterate$id(KK_ARGUMENTS$id, 0, $indices, &total);
  }
  *result = $joined;
  return $failed;
}
]]

local SWEEP = [[
    _Pragma("unroll 1")
    for (; at + ($ways - 1) * $team < (int)size; at += $ways * $team) {
$each    }
]]

-- Up to this cost, a nested body is mostly its loads, and is written out eight times.
local SMALL = 48

local ONE_DIMENSION = [[
  _Pragma("unroll 1")
  for (i64 at = blockIdx.x * ((i64)KK_GROUP * $ways) + threadIdx.x; at < count1; at += gridDim.x * ((i64)KK_GROUP * $ways))]]

local MORE_DIMENSIONS = [[
  _Pragma("unroll 1")
  for (i64 plane = blockIdx.z; plane < $planes; plane += gridDim.z) {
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
  local words = { dtype = dtype, type = c_type, word = word, native = is_float and c_type or word }
  return fill(ATOMICS, { add = is_native and NATIVE_ADD or NARROW_ADD }, words)
end

---@param first integer
---@param last integer
---@return kokkos.jit.Run
function loops.run_of(first, last)
  local along = math.max(1, last - 1)
  return first == 1 and { first = along, last = along } or { first = first, last = last }
end

-- Does the iterations that `locate` finds, and sets `faulty` to the `name` of one that fails.
---@param level kokkos.jit.Level
---@param locate string
---@param name string
---@return string
local function each_way(level, locate, name)
  local load = "kk_load_early$id(KK_ARGUMENTS$id, $indices);"
  local iterate = ("faulty = kk_iterate$id(KK_ARGUMENTS$id, 1, $indices, &total) ? %s : faulty;"):format(name)
  return (level.loads_early and fill(EACH_WAY, { locate = locate, statement = load }) or "")
    .. fill(EACH_WAY, { locate = locate, statement = iterate })
end

-- `team` has the words for a call that several threads share.
---@param level kokkos.jit.Level
---@param team { team: string, member: string, joined: string, failed: string }?
---@return string
function loops.nested(level, team)
  local sweeps, body = {}, level.body
  local locate = "const int place = at + way * $team; " .. template.split(level.first, level.last, "place", "int")
  for i, ways in ipairs(body.heavy and {} or body.cost <= SMALL and { 8, 2 } or { 2 }) do
    sweeps[i] = fill(SWEEP, { each = each_way(level, locate, "place") }, { ways = ways })
  end
  return fill(NESTED, {
    sweeps = table.concat(sweeps),
    split = template.split(level.first, level.last, "place", "u64"),
    proof = sweeps[1] and level.proof("first#", "first# + count# - 1") or "0",
  }, team or { team = "1", member = "0", joined = "total", failed = "failed" }, level.words)
end

-- The loops of a flat grid, whose blocks have so many teams. `own` numbers a thread's team in the grid.
---@param level kokkos.jit.Level
---@param teams integer|string
---@param own string
---@return string
function loops.flat(level, teams, own)
  return fill(FLAT, { teams = teams, own = own, split = template.split(1, level.last, "item", "u64") }, level.words)
end

-- Those of any other. Both add to the thread's `total`.
---@param level kokkos.jit.Level
---@return string
function loops.shaped(level)
  local rank = level.last
  local text = level.body.is_built_in and level.body.heavy and ONCE or WAYS
  local each = each_way(level, "const i64 index$along = low + way * $apart;", "way")
  return fill(text, { loops = rank == 1 and ONE_DIMENSION or MORE_DIMENSIONS, each = each }, {
    along = loops.run_of(1, rank).first,
    planes = "1" .. template.series(1, rank - 2, " * count#", ""),
    outer = template.split(1, rank - 2, "plane", "i64"),
    ways = level.body.heavy and 1 or 4,
    apart = rank == 1 and "KK_GROUP" or 1,
    afresh = template.series(1, rank, "kk_afresh(index#)", ", "),
    close = rank == 1 and "" or "}",
    proof = level.proof("low", "high"),
  }, level.words)
end

return loops
