-- kk's element-by-element functions on numbers, where they differ from math's: an integer beside a
-- float becomes a float, floats stay floats, and NaN wins.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.front.operators"
local values = require "kokkos.jit.front.values"
local of, NIL = values.of, values.NIL

---@type table<string, kokkos.jit.Builtin>
local functions = {}

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value?
---@return kokkos.jit.Value
local function number(b, value)
  operators.need_number(b, value or NIL, "do math on")
  return value --[[@as kokkos.jit.Value]]
end

---@param b kokkos.jit.Builder
---@param operation string
---@param x kokkos.jit.Value
---@param y kokkos.jit.Value
---@return kokkos.jit.Value
local function combine(b, operation, x, y)
  if x.kind == y.kind then
    return of(b:compute(operation, x.term, y.term))
  end
  return of(b:compute(operation, operators.as_float(b, x), operators.as_float(b, y)))
end

for _, name in ipairs { "abs", "sign", "round", "floor", "ceil" } do
  functions["kk." .. name] = function(b, arguments)
    local x = number(b, arguments[1])
    return { x.kind == "int" and name ~= "abs" and name ~= "sign" and x or of(b:compute(name, x.term)) }
  end
end

for name, operation in pairs { min = "minimum", max = "maximum", minimum = "minimum", maximum = "maximum" } do
  functions["kk." .. name] = function(b, arguments)
    local best = number(b, arguments[1])
    for i = 2, math.max(2, #arguments) do
      best = combine(b, operation, best, number(b, arguments[i]))
    end
    return { best }
  end
end

functions["kk.clip"] = function(b, arguments)
  local x, low, high = number(b, arguments[1]), arguments[2] or NIL, arguments[3] or NIL
  x = low.kind == "nil" and high.kind ~= "nil" and x or combine(b, "maximum", x, number(b, low))
  return { high.kind == "nil" and x or combine(b, "minimum", x, number(b, high)) }
end

functions["kk.isnan"] = function(b, arguments)
  local x = number(b, arguments[1])
  return { combine(b, "not_equal", x, x) }
end

functions["kk.isfinite"] = function(b, arguments)
  local zero_or_nan = combine(b, "multiply", number(b, arguments[1]), values.constant(0))
  return { combine(b, "equal", zero_or_nan, zero_or_nan) }
end

return functions
