-- Control flow: which registers are live, where paths meet, and what each loop changes.
local _ENV = require "kokkos.standard"

---@class kokkos.jit.Flow
---@field live table<integer, table<integer, true>> Registers, before each instruction.
---@field meets table<integer, true> Instructions with several ways in.
---@field loops table<integer, table<integer, true>> The registers written in the loop that starts there.

local WRITES_A =
  { move = 1, get = 1, new_array = 1, method = 2, binary = 1, unary = 1, closure = 1, for_start = 4 }

-- The first register that an instruction always writes, and the last.
---@param instruction kokkos.jit.Instruction
---@return integer, integer
local function written_by(instruction, registers)
  local a, op = instruction.a, instruction.op
  if op == "for_next" then
    return a + 3, a + 3
  end
  return a, op == "call" and registers or a - 1 + (op == "clear" and instruction.count or WRITES_A[op] or 0)
end

---@param instruction kokkos.jit.Instruction
---@param registers integer
---@return table<integer, true>
local function read_by(instruction, registers)
  local read = {}
  for _, operand in ipairs(instruction) do
    if operand.register then
      read[operand.register] = true
    end
  end
  local count = instruction.op ~= "clear" and instruction.count or 0
  for register = instruction.a, count < 0 and registers or instruction.a + count - 1 do
    read[register] = true
  end
  return read
end

---@param prototype kokkos.jit.Prototype
---@return table<integer, table<integer, true>>
local function find_live(prototype)
  local code, live = prototype.code, {}
  for pc, instruction in ipairs(code) do
    live[pc] = read_by(instruction, prototype.registers)
    -- An inner function may read these at any time.
    for _, child in ipairs(prototype.children) do
      for _, upvalue in ipairs(child.upvalues) do
        live[pc][upvalue.index] = upvalue.in_stack or live[pc][upvalue.index]
      end
    end
  end
  repeat
    local changed = false
    for pc = #code, 1, -1 do
      local first, last = written_by(code[pc], prototype.registers)
      for _, successor in pairs { code[pc].next, code[pc].target } do
        for register in pairs(live[successor] or {}) do
          if not live[pc][register] and (register < first or register > last) then
            live[pc][register], changed = true, true
          end
        end
      end
    end
  until not changed
  return live
end

---@param prototype kokkos.jit.Prototype
---@return kokkos.jit.Flow
return function(prototype)
  local flow, reached, waiting = { live = find_live(prototype), meets = {}, loops = {} }, { true }, { 1 }
  while #waiting > 0 do
    local pc = table.remove(waiting)
    for _, successor in pairs { prototype.code[pc].next, prototype.code[pc].target } do
      flow.meets[successor] = reached[successor]
      if not reached[successor] then
        reached[successor], waiting[#waiting + 1] = true, successor
      end
      for inside = successor, pc do
        flow.loops[successor] = flow.loops[successor] or {}
        local first, last = written_by(prototype.code[inside], prototype.registers)
        for register = first, last do
          flow.loops[successor][register] = true
        end
      end
    end
  end
  return flow
end
