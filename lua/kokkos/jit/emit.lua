-- Puts a translation into a whole source file. Nothing that a user wrote appears in it: names, labels
-- and messages stay in Lua, and failures are numbered.
--
-- The parameters are 8 bytes each, in the order in which src/bind/launch.c packs them.
local _ENV = require "kokkos.standard"
local prelude = require "kokkos.jit.prelude"
local sorted_keys = require "kokkos.jit.sorted_keys"
local views = require "kokkos.jit.views"

---@alias kokkos.jit.Form
---| "plain"
---| "aliased" A view that is written may share memory with another.
---| "streaming" The range is too large for a CPU's caches.

---@class kokkos.jit.Target
---@field heading? fun(translation: kokkos.jit.Translation, parameters: { type: string, name: string }[]): string
---@field prelude string
---@field atomics fun(dtype: string, c_type: string): string
---@field entries fun(parts: kokkos.jit.Parts): string

---@class kokkos.jit.Parts What a target needs to write the loops around an iteration.
---@field rank integer
---@field parameters { type: string, name: string }[]
---@field reduces boolean
---@field heavy boolean
---@field independent boolean No iteration touches memory that another does, a local list's included.
---@field output? { name: string, offset: string } A pointer that each iteration only stores through, at that offset.
---@field indices string "index1, index2"
---@field proof fun(low: (fun(d: integer): string), high: (fun(d: integer): string)): string

local C_TYPES = { int = "i64", float = "double", bool = "i64" }
local STORED_TYPES = { int = "i64", float = "double", bool = "u8" }

---@param count integer
---@param format string In which # stands for 1 to count.
---@param separator string
---@return string
local function series(count, format, separator)
  local parts = {}
  for i = 1, count do
    parts[i] = format:gsub("#", i)
  end
  return table.concat(parts, separator)
end

---@param translation kokkos.jit.Translation
---@param aliased boolean
---@return { type: string, name: string }[]
local function list_parameters(translation, aliased)
  local parameters = {}
  local function add(c_type, names)
    for name in names:gmatch "%S+" do
      parameters[#parameters + 1] = { type = c_type, name = name }
    end
  end
  local request = translation.request
  local stored = request.kind ~= "reduce" and STORED_TYPES[translation.results[1]] or "kk_total"
  add("KK_GLOBAL int *", "claim")
  add("KK_GLOBAL i64 *", "failure")
  add("i64", "kernel_id")
  add("KK_GLOBAL " .. stored .. " *__restrict__", "out")
  add("i64", series(request.rank, "first# count#", " "))
  for _, capture in ipairs(translation.captures) do
    local name = "a" .. capture.number
    if capture.expect == "view" then
      add(
        ("KK_GLOBAL %s%s *%s"):format(
          capture.written and "" or "const ",
          views.DTYPES[capture.dtype][1],
          aliased and "" or "__restrict__"
        ),
        name
      )
      add("i64", series(capture.rank, name .. "_extent# " .. name .. "_stride#", " "))
    elseif C_TYPES[capture.expect] then
      add(C_TYPES[capture.expect], name)
    end
  end
  return parameters
end

local IDENTITIES = {
  sum = { int = "0", float = "0", bool = "0" },
  prod = { int = "1", float = "1" },
  min = { int = "KK_MAX", float = "KK_INFINITY" },
  max = { int = "KK_MIN", float = "-KK_INFINITY" },
}

-- A NaN wins every comparison, so that it is not lost. Ties go to the earlier place.
---@param op string
---@param kind string
---@return string In which # stands for the result's number.
local function join_of(op, kind)
  local sign = ({ sum = "+", prod = "*" })[op] or op:find "^min" and "<" or ">"
  if op == "sum" or op == "prod" then
    return (
      kind == "int" and "a->value# = (i64)((u64)a->value# %s (u64)b.value#);" or "a->value# %s= b.value#;"
    ):format(sign)
  elseif not op:find "loc$" then
    return ("a->value# = b.value# %s a->value# || b.value# != b.value# ? b.value# : a->value#;"):format(sign)
  end
  return ([[if (b.value# != b.value# ? a->value# == a->value# || b.place# < a->place#
      : b.value# %s a->value# || (b.value# == a->value# && b.place# < a->place#))
    a->value# = b.value#, a->place# = b.place#;]]):format(sign)
end

-- kk_total holds the results of an iteration, or of several joined. Each has a value, then a place.
---@param translation kokkos.jit.Translation
---@return string
local function define_total(translation)
  local fields, identities, joins, places = {}, {}, {}, {}
  for i, kind in ipairs(translation.results) do
    local op = translation.request.ops[i] or translation.request.ops[1] or "sum"
    local located = op:find "loc$"
    fields[i] = ("%s value%d;%s"):format(C_TYPES[kind], i, located and (" i64 place%d;"):format(i) or "")
    identities[i] = IDENTITIES[op:gsub("loc$", "")][kind] .. (located and ", KK_MAX" or "")
    joins[i] = join_of(op, kind):gsub("#", i)
    places[i] = located and ("item.place%d = place; "):format(i) or ""
  end
  return ("typedef struct { %s } kk_total;\n#define KK_IDENTITY {%s}\n#define KK_LOCATE(item, place) %s\n"):format(
    fields[1] and table.concat(fields, " ") or "i64 unused;",
    identities[1] and table.concat(identities, ", ") or "0",
    table.concat(places)
  ) .. ("KK_FUNCTION void kk_join(kk_total *a, kk_total b) {\n  %s\n}\n"):format(
    table.concat(joins, "\n  ")
  )
end

-- How far through the range an iteration is.
---@param rank integer
---@return string
local function place_in_range(rank)
  local place = "0"
  for d = 1, rank do
    place = ("(%s) * count%d + (index%d - first%d)"):format(place, d, d, d)
  end
  return place
end

-- Memory that the proven form overwrites in order, without reading it or missing an element.
---@param translation kokkos.jit.Translation
---@return { name: string, offset: string }?
local function find_output(translation)
  local rank, kind = translation.request.rank, translation.request.kind
  if kind ~= "for" then
    return kind ~= "reduce" and { name = "out", offset = place_in_range(rank) } or nil
  end
  local branches = table.concat(translation.statements):gsub("if %(KK_UNLIKELY%(!proven ", ""):find "if %("
  for _, capture in ipairs(branches and {} or translation.captures) do
    if capture.written and capture.contiguous and capture.rank == rank and not capture.irregular then
      local name = "a" .. capture.number
      local rows = series(rank - 1, "(index# - 1) * " .. name .. "_stride# + ", "")
      return { name = name, offset = ("%sindex%d - 1"):format(rows, rank) }
    end
  end
  return nil
end

---@param translation kokkos.jit.Translation
---@return string
local function define_iteration(translation)
  local rank, kind = translation.request.rank, translation.request.kind
  local lines = {
    ("KK_FUNCTION void kk_body(KK_PARAMETERS, const int proven, %s, kk_total *item) {"):format(
      series(rank, "i64 index#", ", ")
    ),
  }
  for _, slot in ipairs(sorted_keys(translation.slots)) do
    local declared = slot .. translation.slots[slot] .. (translation.slots[slot] == "" and " = 0" or " = {0}")
    lines[#lines + 1] = ("int t%s; i64 i%s; double f%s;"):format(declared, declared, declared)
  end
  table.move(translation.statements, 1, #translation.statements, #lines + 1, lines)
  local use = kind == "reduce" and "KK_LOCATE(item, place) kk_join(total, item);"
    or kind == "for" and ""
    or "out[place] = item.value1;"
  return table.concat(lines, "\n  ")
    .. ([[

}

KK_FUNCTION void kk_iterate(KK_PARAMETERS, const int proven, %s, kk_total *total) {
  const i64 place = %s;
  kk_total item = KK_IDENTITY;
  kk_body(KK_ARGUMENTS, proven, %s, &item);
  %s
}
]]):format(series(rank, "i64 index#", ", "), place_in_range(rank), series(rank, "index#", ", "), use)
end

---@param translation kokkos.jit.Translation
---@param target kokkos.jit.Target
---@param form kokkos.jit.Form
---@return string
return function(translation, target, form)
  local aliased = form == "aliased"
  local parameters, declarations, names = list_parameters(translation, aliased), {}, {}
  for i, parameter in ipairs(parameters) do
    declarations[i], names[i] = parameter.type .. " " .. parameter.name, parameter.name
  end
  local independent = not aliased
  for _, suffix in pairs(translation.slots) do
    independent = independent and suffix == ""
  end
  local source = {
    (target.heading and target.heading(translation, parameters) or "")
      .. "typedef unsigned u32;\ntypedef unsigned short u16;\ntypedef unsigned char u8;",
    target.prelude,
    prelude,
    define_total(translation),
    ("#define KK_PARAMETERS %s\n#define KK_ARGUMENTS %s\n"):format(
      table.concat(declarations, ", "),
      table.concat(names, ", ")
    ),
  }
  for _, dtype in ipairs(sorted_keys(translation.atomics)) do
    source[#source + 1] = target.atomics(dtype, views.DTYPES[dtype][1])
  end
  source[#source + 1] = define_iteration(translation)
  source[#source + 1] = target.entries {
    rank = translation.request.rank,
    parameters = parameters,
    reduces = translation.request.kind == "reduce",
    heavy = translation.heavy,
    independent = independent,
    output = form == "streaming" and find_output(translation) or nil,
    indices = series(translation.request.rank, "index#", ", "),
    proof = function(low, high)
      local conditions = { "1" }
      for _, key in ipairs(sorted_keys(translation.proofs)) do
        local proof = translation.proofs[key]
        conditions[#conditions + 1] = ("%s + %dL >= 1 && %s + %dL <= %s"):format(
          low(proof.dimension),
          proof.low,
          high(proof.dimension),
          proof.high,
          proof.extent
        )
      end
      return table.concat(conditions, " && ")
    end,
  }
  return table.concat(source, "\n")
end
