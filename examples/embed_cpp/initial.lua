-- The simulation's initial condition: one sine mode, written into its own Kokkos::View.
local kk = require "kokkos"

local field = ...
local n = #field
local angle = math.pi / (n - 1)
kk.parallel_for({ { 2, n - 1 }, { 2, n - 1 } }, function(i, j)
  field[i][j] = math.sin((i - 1) * angle) * math.sin((j - 1) * angle)
end)
