-- What the compiler knows of a value, and of all registers at one point: a state.
--
-- Numbers and booleans live in C variables; everything else is known at compile time. Values are
-- never changed once made.
local _ENV = require "kokkos.standard"

---@class kokkos.jit.Value
---@field kind "int"|"float"|"bool"|"nil"|"mixed"|"string"|"view"|"shape"|"table"|"array"|"function"|"builtin"|"other"
---@field code string? A C expression: the value, or a view's offset.
---@field constant any
---@field dimension integer? With `offset`: it is that index of the range, plus the offset.
---@field offset integer?
---@field kinds table<string, true>? What a mixed value may be. Its C variables end in `slot`.
---@field slot string?
---@field rare string? A kind that a mixed value has only in corner cases.
---@field id string? Tells apart the values of one kind that are known at compile time.
---@field [string] any

---@class kokkos.jit.State
---@field [integer] kokkos.jit.Value By register, counted across all inlined calls.
---@field arrays table<string, table<string, true>> The kinds that each local array may hold.
---@field top integer? The last result of a call whose results are all wanted.
---@field rare boolean? Only a corner case leads here, so this path does not decide result types.

local values = {}

values.NIL = { kind = "nil" }
values.TAGS = { ["nil"] = 0, bool = 1, int = 2, float = 3 }
values.KINDS = { "int", "float", "bool", "nil" }

local LUA_TYPES = {
  int = "number",
  float = "number",
  bool = "boolean",
  array = "table",
  shape = "table",
  builtin = "function",
  view = "userdata",
  other = "userdata",
}

---@param value kokkos.jit.Value
---@return string
function values.lua_type(value)
  return LUA_TYPES[value.kind] or value.kind
end

---@param kind string
---@param format string
---@return kokkos.jit.Value
function values.of(kind, format, ...)
  return { kind = kind, code = "(" .. format:format(...) .. ")" }
end

---@param constant nil|boolean|number|string
---@return kokkos.jit.Value
function values.constant(constant)
  if constant == nil then
    return values.NIL
  elseif type(constant) == "string" then
    return { kind = "string", constant = constant, id = ("%q"):format(constant) }
  elseif type(constant) == "boolean" then
    return { kind = "bool", constant = constant, code = constant and "1" or "0" }
  elseif math.type(constant) == "integer" then
    local code = (constant == math.mininteger and "(i64)0x%xUL" or "(%dL)"):format(constant)
    return { kind = "int", constant = constant, code = code }
  end
  -- Digits of the bits, where "%a" would follow the locale.
  local bits = string.unpack("j", string.pack("n", constant))
  return { kind = "float", constant = constant, code = ("kk_float(0x%xUL)"):format(bits) }
end

---@param original table
---@param changes table?
---@return any
function values.copy(original, changes)
  local copy = {}
  for _, source in ipairs { original, changes } do
    for key, field in pairs(source) do
      copy[key] = field
    end
  end
  return copy
end

-- The kinds that a number, boolean, nil or mixed value may have; nil for any other value.
---@param value kokkos.jit.Value
---@return table<string, true>?
function values.kinds_of(value)
  return value.kinds or values.TAGS[value.kind] and { [value.kind] = true } or nil
end

-- The value of that kind in a slot's C variables.
---@param kind string
---@param slot string
---@return kokkos.jit.Value
function values.in_slot(kind, slot)
  return kind == "nil" and values.NIL or { kind = kind, code = (kind == "float" and "f" or "i") .. slot }
end

---@param kinds table<string, true>
---@param slot string
---@return kokkos.jit.Value
function values.one_of(kinds, slot)
  local first = next(kinds) --[[@as string]]
  return next(kinds, first) and { kind = "mixed", kinds = kinds, slot = slot } or values.in_slot(first, slot)
end

---@param kinds table<string, true>
---@return string
local function kinds_key(kinds)
  return (kinds.int and "i" or "")
    .. (kinds.float and "f" or "")
    .. (kinds.bool and "b" or "")
    .. (kinds["nil"] and "n" or "")
end

---@param value kokkos.jit.Value
---@param coarse boolean? Takes all numbers, booleans and nil for the same.
---@return string
function values.key(value, coarse)
  local kinds = values.kinds_of(value)
  if not kinds then
    return value.kind .. value.id
  elseif coarse then
    return "scalar"
  end
  local constant = value.constant ~= nil and ("%q"):format(value.constant)
  return ("%s,%s,%s,%s,%s"):format(kinds_key(kinds), constant, value.dimension, value.offset, value.rare)
end

-- Equal for states that can share code.
---@param state kokkos.jit.State
---@param coarse boolean? Equal for states that can be joined.
---@return string
function values.state_key(state, coarse)
  local parts = {}
  for register, value in pairs(state) do
    if math.type(register) then
      parts[#parts + 1] = register .. "=" .. values.key(value, coarse)
    end
  end
  for id, kinds in pairs(coarse and {} or state.arrays) do
    parts[#parts + 1] = id .. kinds_key(kinds)
  end
  table.sort(parts)
  return ("%s %s %s"):format(table.concat(parts, " "), state.top, not coarse and state.rare)
end

-- The least general state that covers both. Their coarse keys must be equal.
---@param state kokkos.jit.State
---@param other kokkos.jit.State
---@return kokkos.jit.State
function values.join(state, other)
  local joined = values.copy(state, { arrays = values.copy(state.arrays) })
  joined.rare = state.rare and other.rare
  for register, value in pairs(state) do
    if math.type(register) and values.key(value) ~= values.key(other[register]) then
      local kinds = values.copy(values.kinds_of(value) or {}, values.kinds_of(other[register]))
      joined[register] = values.one_of(kinds, tostring(register))
    end
  end
  for id, kinds in pairs(other.arrays) do
    joined.arrays[id] = values.copy(kinds, state.arrays[id])
  end
  return joined
end

return values
