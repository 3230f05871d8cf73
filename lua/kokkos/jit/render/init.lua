-- Renders a program as a whole source file. Nothing that a user wrote appears in it: names, labels
-- and messages stay in Lua, and failures are numbered.
--
-- The parameters are 8 bytes each, in the order in which src/bind/launch.c packs them.
local _ENV = require "kokkos.standard"
local body = require "kokkos.jit.render.body"
local define_total = require "kokkos.jit.render.totals"
local ir = require "kokkos.jit.ir"
local prelude = require "kokkos.jit.render.prelude"
local sorted_keys = require "kokkos.jit.sorted_keys"
local types = require "kokkos.jit.render.types"

---@alias kokkos.jit.Form
---| "plain"
---| "aliased" A view that is written may share memory with another.
---| "streaming" The range is too large for a CPU's caches.

---@class kokkos.jit.Target
---@field heading? fun(parts: kokkos.jit.Parts): string
---@field prelude string
---@field atomics fun(dtype: string, c_type: string): string
---@field entries fun(parts: kokkos.jit.Parts): string

---@class kokkos.jit.Parameter
---@field name string
---@field type string In C. A pointer's is that of what it points to.
---@field is_pointer boolean?
---@field is_constant boolean?
---@field is_unshared boolean? No other pointer reaches its memory.

---@class kokkos.jit.Parts What a target needs to write the loops around an iteration.
---@field rank integer
---@field parameters kokkos.jit.Parameter[]
---@field uses_float64 boolean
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

---@param program kokkos.jit.Program
---@param aliased boolean
---@return kokkos.jit.Parameter[]
local function list_parameters(program, aliased)
  local request = program.request
  local stored = request.kind ~= "reduce" and STORED_TYPES[program.results[1]] or "kk_total"
  local parameters = {
    { name = "claim", type = "int", is_pointer = true },
    { name = "failure", type = "i64", is_pointer = true },
    { name = "kernel_id", type = "i64" },
    { name = "out", type = stored, is_pointer = true, is_unshared = true },
  }
  local function add_integers(rank, first, second)
    for d = 1, rank do
      table.insert(parameters, { name = first .. d, type = "i64" })
      table.insert(parameters, { name = second .. d, type = "i64" })
    end
  end
  add_integers(request.rank, "first", "count")
  for _, capture in ipairs(program.captures) do
    local name = "a" .. capture.number
    if capture.expect == "view" then
      table.insert(parameters, {
        name = name,
        type = types.OF_ELEMENTS[capture.dtype],
        is_pointer = true,
        is_constant = not capture.written,
        is_unshared = not aliased,
      })
      add_integers(capture.rank, name .. "_extent", name .. "_stride")
    elseif C_TYPES[capture.expect] or capture.is_message then
      table.insert(parameters, { name = name, type = C_TYPES[capture.expect] or "i64" })
    end
  end
  return parameters
end

---@class kokkos.jit.Needs
---@field float64 boolean?
---@field lists boolean?
---@field atomics table<kokkos.Dtype, true>

---@param program kokkos.jit.Program
---@return kokkos.jit.Needs
local function find_needs(program)
  local needs = { atomics = {} }
  for _, capture in ipairs(program.captures) do
    needs.float64 = needs.float64 or capture.expect == "float"
  end
  for _, kind in ipairs(program.results) do
    needs.float64 = needs.float64 or kind == "float"
  end
  for statement in ir.statements(program) do
    for _, term in ipairs(statement) do
      needs.float64 = needs.float64 or term.type == "float64"
    end
    needs.lists = needs.lists or statement.memory and statement.memory.size ~= nil
    if statement.op == "atomic_add" or statement.op == "atomic_replace" then
      needs.atomics[statement.memory.type] = true
    end
  end
  return needs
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
---@param program kokkos.jit.Program
---@return { name: string, offset: string }?
local function output_of(program)
  local rank, kind = program.request.rank, program.request.kind
  if kind ~= "for" then
    return kind ~= "reduce" and { name = "out", offset = place_in_range(rank) } or nil
  end
  local name = program.output and program.output.name
  local rows = name and series(rank - 1, "(index# - 1) * " .. name .. "_stride# + ", "")
  return name and { name = name, offset = ("%sindex%d - 1"):format(rows, rank) }
end

---@param program kokkos.jit.Program
---@return string
local function define_iteration(program)
  local rank, kind = program.request.rank, program.request.kind
  local indices = series(rank, "i64 index#", ", ")
  local use = kind == "reduce" and "KK_LOCATE(item, place) kk_join(total, item);"
    or kind == "for" and ""
    or "out[place] = item.value1;"
  return ([[
%s void kk_body(KK_PARAMETERS, const int proven, %s, kk_total *item) {
%s
}

KK_FUNCTION void kk_iterate(KK_PARAMETERS, const int proven, %s, kk_total *total) {
  const i64 place = %s;
  kk_total item = KK_IDENTITY;
  kk_body(KK_ARGUMENTS, proven, %s, &item);
  %s
}
]]):format(
    program.large and "KK_NOT_INLINED" or "KK_FUNCTION",
    indices,
    body(program),
    indices,
    place_in_range(rank),
    series(rank, "index#", ", "),
    use
  )
end

-- The condition under which a run of iterations needs none of the hoisted checks.
---@param program kokkos.jit.Program
---@param low fun(dimension: integer): string The run's lowest index.
---@param high fun(dimension: integer): string
---@return string
local function proof(program, low, high)
  local conditions = { "1" }
  for i, bound in ipairs(program.bounds) do
    local d = bound.dimension
    conditions[i + 1] = ("%s + %dL >= 1 && %s + %dL <= %s"):format(
      low(d),
      bound.low,
      high(d),
      bound.high,
      bound.extent.name
    )
  end
  return table.concat(conditions, " && ")
end

---@param program kokkos.jit.Program
---@param target kokkos.jit.Target
---@param form kokkos.jit.Form
---@return string
return function(program, target, form)
  local needs = find_needs(program)
  ---@type kokkos.jit.Parts
  local parts = {
    rank = program.request.rank,
    parameters = list_parameters(program, form == "aliased"),
    uses_float64 = needs.float64 or false,
    reduces = program.request.kind == "reduce",
    heavy = program.heavy,
    independent = form ~= "aliased" and not needs.lists,
    output = form == "streaming" and output_of(program) or nil,
    indices = series(program.request.rank, "index#", ", "),
    proof = function(low, high)
      return proof(program, low, high)
    end,
  }
  local declarations, names = {}, {}
  for i, parameter in ipairs(parts.parameters) do
    local qualifier = parameter.is_unshared and "__restrict__" or ""
    declarations[i], names[i] =
      ("%s%s %s"):format(types.of_parameter(parameter), qualifier, parameter.name), parameter.name
  end
  local source = {
    (target.heading and target.heading(parts) or "")
      .. "typedef unsigned u32;\ntypedef unsigned short u16;\ntypedef unsigned char u8;",
    target.prelude,
    prelude,
    define_total(program),
    "#define KK_PARAMETERS " .. table.concat(declarations, ", "),
    "#define KK_ARGUMENTS " .. table.concat(names, ", "),
  }
  for _, dtype in ipairs(sorted_keys(needs.atomics)) do
    source[#source + 1] = target.atomics(dtype, types.OF_ELEMENTS[dtype])
  end
  source[#source + 1] = define_iteration(program)
  source[#source + 1] = target.entries(parts)
  return table.concat(source, "\n")
end
