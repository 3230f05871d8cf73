-- Finds a view that each iteration stores one element of, at its own indices, and that none reads. A
-- CPU can write such a view past its caches.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param offset kokkos.jit.Term
---@param rank integer
---@param makers table<kokkos.jit.Term, kokkos.jit.Statement>
---@return boolean
local function is_own_element(offset, rank, makers)
  for dimension = rank, 1, -1 do
    local maker = makers[offset]
    if not maker or maker.operation ~= "offset" or maker[2].dimension ~= dimension then
      return false
    end
    offset = maker[1]
  end
  return offset.constant == 0
end

---@param program kokkos.jit.Program
return function(program)
  local block, rank = program.blocks[1], program.request.rank
  if program.depth > 0 or program.heavy or program.request.kind ~= "for" or block.exit.op ~= "return" then
    return
  end
  local makers, candidates, ruled_out = {}, {}, {}
  for _, instruction in ipairs(block) do
    local memory = instruction.memory
    if instruction.site and not ir.can_prove(instruction.bound, { first = rank, last = rank }) then
      return
    elseif instruction.op == "compute" then
      makers[instruction.to] = instruction
    elseif instruction.op == "store" and is_own_element(instruction[1], rank, makers) then
      candidates[#candidates + 1] = memory
    elseif memory then
      ruled_out[memory] = true
    end
  end
  for _, memory in ipairs(candidates) do
    if memory.capture and memory.capture.contiguous and not ruled_out[memory] then
      program.output = program.output or memory
    end
  end
end
