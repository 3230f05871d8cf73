-- The 2-D heat equation by explicit steps. A sine mode keeps its shape, and decays by a known factor.
--
-- usage: kkrun examples/heat.lua [cells [steps]]
local kk = require "kokkos"

local n, steps, rate = math.tointeger(arg[1]) or 513, math.tointeger(arg[2]) or 500, 0.2
local now, later = kk.view("float64", { n, n }), kk.view("float64", { n, n })
local interior, angle = { { 2, n - 1 }, { 2, n - 1 } }, math.pi / (n - 1)

kk.parallel_for("start", interior, function(i, j)
  now[i][j] = math.sin((i - 1) * angle) * math.sin((j - 1) * angle)
end)
local before = now:sum()

for _ = 1, steps do
  kk.parallel_for("step", interior, function(i, j)
    local around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]
    later[i][j] = now[i][j] + rate * (around - 4 * now[i][j])
  end)
  now, later = later, now
end

print(("heat left after %d steps: %.12f"):format(steps, now:sum() / before))
