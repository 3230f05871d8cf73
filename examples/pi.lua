-- Estimates pi from the share of random points in a square that fall within its quarter circle.
--
-- usage: kkrun examples/pi.lua [points]
local kk = require "kokkos"

local n = math.tointeger(arg[1]) or 100000000

local inside = kk.parallel_reduce("darts", n, function(i)
  local x, y = kk.uniform(1, i), kk.uniform(2, i)
  return x * x + y * y < 1 and 1 or 0
end)

print(("pi is about %.6f"):format(4 * inside / n))
