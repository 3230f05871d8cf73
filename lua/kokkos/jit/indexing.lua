-- Reading and writing through brackets and dots: views, local arrays and captured tables.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.operators"
local values = require "kokkos.jit.values"
local views = require "kokkos.jit.views"

local indexing = {}

local LARGEST_ARRAY = 255

local LIST_RULE = ("a kernel's tables are lists of 1 to %d items, written out in full, such as { 0, 0, 0 }"):format(
  LARGEST_ARRAY
)

-- Whether a call's results, whose number is not known yet, are the list's last items.
---@param code kokkos.jit.Instruction[]
---@param creation kokkos.jit.Instruction
---@return boolean
local function ends_in_call(code, creation)
  for pc = creation.next, #code do
    if code[pc].a == creation.a and (code[pc].op == "fill_array" or code[pc].op == "new_array") then
      return code[pc].count == -1
    end
  end
  return false
end

---@param b kokkos.jit.Builder
---@param array kokkos.jit.Value
---@param size integer
function indexing.grow_array(b, array, size)
  if size > LARGEST_ARRAY then
    b:refuse(LIST_RULE)
  end
  b.sizes[array.id] = math.max(size, b.sizes[array.id] or 0)
  b.slots[array.id] = ("[%d]"):format(math.max(1, b.sizes[array.id]))
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return kokkos.jit.Value
function indexing.new_array(b, instruction)
  if
    instruction.has_keys or instruction.size == 0 and not ends_in_call(b.frame.prototype.code, instruction)
  then
    b:refuse(LIST_RULE)
  end
  local array = { kind = "array", id = b.frame.id .. "_" .. instruction.next }
  for register, value in pairs(b:live_state(b.frame, instruction.next - 1)) do
    -- Registers from the new list's own upward are out of scope.
    if math.type(register) and register < b.frame.base + instruction.a and value.id == array.id then
      b:refuse "the list made here last time round is still in use: make both lists before the loop"
    end
  end
  indexing.grow_array(b, array, instruction.size)
  b.state.arrays = values.copy(b.state.arrays, { [array.id] = {} })
  return array
end

---@param b kokkos.jit.Builder
---@param array kokkos.jit.Value
---@param index kokkos.jit.Value
---@return string
local function array_slot(b, array, index)
  operators.need_number(b, index, "index a kernel's list with")
  local failure = "index {1} is outside the list, whose length is " .. b.sizes[array.id]
  index = operators.as_integer(b, index, failure)
  b:fail_if(("(u64)%s - 1 >= %d"):format(index.code, b.sizes[array.id]), failure, index)
  return ("%s[%s - 1]"):format(array.id, index.code)
end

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
    return views.member(b, object, key.constant)
  elseif object.kind == "view" then
    local part = views.select(b, object, key)
    return views.rank(part) == 0 and views.load(part) or part
  elseif object.kind == "shape" then
    return views.extent_at(b, object, key)
  elseif object.kind == "array" then
    return values.one_of(b.state.arrays[object.id], array_slot(b, object, key))
  elseif object.kind ~= "table" then
    refuse_indexing(b, object)
  elseif key.constant == nil then
    b:refuse(
      "%s is a Lua table, which a kernel can index only with constants: make it a view with kk.from",
      object.capture.name
    )
  end
  return b.captures:field(object.capture, key.constant)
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
  elseif object.kind == "array" then
    if value.kind == "nil" or not values.kinds_of(value) then
      b:refuse("a kernel's lists hold numbers and booleans, not a %s value", values.lua_type(value))
    end
    b:store(array_slot(b, object, key), value, true)
    local kinds = values.copy(b.state.arrays[object.id], values.kinds_of(value))
    b.state.arrays = values.copy(b.state.arrays, { [object.id] = kinds })
  elseif object.kind == "table" then
    local target = object.capture.name == "_ENV" and ("the global '%s'"):format(key.constant)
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
  elseif object.kind ~= "array" and object.kind ~= "shape" and object.kind ~= "string" then
    b:mismatch("attempt to get length of a %s value", values.lua_type(object))
  end
  return values.constant(b.sizes[object.id] or object.constant and #object.constant or views.rank(object))
end

return indexing
