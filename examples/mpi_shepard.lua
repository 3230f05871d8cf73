-- Interpolates samples of a known surface onto a grid, with each rank taking some of its rows.
--
-- usage: mpirun -n 4 kkrun examples/mpi_shepard.lua [cells [samples [result.npy]]]
local kk = require "kokkos"
local mpi = kk.mpi

local n, count = math.tointeger(arg[1]) or 1000, math.tointeger(arg[2]) or 100000

---@param places kokkos.View
---@return kokkos.View
local function surface(places)
  return kk.sin(4 * places[":, 1"]) * places[":, 2"]
end

-- Only rank 0 has the samples, as if it had read them from a file.
local points = mpi.bcast(mpi.rank() == 0 and kk.random({ count, 2 }, { seed = 1 }) or nil)
local values = mpi.bcast(mpi.rank() == 0 and surface(points) or nil)
local grid = kk.grid { x = { 0, 1 }, y = { 0, 1 }, cell = 1 / n }
assert(grid.rows >= mpi.size(), "each rank needs a row")
local first, last = mpi.partition(grid.rows)
local cells = grid:points():subview({ (first - 1) * grid.cols + 1, last * grid.cols }, kk.ALL)

mpi.barrier()
local started = kk.clock()
local part = kk.shepard(points, values, cells, { k = 12 })
local map = mpi.gather(part:reshape { last - first + 1, grid.cols })
local seconds = kk.clock() - started
local mean_error = mpi.allreduce(kk.abs(part - surface(cells)):sum()) / (grid.rows * grid.cols)

if map then
  print(("mean error: %.6f (%d ranks, %.4f s)"):format(mean_error, mpi.size(), seconds))
  if arg[3] then
    kk.save(arg[3], map)
  end
end
