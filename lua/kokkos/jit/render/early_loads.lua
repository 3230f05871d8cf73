-- A GPU's thread takes several light iterations at once, so that their loads are in flight together. But NVRTC moves
-- no load above a branch, and even a division has one. So kk_load_early first reads what each iteration begins by
-- reading, and the compiler then finds the iteration's own loads redundant.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local operations = require "kokkos.jit.ir.operations"
local statements = require "kokkos.jit.render.body"
local template = require "kokkos.jit.render.template"

-- With more, one iteration has enough in flight, and several would run short of registers.
local MOST_LOADS = 3

local FUNCTION = [[
KK_FUNCTION int kk_load_early$id(KK_PARAMETERS$id, $declared) {
$declarations$statements
}
]]

---@param body kokkos.jit.Body
---@param run kokkos.jit.Run
---@return boolean
local function branches(body, run)
  for _, instruction in ipairs(body.blocks[1]) do
    local operation = operations[instruction.operation or false]
    if operation and operation.branches or instruction.site and not ir.can_prove(instruction.bound, run) then
      return true
    end
  end
  return #body.blocks > 1
end

-- The first block, as far as its last load that needs no check and follows no effect.
---@param body kokkos.jit.Body
---@param run kokkos.jit.Run
---@return kokkos.jit.Block, integer loads
local function beginning_of(body, run)
  local block, loads, length = ir.new_block(), 0, 0
  for _, instruction in ipairs(body.blocks[1]) do
    local op, memory = instruction.op, instruction.memory
    if op == "load" and memory and not memory.size and not memory.shape then
      block[#block + 1] = instruction
      block[#block + 1] = { op = "keep", instruction.to }
      loads, length = loads + 1, #block
    elseif op == "compute" or op == "convert" then
      block[#block + 1] = instruction
    elseif op ~= "check_index" or not ir.can_prove(instruction.bound, run) then
      break
    end
  end
  table.move({}, 1, #block - length, length + 1, block)
  block.exit = { op = "return" }
  return block, loads
end

-- Defines the function, if the body would gain by it.
---@param kernel kokkos.jit.Kernel
---@param body kokkos.jit.Body
---@param run kokkos.jit.Run
---@return string?
return function(kernel, body, run)
  if body.heavy or body.nests or not branches(body, run) then
    return nil
  end
  local block, loads = beginning_of(body, run)
  if loads == 0 or loads > MOST_LOADS then
    return nil
  end
  local context = { body = { blocks = { block } }, run = run, kernel = kernel, is_team = false, numbers = {} }
  local declarations, text = statements(context, { block })
  return template.fill(FUNCTION, { declarations = declarations, statements = text })
end
