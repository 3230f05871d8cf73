-- The passes, in the order in which they run. Each changes a program in place.
local _ENV = require "kokkos.standard"

---@type fun(program: kokkos.jit.Program)[]
return {
  require "kokkos.jit.passes.forward_parameters",
  require "kokkos.jit.passes.remove_dead_code",
  require "kokkos.jit.passes.merge_blocks",
  require "kokkos.jit.passes.hoist_checks",
  require "kokkos.jit.passes.find_output",
  (require "kokkos.jit.passes.measure"),
}
