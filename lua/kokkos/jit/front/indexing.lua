-- Reading and writing through brackets and dots: views, lists and captured tables.
local _ENV = require "kokkos.standard"
local lists = require "kokkos.jit.front.lists"
local values = require "kokkos.jit.front.values"
local views = require "kokkos.jit.front.views"

local indexing = {}

---@param b kokkos.jit.Builder
---@param object kokkos.jit.Value
local function refuse_indexing(b, object)
  if object.kind == "string" then
    b:refuse "a kernel cannot work on strings: use a uint8 view, from kk.from"
  end
  b:mismatch(
    "attempt to index a %s value%s",
    values.lua_type(object),
    object.name and " (" .. object.name .. ")" or ""
  )
end

---@param b kokkos.jit.Builder
---@param object kokkos.jit.Value
---@param key kokkos.jit.Value
---@return kokkos.jit.Value
function indexing.get(b, object, key)
  if object.kind == "view" and key.kind == "string" then
    return views.member(b, object, values.constant_of(key))
  elseif object.kind == "view" then
    local part = views.select(b, object, key)
    return views.rank(part) == 0 and views.load(b, part) or part
  elseif object.kind == "shape" then
    return views.extent_at(b, object, key)
  elseif object.kind == "list" then
    return lists.get(b, object, key)
  elseif object.kind ~= "table" then
    refuse_indexing(b, object)
  elseif values.constant_of(key) == nil then
    b:refuse(
      "%s is a Lua table, which a kernel can index only with constants: make it a view with kk.from",
      object.capture.name
    )
  end
  return b.captures:field(object.capture, values.constant_of(key))
end

---@param b kokkos.jit.Builder
---@param object kokkos.jit.Value
---@param key kokkos.jit.Value
---@param value kokkos.jit.Value
function indexing.set(b, object, key, value)
  if object.kind == "view" then
    if views.rank(object) > 1 then
      b:refuse("a kernel cannot assign a whole row of %s: assign each element", object.capture.name)
    end
    views.store(b, views.select(b, object, key), value)
  elseif object.kind == "list" then
    lists.set(b, object, key, value)
  elseif object.kind == "table" then
    local target = object.capture.name == "_ENV" and ("the global '%s'"):format(values.constant_of(key))
      or "a field of " .. object.capture.name
    b:refuse(
      "a kernel cannot assign to %s: use a local, store into a view, or use kk.parallel_reduce",
      target
    )
  else
    refuse_indexing(b, object)
  end
end

---@param b kokkos.jit.Builder
---@param object kokkos.jit.Value
---@return kokkos.jit.Value
function indexing.length(b, object)
  if object.kind == "view" then
    return views.extent_at(b, object, values.constant(1))
  elseif object.kind == "table" then
    b:refuse("a kernel cannot take the length of the table %s: put it in a local first", object.capture.name)
  elseif object.kind ~= "list" and object.kind ~= "shape" and object.kind ~= "string" then
    b:mismatch("attempt to get length of a %s value", values.lua_type(object))
  end
  return values.constant(
    object.kind == "list" and b.lists[object.id].size
      or object.kind == "string" and #values.constant_of(object)
      or views.rank(object)
  )
end

return indexing
