-- One step of gravity between unit masses that start at rest on a unit circle.
--
-- usage: kkrun examples/nbody.lua [bodies]
local kk = require "kokkos"

local n, dt = math.tointeger(arg[1]) or 2000, 1e-4
local position, velocity = kk.view("float64", { n, 3 }), kk.view("float64", { n, 3 })

local angles = 2 * math.pi * kk.arange(1, n) / n
position[":, 1"], position[":, 2"] = kk.cos(angles), kk.sin(angles)

kk.parallel_for("kick", n, function(i)
  local own, ax, ay, az = position[i], 0.0, 0.0, 0.0
  for j = 1, n do
    if j ~= i then
      local other = position[j]
      local dx, dy, dz = other[1] - own[1], other[2] - own[2], other[3] - own[3]
      local squared = dx * dx + dy * dy + dz * dz
      local pull = 1 / (squared * math.sqrt(squared))
      ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
    end
  end
  local speed = velocity[i]
  speed[1], speed[2], speed[3] = speed[1] + dt * ax, speed[2] + dt * ay, speed[3] + dt * az
end)

position[":"] = position + dt * velocity

local radii = kk.sqrt((position ^ 2):sum { dim = 2 })
print(("mean radius after one step: %.12f"):format(radii:mean()))
