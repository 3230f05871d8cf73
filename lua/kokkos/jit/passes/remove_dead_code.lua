-- Removes the instructions and parameters whose values nothing needs, and lists that nothing reads.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

local PURE = { compute = true, convert = true, load = true }

-- What the statement is there for: a variable or a list. It has an effect of its own otherwise.
---@param statement kokkos.jit.Statement
---@return table?
local function product_of(statement)
  return PURE[statement.op] and statement.to
    or statement.op == "store" and statement.memory.size and statement.memory
    or nil
end

---@param body kokkos.jit.Body
---@return table<table, true>
local function find_needed(body)
  local needed, waiting, makers, ways = {}, {}, {}, ir.ways_in(body)
  local function need(subject)
    if subject and not needed[subject] then
      needed[subject], waiting[#waiting + 1] = true, subject
    end
  end
  local function need_inputs(statement)
    need(statement.memory)
    for _, term in ipairs(statement) do
      need(term)
    end
    for _, list in ipairs(statement.lists or {}) do
      need(list)
    end
  end

  local homes, places = {}, {}
  for _, block in ipairs(body.blocks) do
    for place, parameter in ipairs(block.parameters) do
      homes[parameter], places[parameter] = block, place
    end
  end
  for statement in ir.statements(body) do
    local product = product_of(statement)
    if product then
      makers[product] = makers[product] or {}
      table.insert(makers[product], statement)
    elseif statement.op ~= "jump" then
      need_inputs(statement)
    end
  end
  while #waiting > 0 do
    local subject = table.remove(waiting)
    for _, statement in ipairs(makers[subject] or {}) do
      need_inputs(statement)
    end
    for _, jump in ipairs(ways[homes[subject]] or {}) do
      need(jump[places[subject]])
    end
  end
  return needed
end

---@param list table
---@param is_kept fun(place: integer): any
local function filter(list, is_kept)
  local count = 0
  for place, item in ipairs(list) do
    local keeps = is_kept(place)
    list[place] = nil
    if keeps then
      count = count + 1
      list[count] = item
    end
  end
end

---@param body kokkos.jit.Body
return function(body)
  local needed = find_needed(body)
  for block, jumps in pairs(ir.ways_in(body)) do
    local function is_needed(place)
      return needed[block.parameters[place]]
    end
    for _, jump in ipairs(block.parameters[1] and jumps or {}) do
      filter(jump, is_needed)
    end
    filter(block.parameters, is_needed)
    filter(block, function(place)
      local product = product_of(block[place])
      return not product or needed[product]
    end)
  end
end
