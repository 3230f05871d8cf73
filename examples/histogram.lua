-- Counts the totals of two dice with atomic additions.
--
-- usage: kkrun examples/histogram.lua [throws]
local kk = require "kokkos"

local n = math.tointeger(arg[1]) or 3600000
local counts = kk.view("int64", 12)

---@param die integer
---@param throw integer
---@return integer
local function face(die, throw)
  return 1 + math.floor(6 * kk.uniform(die, throw))
end

kk.parallel_for("throw", n, function(i)
  kk.atomic_add(counts, face(1, i) + face(2, i), 1)
end)

for total = 2, 12 do
  print(("%2d %9d %s"):format(total, counts[total], ("#"):rep(counts[total] * 300 // n)))
end
