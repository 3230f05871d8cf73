-- Marks a program as large, past the size at which a C compiler's best effort takes several seconds.
local _ENV = require "kokkos.standard"

-- Branches cost a compiler more than arithmetic does.
local LARGE, COST_OF_A_BLOCK = 6000, 4

---@param program kokkos.jit.Program
return function(program)
  local cost = 0
  for _, block in ipairs(program.blocks) do
    cost = cost + COST_OF_A_BLOCK + #block + #block.exit
  end
  program.large = cost > LARGE
end
