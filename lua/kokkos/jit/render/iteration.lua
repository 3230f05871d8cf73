-- The functions for one iteration of a body, and what a target needs to write the loops around them.
local _ENV = require "kokkos.standard"
local define_body = require "kokkos.jit.render.functions"
local define_early_loads = require "kokkos.jit.render.early_loads"
local define_total = require "kokkos.jit.render.totals"
local ir = require "kokkos.jit.ir"
local parameters = require "kokkos.jit.render.parameters"
local proof = require "kokkos.jit.render.proof"
local template = require "kokkos.jit.render.template"
local types = require "kokkos.jit.render.types"
local fill, series = template.fill, template.series

---@class kokkos.jit.Level The program's own range, or a nested one.
---@field body kokkos.jit.Body
---@field call kokkos.jit.Statement? A nested one's.
---@field first integer Its first dimension.
---@field last integer
---@field parameters kokkos.jit.Parameter[]
---@field reduces boolean
---@field loads_early boolean? It has a kk_load_early.
---@field is_independent boolean No iteration touches memory that another does, a local list's included.
---@field words table<string, any> For templates: id, first, last, indices, size, place, and a scan's running total.
---@field proof fun(low: string, high: string): string As in proof.lua.

local ITERATE = [[
KK_FUNCTION int kk_iterate$id(KK_PARAMETERS$id, const int proven, $declared, kk_total$id *total) {
  const i64 place = $place;
  kk_total$id item = KK_IDENTITY$id;
  const int failed = kk_body$id(KK_ARGUMENTS$id, proven, $indices, &item);
  $use
  return failed;
}
]]

-- What becomes of an iteration's results.
---@param kernel kokkos.jit.Kernel
---@param body kokkos.jit.Body
---@return string
local function use_of(kernel, body)
  local kind = body.request.kind
  local use = (kind == "reduce" or body.depth > 0) and "KK_LOCATE$id(item, place) kk_join$id(total, item);"
    or kind == "for" and ""
    or "out[place] = item.value1;" .. series(2, #body.results, " out#[place] = item.value#;", "")
  return body.depth == 0 and kernel.has_teams and ("if (KK_MEMBER == 0) { %s }"):format(use) or use
end

---@param kernel kokkos.jit.Kernel
---@param body kokkos.jit.Body
---@return boolean
local function is_independent(kernel, body)
  for statement in ir.statements(body) do
    if statement.op == "tally" or statement.op == "clear" or statement.op == "store" and statement.memory.size then
      return false
    end
  end
  return kernel.build.form ~= "aliased"
end

---@param kernel kokkos.jit.Kernel
---@param call kokkos.jit.Statement?
---@return string, kokkos.jit.Level
return function(kernel, call)
  local body = call and call.body or kernel.program
  local first, last, place = body.request.outer_rank + 1, body.request.outer_rank + body.request.rank, "0"
  local run = kernel.target.run_of(first, last)
  for d = first, last do
    place = ("(%s) * count%d + (index%d - first%d)"):format(place, d, d, d)
  end
  local common = parameters.of_program(kernel)
  ---@type kokkos.jit.Level
  local level = {
    body = body,
    call = call,
    first = first,
    last = last,
    parameters = call and parameters.of_call(kernel, call) or common,
    reduces = body.request.kind == "reduce",
    is_independent = is_independent(kernel, body),
    words = {
      id = kernel.ids[body],
      first = first,
      last = last,
      indices = series(first, last, "index#", ", "),
      declared = series(first, last, "i64 index#", ", "),
      size = series(first, last, "count#", " * "),
      place = place,
      running = call and call.is_exclusive and "before.value1" or "after.value1",
    },
    -- A second copy of nested loops would only double the time to compile them.
    proof = function(low, high)
      return body.nests and "0" or proof.of_bounds(body.bounds, run, low, high)
    end,
  }
  local declarations, names = parameters.spell(level.parameters, call and #common + 1)
  local source = define_total(body)
    .. ("#define KK_PARAMETERS$id %s%s\n"):format(call and "KK_PARAMETERS, " or "", declarations)
    .. ("#define KK_ARGUMENTS$id %s%s\n"):format(call and "KK_ARGUMENTS, " or "", names)
  local function define(own, name, last_type, last_name)
    return define_body(kernel, own, run, {
      name = name .. "$id",
      parameters = level.parameters,
      more = ("const int proven, $declared, %s%s"):format(last_type, last_name),
      passed = "proven, $indices, " .. last_name,
    })
  end
  local functions = define(body, "kk_body", "kk_total$id *", "item") .. fill(ITERATE, { use = use_of(kernel, body) })
  if call and call.writer then
    functions = functions .. define(call.writer, "kk_write", types.OF_VALUES[body.results[1]] .. " ", "running")
  end
  local early_loads = kernel.target.loads_early and define_early_loads(kernel, body, run)
  if early_loads then
    functions, level.loads_early = functions .. early_loads, true
  end
  -- The program's own definitions must come before those of its nested calls.
  level.words.definitions = fill(source, level.words)
  return fill(functions, level.words), level
end
