-- Control flow in bytecode: which registers are live, where paths meet, and where loops start.
local _ENV = require "kokkos.standard"

---@class kokkos.jit.Flow
---@field is_live fun(pc: integer, register: integer): boolean Before that instruction.
---@field meets table<integer, true> Instructions with several ways in.
---@field starts_loop table<integer, true>

local WRITES_A =
  { move = 1, get = 1, new_list = 1, method = 2, binary = 1, unary = 1, closure = 1, for_start = 4 }

-- Sets of registers are words of 64 bits, of which the lowest stands for register `base`.
---@param base integer
---@param first integer
---@param last integer
---@return integer
local function span(base, first, last)
  return -1 << math.max(0, first - base) & ~(-1 << math.max(0, last + 1 - base))
end

-- The registers that an instruction always writes.
---@param instruction kokkos.jit.Instruction
---@param base integer
---@return integer
local function written_by(instruction, base)
  local a, op = instruction.a, instruction.op
  local count = op == "call" and 256 or op == "clear" and instruction.count or WRITES_A[op] or 0
  return op == "for_next" and span(base, a + 3, a + 3) or span(base, a, a + count - 1)
end

---@param instruction kokkos.jit.Instruction
---@param base integer
---@return integer
local function read_by(instruction, base)
  local count = instruction.op ~= "clear" and instruction.count or 0
  local read = span(base, instruction.a, count < 0 and 255 or instruction.a + count - 1)
  for _, operand in ipairs(instruction) do
    read = read | (operand.register and 1 << operand.register - base or 0)
  end
  return read
end

---@param prototype kokkos.jit.Prototype
---@param base integer
---@return integer[] By instruction.
local function find_live(prototype, base)
  local code, live, kept, shared = prototype.code, {}, {}, 0
  -- An inner function may read these at any time.
  for _, child in ipairs(prototype.children) do
    for _, upvalue in ipairs(child.upvalues) do
      shared = shared | (upvalue.in_stack and 1 << upvalue.index - base or 0)
    end
  end
  for pc, instruction in ipairs(code) do
    live[pc], kept[pc] = shared | read_by(instruction, base), ~written_by(instruction, base)
  end
  repeat
    local changed = false
    for pc = #code, 1, -1 do
      local after = (live[code[pc].next] or 0) | (live[code[pc].target] or 0)
      local before = live[pc] | after & kept[pc]
      changed, live[pc] = changed or before ~= live[pc], before
    end
  until not changed
  return live
end

---@param prototype kokkos.jit.Prototype
---@return kokkos.jit.Flow
return function(prototype)
  local live, flow = {}, { meets = {}, starts_loop = {} }
  for base = 0, prototype.registers, 64 do
    live[base // 64] = find_live(prototype, base)
  end
  function flow.is_live(pc, register)
    local words = live[register >> 6]
    return words ~= nil and words[pc] >> (register & 63) & 1 == 1
  end
  local reached, waiting = { true }, { 1 }
  while #waiting > 0 do
    local pc = table.remove(waiting)
    for _, successor in pairs { prototype.code[pc].next, prototype.code[pc].target } do
      flow.meets[successor] = reached[successor]
      flow.starts_loop[successor] = successor <= pc or flow.starts_loop[successor]
      if not reached[successor] then
        reached[successor], waiting[#waiting + 1] = true, successor
      end
    end
  end
  return flow
end
