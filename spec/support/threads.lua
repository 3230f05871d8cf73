-- What each of several Lua states does at once, for TSan: all that they share in the process.
local kk = require "kokkos"

local path = os.tmpname()
for turn = 1, 20 do
  local v = kk.random({ 70000, 2 }):fill(turn)
  assert(kk.parallel_reduce(#v, function(i)
    return v[i][1]
  end) == 70000 * turn)
  assert(kk.nearest(v):sum() == 0 and kk.matmul(v:transpose(), v)[1][1] == 70000 * turn ^ 2)
  kk.save(path, { v = v })
  kk.write_csv(path, { x = kk.load(path).v:subview(kk.ALL, 1) })
  assert(kk.read_csv(path).x:mean() == turn and kk.mpi.allreduce(turn) == turn)
  local region <close> = kk.ipc.create_from(path:match "[^/]*$", v)
  assert(region:wait(region:post()) and kk.ipc.open(region.name):view():max() == turn)
  assert(kk.topology().numa_count > 0 and kk.memory().used > 0)
  kk.finalize()
end
os.remove(path)
