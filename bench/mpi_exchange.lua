-- Prints the median time of sending a message there and back.
--
-- usage: mpirun -n 2 kkrun mpi_exchange.lua BYTES TURNS
local kk = require "kokkos"
local mpi = kk.mpi

local rank, times = mpi.rank(), {}
local data = kk.view("uint8", math.tointeger(arg[1]) or 0):fill(rank == 0 and 1 or 0)
for turn = 1, math.tointeger(arg[2]) or 0 do
  local started = kk.clock()
  if rank == 0 then
    mpi.send(data, 1)
  end
  mpi.recv(data, 1 - rank)
  if rank == 1 then
    mpi.send(data, 0)
  end
  times[turn] = kk.clock() - started
end
assert(data:sum() == #data)
table.sort(times)
if rank == 0 then
  print(times[#times // 2 + 1])
end
