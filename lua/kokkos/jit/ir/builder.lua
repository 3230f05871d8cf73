-- Adds instructions and blocks to a program. Each front end has a builder of this kind.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"

---@class kokkos.jit.BlockBuilder
---@field block kokkos.jit.Block The one that is being filled.
local Builder = {}
Builder.__index = Builder

-- Gives the variable for its result, if it has a type.
---@param instruction kokkos.jit.Statement
---@param type kokkos.Dtype?
---@return kokkos.jit.Term
function Builder:add(instruction, type)
  instruction.to = type and { type = type }
  self.block[#self.block + 1] = instruction
  return instruction.to
end

---@param operation string
---@param ... kokkos.jit.Term
---@return kokkos.jit.Term
function Builder:compute(operation, ...)
  local instruction, type = { op = "compute", operation = operation, ... }, operations[operation].gives
  return self:add(instruction, type == "T" and ir.working_type(instruction) or type)
end

---@param term kokkos.jit.Term
---@param type kokkos.Dtype
---@return kokkos.jit.Term
function Builder:convert(term, type)
  if term.type == "int64" and term.constant and type == "float64" then
    return ir.constant(term.constant + 0.0)
  elseif type == "float32" and (term.type == "float64" or term.type == "int64") and term.constant then
    -- Beyond 2^53, an integer would be rounded twice.
    if term.type == "float64" or math.abs(term.constant + 0.0) < 2 ^ 53 then
      return ir.constant(string.unpack("f", string.pack("f", term.constant)), type)
    end
  end
  return term.type == type and term or self:add({ op = "convert", term }, type)
end

---@param terms kokkos.jit.Term[]
---@return kokkos.jit.Block
local function block_taking(terms)
  local block = ir.new_block()
  for i, term in ipairs(terms) do
    block.parameters[i] = { type = term.type }
  end
  return block
end

-- Branches, and gives what the path that was taken gives. The paths give the same types.
---@param condition kokkos.jit.Term
---@param if_so fun(): kokkos.jit.Term?
---@param if_not fun(): kokkos.jit.Term?
---@return kokkos.jit.Term ...
function Builder:either(condition, if_so, if_not)
  local yes, no, after = ir.new_block(), ir.new_block(), nil
  self.block.exit = { op = "branch", yes = yes, no = no, condition }
  for i, path in ipairs { if_so, if_not } do
    self.block = i == 1 and yes or no
    local exit = { op = "jump", path() }
    after = after or block_taking(exit)
    exit.target, self.block.exit = after, exit
  end
  self.block = after
  return table.unpack(after.parameters)
end

---@param condition kokkos.jit.Term
---@param body fun()
function Builder:only_if(condition, body)
  self:either(condition, body, function() end)
end

-- Calls `body` with an index that goes from `first` to just below `limit`, and with what its last turn
-- gave. Gives what the very last turn does, or else the values that it began with.
---@param first kokkos.jit.Term
---@param limit kokkos.jit.Term
---@param step kokkos.jit.Term
---@param body fun(index: kokkos.jit.Term, ...: kokkos.jit.Term): ...: kokkos.jit.Term
---@param ... kokkos.jit.Term
---@return kokkos.jit.Term ...
function Builder:loop(first, limit, step, body, ...)
  local head, turn, after = block_taking { first, ... }, ir.new_block(), ir.new_block()
  local index = head.parameters[1]
  self.block.exit, self.block = { op = "jump", target = head, first, ... }, head
  head.exit = { op = "branch", yes = turn, no = after, self:compute("less", index, limit) }
  self.block = turn
  local exit = { op = "jump", target = head, index, body(table.unpack(head.parameters)) }
  exit[1] = self:compute("shift_index", index, step)
  self.block.exit, self.block = exit, after
  return table.unpack(head.parameters, 2)
end

return Builder
