-- Calls and returns. A helper is inlined: its registers follow its caller's, as on Lua's own stack.
local _ENV = require "kokkos.standard"
local analyse_flow = require "kokkos.jit.front.flow"
local builtins = require "kokkos.jit.front.builtins"
local decode = require "kokkos.jit.front.decode"
local states = require "kokkos.jit.front.states"
local undump = require "kokkos.jit.front.undump"
local values = require "kokkos.jit.front.values"
local versions = require "kokkos.jit.front.versions"

---@class kokkos.jit.Frame One inlined call.
---@field prototype kokkos.jit.Prototype
---@field flow kokkos.jit.Flow
---@field callee kokkos.jit.Value
---@field base integer Its register 0.
---@field caller kokkos.jit.Frame?
---@field call kokkos.jit.Instruction?
---@field position string That of its call, as a version has one.
---@field versions table<integer, kokkos.jit.Version[]> By instruction.
---@field is_sound table<integer, boolean> Whether any translation of an instruction so far was without a mismatch.
---@field calls table<string, kokkos.jit.Frame>
---@field id string

local calls = {}

local DEEPEST, LONGEST = 32, 50000
-- A helper may be inside itself this often, as one that integrates is in a triple integral.
local MOST_REPEATS = 3

-- By function, so that two ways to reach one function still show a recursion.
local prototypes = setmetatable({}, { __mode = "k" })
local flows = setmetatable({}, { __mode = "k" })

---@param subject function
---@return kokkos.jit.Prototype
function calls.prototype_of(subject)
  prototypes[subject] = prototypes[subject] or undump(subject)
  return prototypes[subject]
end

---@param b kokkos.jit.Builder
---@param callee kokkos.jit.Value
---@param base integer
---@param call kokkos.jit.Instruction?
---@return kokkos.jit.Frame
function calls.new_frame(b, callee, base, call)
  local prototype = callee.prototype or calls.prototype_of(callee.capture.value)
  local depth, repeats, frame = 0, 0, b.frame
  while frame do
    repeats = repeats + (frame.prototype == prototype and 1 or 0)
    if repeats == MOST_REPEATS then
      b:refuse "a kernel's helpers cannot recurse: write it as a loop"
    end
    depth, frame = depth + 1, frame.caller
  end
  if depth > DEEPEST then
    b:refuse("helpers are nested more than %d deep", DEEPEST)
  end
  b.length = b.length + #prototype.words
  if b.length > LONGEST then
    b:refuse("the kernel is over %d instructions long, with its helpers inlined: split it", LONGEST)
  end
  if not flows[prototype] then
    decode(prototype)
    flows[prototype] = analyse_flow(prototype)
  end
  return {
    prototype = prototype,
    flow = flows[prototype],
    callee = callee,
    base = base,
    caller = b.frame,
    call = call,
    position = call and ("%s%09d"):format(b.frame.position, call.next - 1) or "",
    versions = {},
    is_sound = {},
    calls = {},
    id = b:new_name "_",
  }
end

-- The register that an upvalue stands for, if it is a local of the kernel's; else its value.
---@param b kokkos.jit.Builder
---@param frame kokkos.jit.Frame
---@param index integer
---@return integer?, kokkos.jit.Value?
function calls.upvalue(b, frame, index)
  local callee, upvalue = frame.callee, frame.prototype.upvalues[index]
  if callee.capture then
    return nil, b.captures:upvalue(callee.capture, index)
  elseif upvalue.in_stack then
    return callee.maker.base + upvalue.index
  end
  return calls.upvalue(b, callee.maker, upvalue.index + 1)
end

-- An inner function refers to its maker's registers, which are reused once their scope ends.
---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@param first integer The first register whose scope ends.
function calls.check_stays_in_scope(b, value, first)
  for _, upvalue in ipairs(value.maker and value.prototype.upvalues or {}) do
    if upvalue.in_stack and value.maker.base + upvalue.index >= first then
      b:refuse "a function made in a kernel cannot outlive the locals that it uses: pass them as arguments"
    end
  end
end

-- The registers of a call's or a return's run.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return kokkos.jit.Value[]
function calls.run_of(b, instruction)
  local first, run = b.frame.base + instruction.a, {}
  for register = first, instruction.count < 0 and b.state.top or first + instruction.count - 1 do
    run[#run + 1] = b:get(register)
  end
  return run
end

---@param b kokkos.jit.Builder
---@param first integer
---@param results kokkos.jit.Value[]
---@param wanted integer -1 for all.
local function deliver(b, first, results, wanted)
  local count = wanted < 0 and #results or wanted
  for i = 1, count do
    b:assign(first + i - 1, results[i] or values.NIL)
  end
  for register in pairs(b.state.registers) do
    if register >= first + count then
      b.state.registers[register] = nil
    end
  end
  b.state.top = wanted < 0 and first + count - 1 or nil
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return integer?
function calls.call(b, instruction)
  local arguments, first = calls.run_of(b, instruction), b.frame.base + instruction.a
  local callee = table.remove(arguments, 1)
  if callee.kind == "builtin" then
    local results = builtins.by_name[callee.id](b, arguments)
    if results then
      deliver(b, first, results, instruction.wanted)
    end
    return results and instruction.next or nil
  elseif callee.kind == "other" then
    b:refuse(
      "a kernel cannot call %s: it can call math's functions, assert, error, kk.atomic_*, kk.uniform and helpers written in Lua",
      callee.capture.name
    )
  elseif callee.kind ~= "function" then
    b:mismatch(
      "attempt to call a %s value%s",
      values.lua_type(callee),
      callee.name and " (" .. callee.name .. ")" or ""
    )
  end
  local site = instruction.next .. " " .. callee.id
  local frame = b.frame.calls[site] or calls.new_frame(b, callee, first + 1, instruction)
  b.frame.calls[site] = frame
  b.state = states.live(b.state, b.frame, instruction.next - 1)
  deliver(b, frame.base, arguments, frame.prototype.parameters)
  versions.jump(b, 1, frame)
end

---@param b kokkos.jit.Builder
---@param results kokkos.jit.Value[]
function calls.return_to_caller(b, results)
  local frame = b.frame
  local call = frame.call --[[@as kokkos.jit.Instruction]]
  for _, value in ipairs(results) do
    calls.check_stays_in_scope(b, value, frame.base)
  end
  deliver(b, frame.base - 1, results, call.wanted)
  versions.jump(b, call.next, frame.caller)
end

return calls
