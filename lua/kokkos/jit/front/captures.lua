-- What a kernel reads from outside: upvalues, globals, fields of tables, and kk.map's operands.
--
-- Each is recorded as a step from an earlier one. At every launch, C repeats the steps, checks each
-- value against what is expected here, and passes on the numbers, booleans and views as arguments.
local _ENV = require "kokkos.standard"
local core = require "kokkos.core"
local ir = require "kokkos.jit.ir"
local values = require "kokkos.jit.front.values"

---@class kokkos.jit.Capture
---@field number integer
---@field source "upvalue"|"field"|"operand"
---@field parent integer An earlier capture's number, or 0 for the kernel's function.
---@field key any
---@field expect "int"|"float"|"bool"|"view"|"table"|"string"|"function"|"same"
---@field value any Dropped once the kernel is cached, which must keep nothing of the script alive.
---@field name string For messages.
---@field dtype kokkos.Dtype?
---@field rank integer?
---@field contiguous boolean? Along its last dimension.
---@field written boolean?
---@field is_message boolean? A string that a failure may show. Its argument is a ticket for its text.

---@class kokkos.jit.Captures
---@field list kokkos.jit.Capture[]
---@field known table<string, kokkos.jit.Value>
---@field builtins table<function, string>
local Captures = {}
Captures.__index = Captures

---@param builtins table<function, string> The name of each function that the compiler knows itself.
---@return kokkos.jit.Captures
function Captures.new(builtins)
  return setmetatable({ list = {}, known = {}, builtins = builtins }, Captures)
end

---@param capture kokkos.jit.Capture
---@return kokkos.jit.Value
function Captures:classify(capture)
  local value, id = capture.value, tostring(capture.number)
  local kind = math.type(value) == "integer" and "int"
    or math.type(value)
    or type(value) == "boolean" and "bool"
  capture.expect = "same"
  if kind then
    capture.expect = kind --[[@as "int"]]
    return values.of { type = values.TYPES[kind], name = "a" .. id }
  elseif value == nil then
    return { kind = "nil", name = capture.name }
  elseif type(value) == "string" then
    capture.expect = "string"
    return { kind = "string", id = id, capture = capture, name = capture.name }
  elseif self.builtins[value] then
    return { kind = "builtin", id = self.builtins[value] }
  elseif type(value) == "table" then
    capture.expect = "table"
    return { kind = "table", id = id, capture = capture }
  elseif type(value) == "function" and core.source_of(value) then
    capture.expect = "function"
    return { kind = "function", id = id, capture = capture }
  elseif type(value) == "userdata" and getmetatable(value) == core.view_metatable then
    if not value:is_open() then
      error { refusal = capture.name .. " is a closed view" }
    end
    capture.expect, capture.dtype, capture.rank = "view", value.dtype, value.rank
    capture.contiguous = value.rank > 0 and value:stride(value.rank) == 1
    local memory =
      { name = "a" .. id, type = value.dtype == "bool" and "uint8" or value.dtype, capture = capture }
    return {
      kind = "view",
      id = id .. ".0",
      capture = capture,
      memory = memory,
      depth = 0,
      term = ir.constant(0),
    }
  end
  return { kind = "other", id = id, capture = capture }
end

---@param source "upvalue"|"field"|"operand"
---@param parent integer
---@param key any
---@param name string
---@param value any
---@return kokkos.jit.Value
function Captures:add(source, parent, key, name, value)
  local path = ("%s %d %q"):format(source, parent, key)
  if not self.known[path] then
    local capture = {
      number = #self.list + 1,
      source = source,
      parent = parent,
      key = key,
      name = name,
      value = value,
      expect = "same",
    }
    self.list[capture.number] = capture
    self.known[path] = self:classify(capture)
  end
  return self.known[path]
end

---@param owner kokkos.jit.Capture A function's.
---@param index integer
---@return kokkos.jit.Value
function Captures:upvalue(owner, index)
  local name, value = core.upvalue(owner.value, index)
  return self:add("upvalue", owner.number, index, name:find "^%(" and "an upvalue" or name, value)
end

---@param owner kokkos.jit.Capture A table's.
---@param key string|number|boolean
---@return kokkos.jit.Value
function Captures:field(owner, key)
  local name = type(key) == "string" and owner.name .. "." .. key or ("%s[%s]"):format(owner.name, key)
  return self:add("field", owner.number, key, (name:gsub("^_ENV%.", "")), owner.value[key])
end

return Captures
