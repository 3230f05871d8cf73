-- What the front end knows of all registers at one point of a function: a state.
local _ENV = require "kokkos.standard"
local values = require "kokkos.jit.front.values"

---@class kokkos.jit.State
---@field registers table<integer, kokkos.jit.Value> Counted across all inlined calls.
---@field items table<string, kokkos.jit.Value> What is known of the items of each list that has any.
---@field top integer? The last result of a call whose results are all wanted.
---@field rare boolean? Only a corner case leads here, so this path does not decide result types.

local states = {}

---@param state kokkos.jit.State
---@return kokkos.jit.State
function states.copy(state)
  return values.copy(state, { registers = values.copy(state.registers), items = values.copy(state.items) })
end

-- The state without the frame's dead registers.
---@param state kokkos.jit.State
---@param frame kokkos.jit.Frame
---@param pc integer
---@return kokkos.jit.State
function states.live(state, frame, pc)
  local registers, items, base, is_live = {}, {}, frame.base, frame.flow.is_live
  for register, value in pairs(state.registers) do
    if register < base or state.top or is_live(pc, register - base) then
      registers[register] = value
      if value.kind == "list" then
        items[value.id] = state.items[value.id]
      end
    end
  end
  return { registers = registers, items = items, top = state.top, rare = state.rare }
end

---@param a table<any, kokkos.jit.Value>
---@param b table<any, kokkos.jit.Value>
---@param test fun(a: kokkos.jit.Value, b: kokkos.jit.Value): boolean
---@return boolean
local function all_pairs_pass(a, b, test)
  for key, value in pairs(a) do
    local other = b[key]
    if value ~= other and not (other and test(value, other)) then
      return false
    end
  end
  for key in pairs(b) do
    if not a[key] then
      return false
    end
  end
  return true
end

-- Whether the same code serves both.
---@param a kokkos.jit.State
---@param b kokkos.jit.State
---@return boolean
function states.are_alike(a, b)
  return a.top == b.top
    and a.rare == b.rare
    and all_pairs_pass(a.registers, b.registers, values.are_alike)
    and all_pairs_pass(a.items, b.items, values.are_alike)
end

-- Whether they differ only in their numbers, booleans and nils.
---@param a kokkos.jit.State
---@param b kokkos.jit.State
---@return boolean
function states.can_join(a, b)
  return a.top == b.top and all_pairs_pass(a.registers, b.registers, values.can_join)
end

-- The least general state that covers both.
---@param a kokkos.jit.State
---@param b kokkos.jit.State
---@return kokkos.jit.State
function states.join(a, b)
  local joined = states.copy(a)
  joined.rare = a.rare and b.rare
  -- Where a rare path meets a usual one, its floats are rare too.
  local a_counts, b_counts = not a.rare or joined.rare, not b.rare or joined.rare
  for _, part in ipairs { "registers", "items" } do
    for key, other in pairs(b[part]) do
      local own = a[part][key] or other
      local is_usual = a_counts and values.is_usually_float(own)
        or b_counts and values.is_usually_float(other)
      joined[part][key] = values.join(own, other, is_usual or false)
    end
  end
  return joined
end

return states
