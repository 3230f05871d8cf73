-- Whether to translate a kernel once more with its short loops unrolled, and whether to keep the result. A body without
-- loops can be vectorised, and scratch whose indices are all constants can be held in registers.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local loops = require "kokkos.jit.front.loops"

local unrolling = {}

-- The statements that each of those may add. More would take too long to compile.
local GROWTH_FOR_VECTORS, GROWTH_FOR_REGISTERS = 1000, 3200
local MOST_BYTES_IN_REGISTERS = 288

---@param program kokkos.jit.Program
---@return integer statements, integer bodies_with_loops
local function measure(program)
  local statements, with_loops = 0, 0
  for _, body in ipairs(ir.bodies(program)) do
    with_loops = with_loops + (body.heavy and 1 or 0)
    for _ in ir.statements(body) do
      statements = statements + 1
    end
  end
  return statements, with_loops
end

---@param program kokkos.jit.Program
---@return boolean
local function has_tiny_scratch(program)
  return program.scratch_bytes > 0 and program.scratch_bytes <= MOST_BYTES_IN_REGISTERS and #ir.bodies(program) == 1
end

-- Gives whether there is anything to try.
---@param b kokkos.jit.Builder
---@param program kokkos.jit.Program What it has built.
---@return boolean
function unrolling.wish(b, program)
  local for_vectors = loops.wish_for_short(b)
  return has_tiny_scratch(program) and loops.wish_for_all_short(b) or for_vectors
end

---@param unrolled kokkos.jit.Program
---@param rolled kokkos.jit.Program
---@return boolean
function unrolling.has_gained(unrolled, rolled)
  local size, with_loops = measure(unrolled)
  local size_before, with_loops_before = measure(rolled)
  return with_loops < with_loops_before and size <= size_before + GROWTH_FOR_VECTORS
    or has_tiny_scratch(rolled) and size <= size_before + GROWTH_FOR_REGISTERS
end

return unrolling
