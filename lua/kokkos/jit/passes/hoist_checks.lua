-- A check of an index of the range, plus a constant, need only be made at the ends of a run of
-- iterations. This marks such checks, and lists in the program's `bounds` what the ends must satisfy.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

-- The range's bounds are within 2^60, so no sum of such shifts overflows.
local LARGEST_SHIFT = 1 << 31

---@alias kokkos.jit.Shifts table<kokkos.jit.Term, { dimension: integer, by: integer }>

---@param shifts kokkos.jit.Shifts
---@param term kokkos.jit.Term
---@return { dimension: integer, by: integer }?
local function shift_of(shifts, term)
  return shifts[term] or term.dimension and { dimension = term.dimension, by = 0 } or nil
end

---@param shifts kokkos.jit.Shifts
---@param sum kokkos.jit.Statement
local function follow_sum(shifts, sum)
  local index, constant = sum[1], sum[2].constant
  if sum.operation == "add" and index.constant then
    index, constant = sum[2], index.constant
  end
  local shift = shift_of(shifts, index)
  if shift and constant and constant >= -LARGEST_SHIFT and constant <= LARGEST_SHIFT then
    constant = sum.operation == "add" and constant or -constant
    shifts[sum.to] = { dimension = shift.dimension, by = shift.by + constant }
    sum.operation, sum[1], sum[2] = "shift_index", index, ir.constant(constant)
  end
end

---@param shifts kokkos.jit.Shifts
---@param block kokkos.jit.Block
---@param jumps kokkos.jit.Statement[]
local function follow_parameters(shifts, block, jumps)
  for place, parameter in ipairs(block.parameters) do
    local common = shift_of(shifts, jumps[1][place])
    for _, jump in ipairs(jumps) do
      local own = shift_of(shifts, jump[place])
      common = common and own and own.dimension == common.dimension and own.by == common.by and common or nil
    end
    shifts[parameter] = common
  end
end

---@param program kokkos.jit.Program
return function(program)
  local ways, shifts, bounds = ir.ways_in(program), {}, {}
  for _, block in ipairs(program.blocks) do
    follow_parameters(shifts, block, ways[block])
    for _, instruction in ipairs(block) do
      local shift = instruction.op == "check_index"
        and instruction[2].name
        and shift_of(shifts, instruction[1])
      if instruction.operation == "add" or instruction.operation == "subtract" then
        follow_sum(shifts, instruction)
      elseif shift then
        local key = shift.dimension .. instruction[2].name
        if not bounds[key] then
          bounds[key] =
            { dimension = shift.dimension, extent = instruction[2], low = shift.by, high = shift.by }
          table.insert(program.bounds, bounds[key])
        end
        local bound = bounds[key]
        bound.low, bound.high = math.min(bound.low, shift.by), math.max(bound.high, shift.by)
        instruction.is_hoisted = true
      end
    end
  end
end
