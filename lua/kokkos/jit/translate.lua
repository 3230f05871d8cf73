-- Translates a function into the C statements of one iteration, by running it on types.
local _ENV = require "kokkos.standard"
local Builder = require "kokkos.jit.builder"
local Captures = require "kokkos.jit.captures"
local builtins = require "kokkos.jit.builtins"
local calls = require "kokkos.jit.calls"
local core = require "kokkos.core"
local instructions = require "kokkos.jit.instructions"
local intrinsics = require "kokkos.intrinsics"
local results = require "kokkos.jit.results"
local values = require "kokkos.jit.values"
local views = require "kokkos.jit.views"

local MOST_STEPS = 50000

---@class kokkos.jit.Request
---@field kind "for"|"reduce"|"values"|"integers"|"map" The last three store what is returned.
---@field rank integer Of the range.
---@field ops string[] One for all results, or one for each.
---@field checked boolean
---@field operands any[] kk.map's.

---@class kokkos.jit.Translation
---@field request kokkos.jit.Request
---@field captures kokkos.jit.Capture[]
---@field statements string[]
---@field slots table<string, string>
---@field proofs table<string, table>
---@field atomics table<kokkos.Dtype, true>
---@field failures table[]
---@field results string[] Their kinds.
---@field heavy boolean An iteration may take long, so iterations are not batched.

local builtin_names = {}
for name in pairs(builtins) do
  local library, field = name:match "^(%a+)%." or "_G", name:match "[^.]+$"
  local subject = (({ math = math, kk = intrinsics, _G = _ENV })[library] or {})[field]
  -- A script may have put a Lua function of its own in math, which is then an ordinary helper.
  if subject and (library == "kk" or not core.source_of(subject)) then
    builtin_names[subject] = name
  end
end

---@param b kokkos.jit.Builder
---@param operand kokkos.jit.Operand
---@return kokkos.jit.Value, integer?
local function read(b, operand)
  local register, value = operand.register and b.frame.base + operand.register, nil
  if operand.upvalue then
    register, value = calls.upvalue(b, b.frame, operand.upvalue)
  end
  return value or register and (b.state[register] or values.NIL) or values.constant(operand.constant),
    register
end

-- A register whose tag the instruction needs to know. Mixed values pass through moves and helpers.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return integer?
local function mixed_input(b, instruction)
  local op, first = instruction.op, b.frame.base + instruction.a
  if op == "move" or op == "clear" or op == "set_upvalue" or op == "return" and b.frame.caller then
    return nil
  end
  for _, operand in ipairs(instruction) do
    local value, register = read(b, operand)
    if value.kind == "mixed" then
      return register
    end
  end
  local run = instruction.count and calls.run_of(b, instruction) or {}
  for i, value in ipairs(op == "call" and run[1].kind == "function" and {} or run) do
    local compared = op == "call" and (run[1].id == "math.min" or run[1].id == "math.max")
    if value.kind == "mixed" and not (compared and not value.kinds.bool and not value.kinds["nil"]) then
      return first + i - 1
    end
  end
end

---@class kokkos.jit.Progress
---@field steps integer
---@field sound table<string, true> By frame and instruction.
---@field mismatches { site: string, text: string }[]

-- Runs `each` once for every kind that the register may have.
---@param b kokkos.jit.Builder
---@param register integer
---@param each fun(is_rare: boolean)
local function for_each_kind(b, register, each)
  local mixed = b.state[register]
  for _, kind in ipairs(values.KINDS) do
    if mixed.kinds[kind] then
      b:when(("t%s == %d"):format(mixed.slot, values.TAGS[kind]), function()
        b.state[register] = values.in_slot(kind, mixed.slot)
        each(kind == mixed.rare)
      end)
    end
  end
  b:emit "__builtin_unreachable();"
end

-- Each kind goes on in a version of its own.
---@param b kokkos.jit.Builder
---@param register integer
---@param translate fun(): integer?
local function split(b, register, _, translate)
  for_each_kind(b, register, function(is_rare)
    b.state.rare = b.state.rare or is_rare or nil
    local following = translate()
    if following then
      b:jump(following)
    end
  end)
end

-- These only compute one value, so their paths meet again at once, and breed no versions.
local REJOINING = { binary = true, unary = true, get = true }

---@param b kokkos.jit.Builder
---@param register integer
---@param instruction kokkos.jit.Instruction
---@param translate fun(): integer?
---@return integer?
local function split_and_rejoin(b, register, instruction, translate)
  local target, label = b.frame.base + instruction.a, b:new_name "L"
  local kinds, usually_float, result = {}, false, nil
  for_each_kind(b, register, function(is_rare)
    if not translate() then
      return
    end
    result = b.state[target]
    local own = values.kinds_of(result)
    if own then
      b:store(tostring(target), result, true)
      kinds, usually_float =
        values.copy(kinds, own), usually_float or own.float and not (is_rare or result.rare)
    end
    b:emit("goto %s;", label)
  end)
  if not result then
    return nil
  end
  b:emit("%s:;", label)
  result = next(kinds) and values.one_of(kinds, tostring(target)) or result
  b.state[target] =
    values.copy(result, { rare = result.kinds and kinds.float and not usually_float and "float" or nil })
  return instruction.next
end

-- Gives the instruction that follows, if control goes straight on.
---@param b kokkos.jit.Builder
---@param progress kokkos.jit.Progress
---@param pc integer
---@return integer?
local function step(b, progress, pc)
  local instruction = b.frame.prototype.code[pc]
  b.where, progress.steps = instruction.where, progress.steps + 1
  if progress.steps > MOST_STEPS then
    b:refuse("the kernel is over %d instructions long, with its helpers inlined: split it", MOST_STEPS)
  end

  local register = mixed_input(b, instruction)
  if register then
    local instead = REJOINING[instruction.op] and split_and_rejoin or split
    return instead(b, register, instruction, function()
      return step(b, progress, pc)
    end)
  end

  local operands, site = {}, b.frame.id .. " " .. pc
  for i, operand in ipairs(instruction) do
    operands[i] = read(b, operand)
  end
  local sound, outcome =
    pcall(instructions[instruction.op], b, instruction, b.frame.base + instruction.a, table.unpack(operands))
  if sound then
    progress.sound[site] = true
    return outcome
  elseif type(outcome) ~= "table" or not outcome.mismatch then
    error(outcome, 0)
  end
  table.insert(progress.mismatches, { site = site, text = outcome.where .. ": " .. outcome.mismatch })
  b:emit("%s", b:failure(outcome.mismatch))
end

---@param b kokkos.jit.Builder
---@param progress kokkos.jit.Progress
local function translate_versions(b, progress)
  while #b.waiting > 0 do
    local version = table.remove(b.waiting)
    b.frame, b.state = version.frame, values.copy(version.state)
    b:emit("%s:;", version.label)
    local pc = step(b, progress, version.pc)
    while pc and not b.frame.flow.meets[pc] do
      pc = step(b, progress, pc)
    end
    if pc then
      b:jump(pc)
    end
  end
end

---@param b kokkos.jit.Builder
---@return kokkos.jit.Value[]
local function parameters_of(b)
  local indices, elements = {}, {}
  for d = 1, b.request.rank do
    indices[d] = { kind = "int", code = "index" .. d, dimension = d, offset = 0 }
  end
  for i, operand in ipairs(b.request.operands) do
    local value = b.captures:add("operand", 0, i, "operand " .. i, operand)
    for _, index in ipairs(value.kind == "view" and indices or {}) do
      value = views.select(b, value, index, true)
    end
    elements[i] = value.kind == "view" and views.load(value) or value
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

-- Raises a table with a `refusal`, if the function is outside the subset.
---@param subject function
---@param request kokkos.jit.Request
---@return kokkos.jit.Translation
return function(subject, request)
  local b = Builder.new(request, Captures.new(builtin_names))
  local progress = { steps = 0, sound = {}, mismatches = {} }
  b.frame = calls.new_frame(b, { kind = "function", id = "0", capture = { number = 0, value = subject } }, 0)
  b.where = ("%s:%d"):format(b.frame.prototype.where, b.frame.prototype.line)
  local parameters = parameters_of(b)
  check_parameter_count(b, #parameters)
  for i, value in ipairs(parameters) do
    b:assign(i - 1, value)
  end
  b:jump(1)
  translate_versions(b, progress)
  for _, mismatch in ipairs(progress.mismatches) do
    -- An absent optional value may be guarded by a flag that is known only at the launch.
    local may_be_guarded = b.completes and mismatch.text:find "a nil value %("
    if not progress.sound[mismatch.site] and not may_be_guarded then
      error { refusal = mismatch.text }
    end
  end
  local kinds = results.settle(b)
  return {
    request = values.copy(request, { operands = {} }),
    captures = b.captures.list,
    statements = b.lines,
    slots = b.slots,
    proofs = b.proofs,
    atomics = b.atomics,
    failures = b.failures,
    results = kinds,
    heavy = b.has_loops or progress.steps > 300,
  }
end
