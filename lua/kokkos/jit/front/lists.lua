-- The lists that a kernel makes. Each has a fixed length, and keeps the parts of mixed values, of which
-- a later pass drops those that nothing reads.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"
local mixed = require "kokkos.jit.front.mixed"
local operators = require "kokkos.jit.front.operators"
local states = require "kokkos.jit.front.states"
local values = require "kokkos.jit.front.values"

local lists = {}

local LONGEST = 255
local RULE = ("a kernel's tables are lists of 1 to %d items, written out in full, such as { 0, 0, 0 }"):format(
  LONGEST
)

---@class kokkos.jit.List
---@field size integer
---@field size_by_call integer? If a call's results are its last items.
---@field memories table<string, kokkos.jit.Memory> By part.

-- Whether a call's results, whose number is not known yet, are the list's last items.
---@param code kokkos.jit.Instruction[]
---@param creation kokkos.jit.Instruction
---@return boolean
local function ends_in_call(code, creation)
  for pc = creation.next, #code do
    if code[pc].a == creation.a and (code[pc].op == "fill_list" or code[pc].op == "new_list") then
      return code[pc].count == -1
    end
  end
  return false
end

---@param b kokkos.jit.Builder
---@param id string
---@param size integer
local function grow(b, id, size)
  if size > LONGEST then
    b:refuse(RULE)
  end
  local list = b.lists[id] or { size = 0, memories = {} }
  b.lists[id], list.size = list, math.max(size, list.size)
  for _, part in ipairs(mixed.PARTS) do
    list.memories[part] = list.memories[part] or { name = b:new_name "list", type = mixed.TYPES[part] }
    list.memories[part].size = math.max(1, list.size)
  end
end

---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@return kokkos.jit.Value
function lists.new(b, instruction)
  if
    instruction.has_keys or instruction.size == 0 and not ends_in_call(b.frame.prototype.code, instruction)
  then
    b:refuse(RULE)
  end
  local id = b.frame.id .. "_" .. instruction.next
  for register, value in pairs(states.live(b.state, b.frame, instruction.next - 1).registers) do
    -- Registers from the new list's own upward are out of scope.
    if register < b.frame.base + instruction.a and value.kind == "list" and value.id == id then
      b:refuse "the list made here last time round is still in use: make both lists before the loop"
    end
  end
  grow(b, id, instruction.size)
  b.state.items[id] = nil
  return { kind = "list", id = id }
end

---@param b kokkos.jit.Builder
---@param list kokkos.jit.Value
---@param index kokkos.jit.Value
---@return kokkos.jit.Term
local function offset_of(b, list, index)
  operators.need_number(b, index, "index a kernel's list with")
  local size = b.lists[list.id].size
  local failure = "index {1} is outside the list, whose length is " .. size
  local place = operators.as_integer(b, index, failure)
  b:check_index(place, ir.constant(size), failure)
  return place.constant and ir.constant(place.constant - 1)
    or b:compute("shift_index", place, ir.constant(-1))
end

---@param b kokkos.jit.Builder
---@param list kokkos.jit.Value
---@param index kokkos.jit.Value
---@return kokkos.jit.Value
function lists.get(b, list, index)
  local offset, known, parts = offset_of(b, list, index), b.state.items[list.id], {}
  for _, part in ipairs(mixed.PARTS) do
    local memory = b.lists[list.id].memories[part]
    parts[part] = b:add({ op = "load", memory = memory, offset }, memory.type)
  end
  return known.kind == "mixed" and values.copy(known, parts) or mixed.as(b, parts, known.kind)
end

---@param value kokkos.jit.Value
---@return boolean
function lists.can_hold(value)
  return (values.kinds_of(value) or values.BITS["nil"]) & values.BITS["nil"] == 0
end

---@param b kokkos.jit.Builder
---@param list kokkos.jit.Value
---@param index kokkos.jit.Value
---@param value kokkos.jit.Value
function lists.set(b, list, index, value)
  if not lists.can_hold(value) then
    b:refuse("a kernel's lists hold numbers and booleans, not a %s value", values.lua_type(value))
  end
  local offset, parts = offset_of(b, list, index), mixed.parts_of(b, value)
  for _, part in ipairs(mixed.PARTS) do
    b:add { op = "store", memory = b.lists[list.id].memories[part], offset, parts[part] }
  end
  local own = { kind = value.kind, kinds = value.kinds, rare = value.rare }
  local known = b.state.items[list.id] or own
  b.state.items[list.id] =
    values.join(known, own, values.is_usually_float(known) or values.is_usually_float(own))
end

-- Stores the items of a constructor.
---@param b kokkos.jit.Builder
---@param instruction kokkos.jit.Instruction
---@param list kokkos.jit.Value
---@param items kokkos.jit.Value[]
function lists.fill(b, instruction, list, items)
  local size, about = instruction.filled + #items, b.lists[list.id]
  if instruction.count < 0 then
    if size == 0 or size ~= (about.size_by_call or size) then
      b:refuse "a list's last item is a call whose number of results varies: put it in parentheses"
    end
    about.size_by_call = size
  end
  grow(b, list.id, size)
  for i, item in ipairs(items) do
    lists.set(b, list, values.constant(instruction.filled + i), item)
  end
end

return lists
