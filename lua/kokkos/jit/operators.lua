-- Lua's operators on numbers, exactly, as C expressions. The kk_ functions are in prelude.lua.
local _ENV = require "kokkos.standard"
local values = require "kokkos.jit.values"
local of = values.of

local operators = {}

local LARGEST_OFFSET = 1 << 31

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@param action string
function operators.need_number(b, value, action)
  if value.kind == "view" then
    b:mismatch("attempt to %s a view (%s): index it first", action, value.capture.name)
  elseif value.kind ~= "int" and value.kind ~= "float" then
    b:mismatch(
      "attempt to %s a %s value%s",
      action,
      values.lua_type(value),
      value.name and " (" .. value.name .. ")" or ""
    )
  end
end

---@param value kokkos.jit.Value
---@return string
function operators.as_float(value)
  return value.kind == "int" and "(double)" .. value.code or value.code --[[@as string]]
end
local as_float = operators.as_float

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@param failure string
---@return kokkos.jit.Value
function operators.as_integer(b, value, failure)
  if value.kind == "int" then
    return value
  end
  b:fail_if(("!kk_is_integer(%s)"):format(value.code), failure, value)
  return of("int", "(i64)%s", value.code)
end

-- An index of the range plus a constant stays known as that, so that its bounds checks can be proved.
---@return kokkos.jit.Value?
local function shifted_index(operator, x, y)
  if operator == "+" and x.constant then
    x, y = y, x
  end
  if
    operator == "*"
    or not x.dimension
    or not y.constant
    or y.constant < -LARGEST_OFFSET
    or y.constant > LARGEST_OFFSET
  then
    return nil
  end
  local shift = operator == "+" and y.constant or -y.constant
  return {
    kind = "int",
    code = ("(%s + %dL)"):format(x.code, shift),
    dimension = x.dimension,
    offset = x.offset + shift,
  }
end

local BITWISE = {
  ["&"] = "%s & %s",
  ["|"] = "%s | %s",
  ["~"] = "%s ^ %s",
  ["<<"] = "kk_shift(%s, %s)",
  [">>"] = "kk_shift(%s, (i64)-(u64)%s)",
}
local ON_FLOATS =
  { ["%"] = "kk_float_modulo(%s, %s)", ["//"] = "KK_MATH(floor)(%s / %s)", ["^"] = "kk_power(%s, %s)" }
local NOT_INTEGRAL = "number {1} has no integer representation"

---@param b kokkos.jit.Builder
---@param operator string
---@param x kokkos.jit.Value
---@param y kokkos.jit.Value
---@return kokkos.jit.Value
function operators.binary(b, operator, x, y)
  local action = BITWISE[operator] and "perform bitwise operation on" or "perform arithmetic on"
  operators.need_number(b, x, action)
  operators.need_number(b, y, action)
  if BITWISE[operator] then
    x, y = operators.as_integer(b, x, NOT_INTEGRAL), operators.as_integer(b, y, NOT_INTEGRAL)
    return of("int", BITWISE[operator], x.code, y.code)
  elseif x.kind == "float" or y.kind == "float" or operator == "/" or operator == "^" then
    return of("float", ON_FLOATS[operator] or ("%s " .. operator .. " %s"), as_float(x), as_float(y))
  elseif operator == "//" or operator == "%" then
    if not y.constant or y.constant == 0 then
      b:fail_if(y.code .. " == 0", ("attempt to perform 'n%s0'"):format(operator))
    end
    return of("int", operator == "%" and "kk_modulo(%s, %s)" or "kk_divide(%s, %s)", x.code, y.code)
  end
  return shifted_index(operator, x, y) or of("int", "(i64)((u64)%s %s (u64)%s)", x.code, operator, y.code)
end

---@param b kokkos.jit.Builder
---@param x kokkos.jit.Value
---@return kokkos.jit.Value
function operators.negate(b, x)
  operators.need_number(b, x, "perform arithmetic on")
  return of(x.kind, x.kind == "int" and "(i64)-(u64)%s" or "-%s", x.code)
end

---@param b kokkos.jit.Builder
---@param x kokkos.jit.Value
---@return kokkos.jit.Value
function operators.complement(b, x)
  return operators.binary(b, "~", x, values.constant(-1))
end

-- A C condition, or a boolean when the outcome is known now.
---@param value kokkos.jit.Value
---@return string|boolean
function operators.truth(value)
  if value.kind == "bool" then
    return value.constant == nil and value.code --[[@as string]] or value.constant
  end
  return value.kind ~= "nil"
end

local MIXED_COMPARISONS = {
  int = { ["<"] = "kk_less(%s, %s)", ["<="] = "kk_at_most(%s, %s)", ["=="] = "kk_equal(%s, %s)" },
  float = { ["<"] = "kk_greater(%s, %s)", ["<="] = "kk_at_least(%s, %s)", ["=="] = "kk_equal(%s, %s)" },
}

---@param b kokkos.jit.Builder
---@param operator "=="|"<"|"<="
---@param x kokkos.jit.Value
---@param y kokkos.jit.Value
---@return string|boolean
function operators.compare(b, operator, x, y)
  local x_type, y_type = values.lua_type(x), values.lua_type(y)
  if operator == "==" and x_type ~= y_type then
    return false
  elseif operator == "==" and (x.kind == "nil" or x.kind == "string") then
    return x.constant == y.constant
  elseif operator == "==" and x_type ~= "number" and x_type ~= "boolean" then
    b:refuse "a kernel cannot compare views, tables or functions: compare them outside it"
  elseif operator ~= "==" then
    operators.need_number(b, x, "compare")
    operators.need_number(b, y, "compare")
  end
  local integer, float = x.kind == "int" and x or y, x.kind == "int" and y or x
  local exact_as_float = math.type(integer.constant)
    and integer.constant >= -(1 << 53)
    and integer.constant <= 1 << 53
  if x.kind == y.kind then
    return ("%s %s %s"):format(x.code, operator, y.code)
  elseif exact_as_float then
    return ("%s %s %s"):format(as_float(x), operator, as_float(y))
  end
  return MIXED_COMPARISONS[x.kind][operator]:format(integer.code, float.code)
end

return operators
