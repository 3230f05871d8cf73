-- The front end for bytecode. It makes a program of a Lua function by running it on types.
--
-- Some things show only once the translation is under way: that a loop is better unrolled, or that a global
-- is private. They go into a plan, and the function is translated again.
local _ENV = require "kokkos.standard"
local Builder = require "kokkos.jit.front.builder"
local Captures = require "kokkos.jit.front.captures"
local builtins = require "kokkos.jit.front.builtins"
local callbacks = require "kokkos.jit.front.callbacks"
local calls = require "kokkos.jit.front.calls"
local core = require "kokkos.core"
local ir = require "kokkos.jit.ir"
local packed = require "kokkos.jit.front.packed"
local random = require "kokkos.jit.front.random"
local records = require "kokkos.jit.front.records"
local states = require "kokkos.jit.front.states"
local translate_region = require "kokkos.jit.front.regions"
local unrolling = require "kokkos.jit.front.unrolling"
local values = require "kokkos.jit.front.values"
local views = require "kokkos.jit.front.views"

-- Attempts that only improve on one that worked; and all attempts.
local MOST_IMPROVEMENTS, MOST_ATTEMPTS = 4, 100
-- An improvement must leave room for the rest of a launch's parameters.
local MOST_ARGUMENTS = 100

---@class kokkos.jit.Request: kokkos.jit.Loops
---@field checked boolean
---@field precision "float64"|"float32"?
---@field operands any[] kk.map's.

local builtin_names = {}
do
  local in_lua = values.copy(require "kokkos.intrinsics", require "kokkos.parallel")
  for name in pairs(builtins.by_name) do
    local library, field = name:match "^(%a+)%." or "_G", name:match "[^.]+$"
    local subject =
      rawget(({ math = math, string = string, table = table, kk = core.api, _G = _ENV })[library] or {}, field)
    subject = library == "kk" and in_lua[field] or subject
    -- A script may have put a Lua function of its own there, which is then an ordinary helper.
    if type(subject) == "function" and (subject == in_lua[field] or not core.source_of(subject)) then
      builtin_names[subject] = name
    end
  end
end

---@param b kokkos.jit.Builder
---@return kokkos.jit.Value[]
local function parameters_of(b)
  local indices, elements = {}, {}
  for d = 1, b.request.rank do
    indices[d] = { kind = "int", term = ir.index(d), sources = { { dimension = d } } }
  end
  for i, operand in ipairs(b.request.operands) do
    local value = b.captures:add("operand", 0, i, "operand " .. i, operand)
    for _, index in ipairs(value.kind == "view" and indices or {}) do
      value = views.select(b, value, index, true)
    end
    elements[i] = value.kind == "view" and views.load(b, value) or value
  end
  random.begin(b, indices)
  return b.request.callback and callbacks.load_arguments(b) or b.request.kind == "map" and elements or indices
end

---@param b kokkos.jit.Builder
local function refuse_certain_mismatches(b)
  for _, mismatch in ipairs(b.mismatches) do
    -- An absent optional value may be guarded by a flag that is known only at the launch.
    local may_be_guarded = b.region.result_count
      and (mismatch.text:find "a nil value %(" or mismatch.text:find "reads it here before")
    if not mismatch.is_sound[mismatch.pc] and not may_be_guarded then
      error { refusal = mismatch.text }
    end
  end
end

---@param program kokkos.jit.Program
---@return boolean
local function truncates(program)
  for _, body in ipairs(ir.bodies(program)) do
    for statement in ir.statements(body) do
      local is_conversion = statement.op == "convert"
        and statement[1].type:find "^float"
        and statement.to.type:find "int"
      if is_conversion or statement.operation == "integer_or_zero" then
        return true
      end
    end
  end
  return false
end

---@param subject function
---@param request kokkos.jit.Request
---@param plan kokkos.jit.Plan
---@param earlier kokkos.jit.Program? An attempt that worked.
---@return kokkos.jit.Program, kokkos.jit.Builder
local function attempt(subject, request, plan, earlier)
  local b = Builder.new(request, plan)
  local callee = { kind = "function", id = "0", capture = { number = 0, value = subject } }
  local prototype = calls.prototype_of(callee)
  b.captures = Captures.new(builtin_names, plan.constants, b.types.float)
  b.builtins, b.translate_region = builtins, translate_region
  local where = ("%s:%d"):format(prototype.where, prototype.line)
  b.where = where
  b.region = {
    request = values.copy(request, { operands = {}, outer_rank = 0 }),
    depth = 0,
    first = 0,
    waiting = {},
    earlier_results = earlier and earlier.results,
  }
  b:assign(states.GLOBALS, records.new(b, { fields = {} }))
  local program = translate_region(b, callee, parameters_of(b)) --[[@as kokkos.jit.Program]]
  refuse_certain_mismatches(b)
  packed.describe(b.captures.list)
  program.captures, program.arguments = b.captures.list, b.captures:arguments()
  program.failures, program.messages = b.failures, b.messages
  program.lengths, program.scratch = b.lengths, table.move(b.scratch, 1, #b.scratch, 1, {})
  local last = b.scratch[#b.scratch]
  program.scratch_bytes, program.truncates = last and last.offset + last.bytes or 0, truncates(program)
  if request.callback then
    callbacks.complete(program, where)
  end
  return program, b
end

-- Raises a table with a `refusal`, if the function is outside the subset.
---@param subject function
---@param request kokkos.jit.Request
---@return kokkos.jit.Program
return function(subject, request)
  local plan = {
    unrolled = {},
    stored = {},
    guesses = {},
    constants = {},
    assigned = {},
    uses = {},
    environments = {},
    environment_count = 0,
    changes = 0,
  }
  local best, refusal, successes, rolled = nil, nil, 0, nil
  for _ = 1, MOST_ATTEMPTS do
    local changes = plan.changes
    local worked, outcome, b = pcall(attempt, subject, request, plan, best)
    if not worked and (type(outcome) ~= "table" or not rawget(outcome, "refusal")) then
      error(outcome, 0)
    elseif not worked then
      refusal = outcome
    elseif not best or #outcome.arguments <= math.max(#best.arguments, MOST_ARGUMENTS) then
      best = outcome
    end
    successes = successes + (worked and 1 or 0)
    if plan.changes == changes and best == outcome and not rolled and unrolling.wish(b, outcome) then
      rolled = best
    end
    if plan.changes == changes or successes > MOST_IMPROVEMENTS then
      break
    end
  end
  if not best then
    error(refusal)
  end
  return rolled and not unrolling.has_gained(best, rolled) and rolled or best
end
