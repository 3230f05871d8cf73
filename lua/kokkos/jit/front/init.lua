-- The front end for bytecode. It makes a program of a Lua function by running it on types.
local _ENV = require "kokkos.standard"
local Builder = require "kokkos.jit.front.builder"
local Captures = require "kokkos.jit.front.captures"
local builtins = require "kokkos.jit.front.builtins"
local calls = require "kokkos.jit.front.calls"
local core = require "kokkos.core"
local intrinsics = require "kokkos.intrinsics"
local ir = require "kokkos.jit.ir"
local results = require "kokkos.jit.front.results"
local step = require "kokkos.jit.front.step"
local values = require "kokkos.jit.front.values"
local versions = require "kokkos.jit.front.versions"
local views = require "kokkos.jit.front.views"

local MOST_STEPS_IF_LIGHT = 300

---@class kokkos.jit.Request
---@field kind "for"|"reduce"|"values"|"integers"|"map" The last three store what is returned.
---@field rank integer Of the range.
---@field ops string[] One for all results, or one for each.
---@field checked boolean
---@field operands any[] kk.map's.

local builtin_names = {}
for name in pairs(builtins.by_name) do
  local library, field = name:match "^(%a+)%." or "_G", name:match "[^.]+$"
  local subject = (({ math = math, kk = intrinsics, _G = _ENV })[library] or {})[field]
  -- A script may have put a Lua function of its own in math, which is then an ordinary helper.
  if subject and (library == "kk" or not core.source_of(subject)) then
    builtin_names[subject] = name
  end
end

---@param b kokkos.jit.Builder
---@return kokkos.jit.Value[]
local function parameters_of(b)
  local indices, elements = {}, {}
  for d = 1, b.request.rank do
    indices[d] = values.of { type = "int64", name = "index" .. d, dimension = d }
  end
  for i, operand in ipairs(b.request.operands) do
    local value = b.captures:add("operand", 0, i, "operand " .. i, operand)
    for _, index in ipairs(value.kind == "view" and indices or {}) do
      value = views.select(b, value, index, true)
    end
    elements[i] = value.kind == "view" and views.load(b, value) or value
  end
  return b.request.kind == "map" and elements or indices
end

---@param b kokkos.jit.Builder
---@param given integer
local function check_parameter_count(b, given)
  local prototype = b.frame.prototype
  if prototype.parameters == given or prototype.is_vararg then
    return
  elseif b.request.kind == "map" then
    b:refuse("the function takes %d parameters, and is given %d operands", prototype.parameters, given)
  end
  local hint = given == 2
      and prototype.parameters == 1
      and ": for one dimension from first to last, write {{first, last}}"
    or ""
  b:refuse(
    "the range has %d dimension%s, and the function takes %d parameter%s%s",
    given,
    given == 1 and "" or "s",
    prototype.parameters,
    prototype.parameters == 1 and "" or "s",
    hint
  )
end

---@param b kokkos.jit.Builder
local function translate_versions(b)
  for first in versions.begin_next, b do
    local pc = step(b, first)
    while pc and not b.frame.flow.meets[pc] do
      pc = step(b, pc)
    end
    if pc then
      versions.jump(b, pc)
    end
  end
end

---@param b kokkos.jit.Builder
local function refuse_certain_mismatches(b)
  for _, mismatch in ipairs(b.mismatches) do
    -- An absent optional value may be guarded by a flag that is known only at the launch.
    local may_be_guarded = b.result_count and mismatch.text:find "a nil value %("
    if not mismatch.frame.is_sound[mismatch.pc] and not may_be_guarded then
      error { refusal = mismatch.text }
    end
  end
end

-- Raises a table with a `refusal`, if the function is outside the subset.
---@param subject function
---@param request kokkos.jit.Request
---@return kokkos.jit.Program
return function(subject, request)
  local b = Builder.new(request, Captures.new(builtin_names))
  local entry, prototype = b.block, calls.prototype_of(subject)
  b.where = ("%s:%d"):format(prototype.where, prototype.line)
  b.frame = calls.new_frame(b, { kind = "function", id = "0", capture = { number = 0, value = subject } }, 0)
  local parameters = parameters_of(b)
  check_parameter_count(b, #parameters)
  for i, value in ipairs(parameters) do
    b:assign(i - 1, value)
  end
  versions.jump(b, 1)
  translate_versions(b)
  refuse_certain_mismatches(b)

  -- The earlier translations of a version that was widened are not reached.
  local returning = {}
  local blocks = ir.order(entry, function(block)
    local ending = b.endings[block]
    b.block = block
    if ending and ending.version then
      versions.complete_jump(b, ending)
    elseif ending then
      returning[#returning + 1] = block
    end
  end)
  return {
    request = values.copy(request, { operands = {} }),
    captures = b.captures.list,
    blocks = blocks,
    results = results.settle(b, returning),
    failures = b.failures,
    heavy = b.has_loops or b.steps > MOST_STEPS_IF_LIGHT,
    bounds = {},
  }
end
