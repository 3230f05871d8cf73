-- Calls and returns. A helper is inlined: its registers follow its caller's, as on Lua's own stack.
local _ENV = require "kokkos.standard"
local analyse_flow = require "kokkos.jit.front.flow"
local decode = require "kokkos.jit.front.decode"
local metatables = require "kokkos.jit.front.metatables"
local states = require "kokkos.jit.front.states"
local undump = require "kokkos.jit.front.undump"
local values = require "kokkos.jit.front.values"
local versions = require "kokkos.jit.front.versions"

-- Takes a call's results, and gives the instruction to go on with, unless it has ended the block. A frame
-- keeps the first that it is given, so it may depend on the instruction and not on the state.
---@alias kokkos.jit.Resume fun(results: kokkos.jit.Value[]): integer?

---@class kokkos.jit.Soundness What holds for all the frames of one chain of calls.
---@field [integer] true The instructions that some translation has found no mismatch in.
---@field [string] kokkos.jit.Soundness Those of its calls.

---@class kokkos.jit.Frame One inlined call, or one turn of an unrolled loop in it.
---@field prototype kokkos.jit.Prototype
---@field flow kokkos.jit.Flow
---@field callee kokkos.jit.Value
---@field first integer The register of the first value in `...`. They end at the base.
---@field base integer Its register 0.
---@field caller kokkos.jit.Frame?
---@field call_pc integer?
---@field resume kokkos.jit.Resume? Absent from a kernel's own function, and a nested one.
---@field turn kokkos.jit.Turn?
---@field trace kokkos.jit.Trace
---@field position string That of its call, as a version has one.
---@field versions table<integer, kokkos.jit.Version[]> By instruction.
---@field is_seen table<integer, true>
---@field is_sound kokkos.jit.Soundness
---@field calls table<string, kokkos.jit.Frame>
---@field id string

local calls = {}

local DEEPEST, LONGEST = 32, 50000
-- A helper may be inside itself this often, as one that integrates is in a triple integral.
local MOST_REPEATS = 3

-- By function, so that two ways to reach one function still show a recursion.
local prototypes = setmetatable({}, { __mode = "k" })
local flows = setmetatable({}, { __mode = "k" })

---@param callee kokkos.jit.Value
---@return kokkos.jit.Prototype
function calls.prototype_of(callee)
  if callee.prototype then
    return callee.prototype
  end
  local subject = callee.capture.value
  prototypes[subject] = prototypes[subject] or undump(subject)
  return prototypes[subject]
end

---@param b kokkos.jit.Builder
---@param instructions integer
function calls.lengthen(b, instructions)
  b.length = b.length + instructions
  if b.length > LONGEST then
    b:refuse("the kernel is over %d instructions long, with its helpers inlined: split it", LONGEST)
  end
end

---@param b kokkos.jit.Builder
---@param prototype kokkos.jit.Prototype
local function check_depth(b, prototype)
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
end

-- A frame for a call from the current instruction, if there is one.
---@param b kokkos.jit.Builder
---@param callee kokkos.jit.Value
---@param first integer
---@param argument_count integer
---@return kokkos.jit.Frame
function calls.new_frame(b, callee, first, argument_count)
  local prototype, caller, is_sound = calls.prototype_of(callee), b.frame, {}
  check_depth(b, prototype)
  calls.lengthen(b, #prototype.words)
  if not flows[prototype] then
    decode(prototype)
    flows[prototype] = analyse_flow(prototype)
  end
  if caller then
    local site = ("%d %p"):format(b.pc, prototype)
    caller.is_sound[site] = caller.is_sound[site] or is_sound
    is_sound = caller.is_sound[site]
  end
  return {
    prototype = prototype,
    flow = flows[prototype],
    callee = callee,
    first = first,
    base = first + (prototype.is_vararg and math.max(0, argument_count - prototype.parameters) or 0),
    caller = caller,
    call_pc = b.pc,
    trace = caller and { where = b.where, outer = caller.trace } or {},
    position = caller and ("%s%09d"):format(caller.position, b.pc) or "",
    versions = {},
    is_seen = {},
    is_sound = is_sound,
    calls = {},
    id = b:new_name "_",
  }
end

---@param b kokkos.jit.Builder
---@param first integer
function calls.clear_from(b, first)
  for register in pairs(b.state.registers) do
    if register >= first then
      b.state.registers[register] = nil
    end
  end
  b.state.top = nil
end

-- Ends the block with a jump to the frame's first instruction.
---@param b kokkos.jit.Builder
---@param frame kokkos.jit.Frame
---@param arguments kokkos.jit.Value[]
function calls.enter(b, frame, arguments)
  local named = frame.prototype.parameters
  calls.clear_from(b, frame.first)
  for i = 1, named + frame.base - frame.first do
    b:assign(i <= named and frame.base + i - 1 or frame.first + i - named - 1, arguments[i] or values.NIL)
  end
  versions.jump(b, 1, frame)
end

-- The first register that the current function never uses.
---@param b kokkos.jit.Builder
---@return integer
function calls.first_free(b)
  return b.frame.base + b.frame.prototype.registers
end

-- Drops the registers that nothing after the current instruction reads.
---@param b kokkos.jit.Builder
function calls.drop_dead_registers(b)
  local instruction = b.frame.prototype.code[b.pc]
  b.state.top = nil
  b.state = states.live(b.state, b.frame, instruction.next, instruction.target)
end

-- The register that an upvalue stands for, if it is a local of the kernel's; else the function that has it.
---@param callee kokkos.jit.Value
---@param index integer
---@return integer?, kokkos.jit.Capture?, integer?
local function home_of(callee, index)
  if callee.capture then
    return nil, callee.capture, index
  end
  local upvalue = callee.prototype.upvalues[index]
  if upvalue.in_stack then
    return callee.maker.base + upvalue.index
  end
  return home_of(callee.maker.callee, upvalue.index + 1)
end

-- That register; else the upvalue's value.
---@param b kokkos.jit.Builder
---@param index integer
---@return integer?, kokkos.jit.Value?
function calls.upvalue(b, index)
  local register, owner, own_index = home_of(b.frame.callee, index)
  return register, owner and b.captures:upvalue(owner, own_index --[[@as integer]])
end

-- An inner function refers to its maker's registers, which are reused once their scope ends.
---@param value kokkos.jit.Value
---@param first integer The first register whose scope ends.
---@return kokkos.jit.Value
local function after_scope(value, first)
  for index in ipairs(value.maker and value.prototype.upvalues or {}) do
    if (home_of(value, index) or -1) >= first then
      return { kind = "expired", id = "" }
    end
  end
  return value
end

---@param b kokkos.jit.Builder
---@param first integer
function calls.end_scope(b, first)
  calls.clear_from(b, first)
  if b.frame.prototype.children[1] then
    b.state = states.map(b.state, function(value)
      return after_scope(value, first)
    end)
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
function calls.deliver(b, first, results, wanted)
  local count = wanted < 0 and #results or wanted
  for i = 1, count do
    b:assign(first + i - 1, results[i] or values.NIL)
  end
  b.state.top = wanted < 0 and first + count - 1 or nil
end

---@param b kokkos.jit.Builder
---@param callee kokkos.jit.Value
function calls.refuse_callee(b, callee)
  if callee.kind == "expired" then
    b:refuse "a function made in a kernel cannot outlive the locals that it uses: pass them as arguments"
  elseif callee.kind == "other" then
    b:refuse(
      "a kernel cannot call %s, which is written in C: call it before the kernel, or write it in Lua",
      callee.capture.name
    )
  end
  b:mismatch("attempt to call %s", values.described(callee))
end

-- Calls a value from the current instruction. The callee may use the registers from `first` on.
---@param b kokkos.jit.Builder
---@param callee kokkos.jit.Value
---@param arguments kokkos.jit.Value[]
---@param first integer
---@param resume kokkos.jit.Resume
---@return integer?
function calls.invoke(b, callee, arguments, first, resume)
  local handler = metatables.find(b, callee, "__call")
  if handler then
    callee, arguments = handler, { callee, table.unpack(arguments) }
  end
  if callee.kind == "builtin" then
    local outcome = b.builtins.by_name[callee.id](b, arguments, resume, callee)
    if type(outcome) == "table" then
      return resume(outcome)
    end
    return outcome or nil
  elseif callee.kind ~= "function" then
    calls.refuse_callee(b, callee)
  end
  local site = ("%d %s %d"):format(b.pc, callee.id, calls.prototype_of(callee).is_vararg and #arguments or 0)
  local frame = b.frame.calls[site] or calls.new_frame(b, callee, first, #arguments)
  b.frame.calls[site], frame.resume = frame, frame.resume or resume
  calls.drop_dead_registers(b)
  calls.enter(b, frame, arguments)
end

-- Calls a metamethod, and resumes with its one result.
---@param b kokkos.jit.Builder
---@param handler kokkos.jit.Value
---@param arguments kokkos.jit.Value[]
---@param resume fun(result: kokkos.jit.Value): integer?
---@return integer?
function calls.invoke_handler(b, handler, arguments, resume)
  return calls.invoke(b, handler, arguments, calls.first_free(b), function(results)
    return resume(results[1] or values.NIL)
  end)
end

---@param b kokkos.jit.Builder
---@param results kokkos.jit.Value[]
function calls.return_to_caller(b, results)
  local frame = b.frame
  for i, value in ipairs(results) do
    results[i] = after_scope(value, frame.first)
  end
  calls.end_scope(b, frame.first)
  b.frame, b.pc, b.where = frame.caller, frame.call_pc, frame.trace.where
  local following = frame.resume(results)
  if following then
    versions.jump(b, following)
  end
end

return calls
