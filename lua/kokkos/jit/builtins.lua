-- The functions that the compiler knows itself. Each takes the builder and its arguments, and gives
-- its results; or false, if it does not return.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.operators"
local values = require "kokkos.jit.values"
local views = require "kokkos.jit.views"
local as_float, of, NIL = operators.as_float, values.of, values.NIL

---@type table<string, fun(b: kokkos.jit.Builder, arguments: kokkos.jit.Value[]): kokkos.jit.Value[]|false>
local builtins = {}

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value?
---@return kokkos.jit.Value
local function number(b, value)
  operators.need_number(b, value or NIL, "do math on")
  return value --[[@as kokkos.jit.Value]]
end

---@return kokkos.jit.Value
local function integer(b, value)
  return operators.as_integer(b, number(b, value), "number {1} has no integer representation")
end

-- `yes` if the condition holds, else `no`, whatever their kinds.
---@param b kokkos.jit.Builder
---@param condition string
---@param yes kokkos.jit.Value
---@param no kokkos.jit.Value
---@return kokkos.jit.Value
local function choose(b, condition, yes, no)
  if yes.kind == no.kind and yes.kind ~= "mixed" then
    return b:keep(of(yes.kind, "%s ? %s : %s", condition, yes.code, no.code))
  end
  local slot = b:new_name "_"
  b:emit("if (%s) {", condition)
  b:store(slot, yes, true)
  b:emit "} else {"
  b:store(slot, no, true)
  b:emit "}"
  return values.one_of(values.copy(values.kinds_of(yes) or {}, values.kinds_of(no)), slot)
end

-- A whole float becomes an integer where one can hold it.
---@return kokkos.jit.Value
local function whole(b, rounding, x)
  local rounded = b:keep(of("float", "KK_MATH(%s)(%s)", rounding, x.code))
  local fits = ("!KK_UNLIKELY(!kk_fits_integer(%s))"):format(rounded.code)
  return values.copy(choose(b, fits, of("int", "(i64)%s", rounded.code), rounded), { rare = "float" })
end

for name in ("sqrt exp sin cos tan asin acos sinh cosh tanh log10"):gmatch "%w+" do
  builtins["math." .. name] = function(b, arguments)
    return { of("float", "KK_MATH(%s)(%s)", name, as_float(number(b, arguments[1]))) }
  end
end

for _, name in ipairs { "floor", "ceil" } do
  builtins["math." .. name] = function(b, arguments)
    local x = number(b, arguments[1])
    return { x.kind == "int" and x or whole(b, name, x) }
  end
end

for name, factor in pairs { deg = 180 / math.pi, rad = math.pi / 180 } do
  builtins["math." .. name] = function(b, arguments)
    return { operators.binary(b, "*", number(b, arguments[1]), values.constant(factor)) }
  end
end

-- x < y as one C expression, for numbers whose kinds may be mixed.
---@param b kokkos.jit.Builder
---@param x kokkos.jit.Value
---@param y kokkos.jit.Value
---@return string
local function less(b, x, y)
  local mixed = x.kind == "mixed" and x or y.kind == "mixed" and y
  if not mixed then
    return operators.compare(b, "<", number(b, x), number(b, y)) --[[@as string]]
  end
  local function as(kind)
    local known = values.in_slot(kind, mixed.slot)
    return less(b, mixed == x and known or x, mixed == x and y or known)
  end
  return ("(t%s == %d ? %s : %s)"):format(mixed.slot, values.TAGS.int, as "int", as "float")
end

for _, name in ipairs { "min", "max" } do
  builtins["math." .. name] = function(b, arguments)
    local best, usually_float = arguments[1] or NIL, false
    for i, challenger in ipairs { best, table.unpack(arguments, 2) } do
      local kinds = challenger.kinds or { [number(b, challenger).kind] = true }
      usually_float = usually_float or kinds.float and not challenger.rare
      if i > 1 then
        best = choose(
          b,
          name == "min" and less(b, challenger, best) or less(b, best, challenger),
          challenger,
          best
        )
      end
    end
    return { values.copy(best, { rare = best.kinds and not usually_float and "float" or nil }) }
  end
end

builtins["math.abs"] = function(b, arguments)
  local x = number(b, arguments[1])
  if x.kind == "float" then
    return { of("float", "KK_MATH(fabs)(%s)", x.code) }
  end
  return { choose(b, x.code .. " < 0", operators.negate(b, x), x) }
end

builtins["math.pow"] = function(b, arguments)
  return { operators.binary(b, "^", number(b, arguments[1]), number(b, arguments[2])) }
end

builtins["math.log"] = function(b, arguments)
  local x, base = as_float(number(b, arguments[1])), arguments[2] or NIL
  if base.kind == "nil" then
    return { of("float", "KK_MATH(log)(%s)", x) }
  end
  return { of("float", "kk_logarithm(%s, %s)", x, as_float(number(b, base))) }
end

builtins["math.atan"] = function(b, arguments)
  local x = (arguments[2] or NIL).kind == "nil" and "1.0" or as_float(number(b, arguments[2]))
  return { of("float", "KK_MATH(atan2)(%s, %s)", as_float(number(b, arguments[1])), x) }
end

builtins["math.fmod"] = function(b, arguments)
  local x, y = number(b, arguments[1]), number(b, arguments[2])
  if x.kind == "float" or y.kind == "float" then
    return { of("float", "KK_MATH(fmod)(%s, %s)", as_float(x), as_float(y)) }
  end
  b:fail_if(y.code .. " == 0", "bad argument #2 to 'fmod' (zero)")
  return { of("int", "%s == -1 ? 0 : %s %% %s", y.code, x.code, y.code) }
end

builtins["math.modf"] = function(b, arguments)
  local x = number(b, arguments[1])
  if x.kind == "int" then
    return { x, values.constant(0.0) }
  end
  return { whole(b, "trunc", x), b:keep(of("float", "kk_fraction(%s)", x.code)) }
end

builtins["math.tointeger"] = function(b, arguments)
  local x = arguments[1] or NIL
  if x.kind == "float" then
    return { choose(b, ("kk_is_integer(%s)"):format(x.code), of("int", "(i64)%s", x.code), NIL) }
  end
  return { x.kind == "string" and values.constant(math.tointeger(x.constant)) or x.kind == "int" and x or NIL }
end

builtins["math.type"] = function(_, arguments)
  return { values.constant(({ int = "integer", float = "float" })[(arguments[1] or NIL).kind]) }
end

builtins["math.ult"] = function(b, arguments)
  return { of("bool", "(u64)%s < (u64)%s", integer(b, arguments[1]).code, integer(b, arguments[2]).code) }
end

builtins["math.random"] = function(b)
  b:refuse "a kernel cannot call math.random, which has one shared state: use kk.uniform(seed, i)"
  return false
end

builtins["kk.uniform"] = function(b, arguments)
  return { of("float", "kk_uniform(%s, %s)", integer(b, arguments[1]).code, integer(b, arguments[2]).code) }
end

function builtins.type(_, arguments)
  return { values.constant(values.lua_type(arguments[1] or NIL)) }
end

---@return string
local function raise(b, message, absent)
  if values.lua_type(message) == "number" then
    return b:failure("{1}", message)
  end
  return b:failure(message.kind == "string" and message.constant or absent)
end

function builtins.error(b, arguments)
  b:emit("%s", raise(b, arguments[1] or NIL, "error called"))
  return false
end

function builtins.assert(b, arguments)
  local holds = operators.truth(arguments[1] or NIL)
  if holds ~= true then
    b:emit("if (KK_UNLIKELY(!(%s))) %s", holds or 0, raise(b, arguments[2] or NIL, "assertion failed!"))
  end
  return holds ~= false and arguments
end

builtins["view.get"] = function(b, arguments)
  return { views.load(views.element(b, arguments, #arguments)) }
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

-- Adds with the hardware's own instruction, and checks the sum afterwards.
---@return kokkos.jit.Value
local function atomic_add(b, element, x)
  local dtype = element.capture.dtype
  local c_type = views.DTYPES[dtype][1]
  x = dtype:find "^float" and x
    or operators.as_integer(b, x, ("%s is %s, and cannot add {1}"):format(element.capture.name, dtype))
  local old =
    b:keep(views.widen(dtype, ("kk_add_%s(&%s, (%s)%s)"):format(dtype, views.place(element), c_type, x.code)))
  views.narrow(b, element, operators.binary(b, "+", old, x))
  return old
end

-- Each gives the value that the element had before.
for _, name in ipairs { "add", "min", "max", "exchange", "compare_exchange" } do
  builtins["kk.atomic_" .. name] = function(b, arguments)
    local element = b:keep(views.element(b, arguments, #arguments - (name == "compare_exchange" and 2 or 1)))
    local x, dtype = arguments[#arguments], element.capture.dtype
    local seen = b:new_name "seen"
    local old = views.widen(dtype, seen)
    element.capture.written, b.atomics[dtype] = true, true
    if name == "add" then
      number(b, old)
      return { atomic_add(b, element, number(b, x)) }
    end
    local replaces = name == "exchange"
      or name == "compare_exchange" and operators.compare(b, "==", old, arguments[#arguments - 1])
      or name == "min" and operators.compare(b, "<", x, old)
      or name == "max" and operators.compare(b, "<", old, x)
    local narrowed, c_type, place = views.narrow(b, element, x), views.DTYPES[dtype][1], views.place(element)
    b:emit("{ %s %s = *(volatile KK_GLOBAL %s *)&%s;", c_type, seen, c_type, place)
    b:emit(
      "while ((%s) && !kk_replace_%s(&%s, &%s, %s)) {}",
      replaces == true and 1 or replaces or 0,
      dtype,
      place,
      seen,
      narrowed
    )
    old = b:keep(old)
    b:emit "}"
    return { old }
  end
end

return builtins
