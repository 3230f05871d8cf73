-- Metatables are known at compile time, so a metamethod is an ordinary helper.
local _ENV = require "kokkos.standard"
local packed = require "kokkos.jit.front.packed"
local records = require "kokkos.jit.front.records"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

local metatables = {}

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@return kokkos.jit.Value?
function metatables.of(b, value)
  local found = value.kind == "record" and records.about(b, value).fields[states.METATABLE]
    or value.kind == "table" and b.captures:about(value.capture, "metatable")
    or value.kind == "packed" and packed.metatable(b, value)
  return found and found.kind ~= "nil" and found or nil
end

---@param b kokkos.jit.Builder
---@param value kokkos.jit.Value
---@param event string
---@return kokkos.jit.Value?
function metatables.find(b, value, event)
  local metatable = metatables.of(b, value)
  local found = metatable and metatable.kind == "record" and records.about(b, metatable).fields[event]
    or metatable and metatable.kind == "table" and b.captures:field(metatable.capture, event, true)
  return found and found.kind ~= "nil" and found or nil
end

-- Whether two tables are one.
---@param b kokkos.jit.Builder
---@param x kokkos.jit.Value
---@param y kokkos.jit.Value
---@return kokkos.jit.Term
function metatables.are_identical(b, x, y)
  if x.kind == "record" or y.kind == "record" then
    return values.constant(x.kind == y.kind and x.id == y.id).term
  elseif x.kind == "table" and y.kind == "table" then
    return b.captures:equality(x.capture, y.capture).term
  end
  local function address(value)
    return value.kind == "packed" and packed.address(b, value) or b.captures:about(value.capture, "address").term
  end
  return b:compute("equal", address(x), address(y))
end

return metatables
