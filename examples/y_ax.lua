-- y·Ax with a team for each row: Kokkos's TeamPolicy and TeamThreadRange, as two nested reductions.
--
-- usage: kkrun examples/y_ax.lua [rows] [columns]
local kk = require "kokkos"

local n, m = math.tointeger(arg[1]) or 4096, math.tointeger(arg[2]) or 1024
local y, x = kk.arange(1, n) / n, kk.arange(1, m) / m
local A = kk.full({ n, m }, 1.0)

local function y_ax()
  return kk.parallel_reduce("yAx", n, function(i)
    local row = A[i]
    return y[i] * kk.parallel_reduce(m, function(j)
      return row[j] * x[j]
    end)
  end)
end

local result, repeats = y_ax(), 20
local started = kk.clock()
for _ = 1, repeats do
  y_ax()
end
local seconds = (kk.clock() - started) / repeats
print(("y·Ax = %.6f, at %.1f GB/s on %s"):format(result, 8e-9 * n * m / seconds, A.space))
