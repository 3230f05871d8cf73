-- The functions that the compiler knows itself.
local _ENV = require "kokkos.standard"
local atomics = require "kokkos.jit.front.atomics"
local ir = require "kokkos.jit.ir"
local mixed = require "kokkos.jit.front.mixed"
local operators = require "kokkos.jit.front.operators"
local values = require "kokkos.jit.front.values"
local views = require "kokkos.jit.front.views"
local of, NIL = values.of, values.NIL

-- Gives the results; or false, if it does not return.
---@alias kokkos.jit.Builtin fun(b: kokkos.jit.Builder, arguments: kokkos.jit.Value[]): kokkos.jit.Value[]|false

---@type table<string, kokkos.jit.Builtin>
local builtins = values.copy(atomics)

-- Those that take mixed numbers as they are. The others are translated for each kind.
---@type table<string, true>
local take_mixed = {}

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value?
---@return kokkos.jit.Value
local function number(b, value)
  operators.need_number(b, value or NIL, "do math on")
  return value --[[@as kokkos.jit.Value]]
end

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value?
---@return kokkos.jit.Term
local function float(b, value)
  return operators.as_float(b, number(b, value))
end

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value?
---@return kokkos.jit.Term
local function integer(b, value)
  return operators.as_integer(b, number(b, value), operators.NOT_INTEGRAL)
end

-- A whole float becomes an integer where one can hold it.
---@param b kokkos.jit.Builder
---@param rounding string
---@param x kokkos.jit.Value
---@return kokkos.jit.Value
local function whole(b, rounding, x)
  local rounded = b:compute(rounding, x.term)
  return mixed.unless(b, b:compute("not", b:compute("fits_integer", rounded)), function()
    return of(rounded)
  end, function()
    return of(b:convert(rounded, "int64"))
  end)
end

---@param name string
---@param compute fun(b: kokkos.jit.Builder, x: kokkos.jit.Term, y: kokkos.jit.Value): kokkos.jit.Term
local function define_on_floats(name, compute)
  take_mixed["math." .. name] = true
  builtins["math." .. name] = function(b, arguments)
    return { of(compute(b, float(b, arguments[1]), arguments[2] or NIL)) }
  end
end

for name in ("sqrt exp sin cos tan asin acos sinh cosh tanh log10"):gmatch "%w+" do
  define_on_floats(name, function(b, x)
    return b:compute(name, x)
  end)
end

for name, factor in pairs { deg = 180 / math.pi, rad = math.pi / 180 } do
  define_on_floats(name, function(b, x)
    return b:compute("multiply", x, ir.constant(factor))
  end)
end

define_on_floats("pow", function(b, x, y)
  return b:compute("power", x, float(b, y))
end)

define_on_floats("log", function(b, x, base)
  return base.kind == "nil" and b:compute("log", x) or b:compute("log_base", x, float(b, base))
end)

define_on_floats("atan", function(b, y, x)
  return b:compute("atan2", y, x.kind == "nil" and ir.constant(1.0) or float(b, x))
end)

for _, name in ipairs { "floor", "ceil" } do
  builtins["math." .. name] = function(b, arguments)
    local x = number(b, arguments[1])
    return { x.kind == "int" and x or whole(b, name, x) }
  end
end

for _, name in ipairs { "min", "max" } do
  take_mixed["math." .. name] = true
  builtins["math." .. name] = function(b, arguments)
    local best = number(b, arguments[1])
    for i = 2, #arguments do
      local challenger = number(b, arguments[i])
      local wins = name == "min" and operators.compare(b, "<", challenger, best)
        or operators.compare(b, "<", best, challenger)
      best = mixed.choose(b, wins, challenger, best)
    end
    return { best }
  end
end

builtins["math.abs"] = function(b, arguments)
  return { of(b:compute("abs", number(b, arguments[1]).term)) }
end

builtins["math.fmod"] = function(b, arguments)
  local x, y = number(b, arguments[1]), number(b, arguments[2])
  if x.kind == "float" or y.kind == "float" then
    return { of(b:compute("fmod", float(b, x), float(b, y))) }
  end
  operators.refuse_zero(b, y.term, "bad argument #2 to 'fmod' (zero)")
  return { of(b:compute("fmod", x.term, y.term)) }
end

builtins["math.modf"] = function(b, arguments)
  local x = number(b, arguments[1])
  if x.kind == "int" then
    return { x, values.constant(0.0) }
  end
  return { whole(b, "trunc", x), of(b:compute("fraction", x.term)) }
end

builtins["math.tointeger"] = function(b, arguments)
  local x = arguments[1] or NIL
  if x.kind == "float" then
    return { mixed.choose(b, b:compute("is_integer", x.term), of(b:compute("integer_or_zero", x.term)), NIL) }
  end
  return {
    x.kind == "string" and values.constant(math.tointeger(values.constant_of(x)))
      or x.kind == "int" and x
      or NIL,
  }
end

builtins["math.type"] = function(_, arguments)
  return { values.constant(({ int = "integer", float = "float" })[(arguments[1] or NIL).kind]) }
end

builtins["math.ult"] = function(b, arguments)
  return { of(b:compute("unsigned_less", integer(b, arguments[1]), integer(b, arguments[2]))) }
end

builtins["math.random"] = function(b)
  b:refuse "a kernel cannot call math.random, which has one shared state: use kk.uniform(seed, i)"
  return false
end

builtins["kk.uniform"] = function(b, arguments)
  return { of(b:compute("uniform", integer(b, arguments[1]), integer(b, arguments[2]))) }
end

function builtins.type(_, arguments)
  return { values.constant(values.lua_type(arguments[1] or NIL)) }
end

-- The text of a failure, and the term that it shows.
---@param message kokkos.jit.Value
---@param absent string
---@return string, kokkos.jit.Term?
local function worded(message, absent)
  if values.lua_type(message) == "number" then
    return "{1}", message.term
  elseif message.kind == "string" and message.capture then
    message.capture.is_message = true
    return "{1}", { type = "int64", name = "a" .. message.id, is_ticket = true }
  end
  return message.kind == "string" and message.constant or absent
end

function builtins.error(b, arguments)
  b:fail(worded(arguments[1] or NIL, "error called"))
  return false
end

function builtins.assert(b, arguments)
  local holds = operators.truth(arguments[1] or NIL)
  local text, shown = worded(arguments[2] or NIL, "assertion failed!")
  if holds.constant == false then
    b:fail(text, shown)
    return false
  elseif not holds.constant then
    b:fail_if(b:compute("not", holds), text, shown)
  end
  return arguments
end

builtins["view.get"] = function(b, arguments)
  return { views.load(b, views.element(b, arguments, #arguments)) }
end

builtins["view.set"] = function(b, arguments)
  views.store(b, views.element(b, arguments, #arguments - 1), arguments[#arguments])
  return {}
end

builtins["view.extent"] = function(b, arguments)
  if (arguments[1] or NIL).kind ~= "view" then
    b:mismatch "extent is a method: write v:extent(d)"
  end
  return { views.extent_at(b, arguments[1], arguments[2] or NIL) }
end

return { by_name = builtins, take_mixed = take_mixed }
