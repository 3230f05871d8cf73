-- The 2-D heat equation by explicit steps. A sine mode keeps its shape, and decays by a known factor.
--
-- usage: kkrun examples/heat.lua [cells [steps]]
local kk = require "kokkos"

local n, steps, rate = math.tointeger(arg[1]) or 513, math.tointeger(arg[2]) or 500, 0.2
local wave = kk.sin(kk.linspace(0, math.pi, n))
local now, later = kk.view("float64", { n, n }), kk.view("float64", { n, n })
local interior = "2:-2, 2:-2"

now[interior] = kk.outer(wave, wave)[interior]
local before = now:sum()

-- Each step is fused into one pass over the grid, with no temporary.
for _ = 1, steps do
  local around = now[":-3, 2:-2"] + now["3:, 2:-2"] + now["2:-2, :-3"] + now["2:-2, 3:"]
  later[interior] = now[interior] + rate * (around - 4 * now[interior])
  now, later = later, now
end

print(("heat left after %d steps: %.12f"):format(steps, now:sum() / before))
