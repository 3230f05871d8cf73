-- Removes an instruction that repeats one which every path to it has passed. A C compiler would too, but
-- formulas from a computer algebra system repeat so much that it would take long to read them.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

local PURE = { compute = true, convert = true, load = true, check_index = true, fail_if = true }

-- Gives a test of whether every path to the second place passes the first.
---@param blocks kokkos.jit.Block[]
---@return fun(a: integer, b: integer): boolean
local function dominance_in(blocks)
  local dominators, sizes, starts, taken = ir.dominators(blocks), {}, { 0 }, { 1 }
  for place = #blocks, 1, -1 do
    sizes[place] = (sizes[place] or 0) + 1
    if place > 1 then
      sizes[dominators[place]] = (sizes[dominators[place]] or 0) + sizes[place]
    end
  end
  -- Numbered so that the blocks which one dominates follow it without a gap.
  for place = 2, #blocks do
    local above = dominators[place]
    starts[place], taken[place] = starts[above] + taken[above], 1
    taken[above] = taken[above] + sizes[place]
  end
  return function(a, b)
    return starts[a] <= starts[b] and starts[b] < starts[a] + sizes[a]
  end
end

---@param instruction kokkos.jit.Statement
---@param era integer Memory has not changed within one.
---@return string
local function key_of(instruction, era)
  local words = { instruction.operation or instruction.op, instruction.to and instruction.to.type or "" }
  words[3] = instruction.memory and ("%p %d %s"):format(instruction.memory, era, instruction.within) or ""
  for i, term in ipairs(instruction) do
    local constant = term.constant
    words[3 + i] = term.name
      or constant == nil and ("%p"):format(term)
      or term.type .. (math.type(constant) == "float" and string.pack("n", constant) or tostring(constant))
  end
  return table.concat(words, " ")
end

---@param body kokkos.jit.Body
---@return boolean
local function has_effects(body)
  for statement in ir.statements(body) do
    if statement.body or statement.memory and statement.op ~= "load" then
      return true
    end
  end
  return false
end

---@param body kokkos.jit.Body
return function(body)
  local dominates, memory_changes = dominance_in(body.blocks), has_effects(body)
  local latest, homes, replaced, era = {}, {}, {}, 0
  local function update(statement)
    for i, term in ipairs(statement) do
      statement[i] = replaced[term] or term
    end
  end
  for place, block in ipairs(body.blocks) do
    local instructions = table.move(block, 1, #block, 1, {})
    table.move({}, 1, #block, 1, block)
    era = era + (memory_changes and 1 or 0)
    local count = 0
    for _, instruction in ipairs(instructions) do
      update(instruction)
      local key = PURE[instruction.op] and key_of(instruction, era)
      if key and latest[key] and dominates(homes[key], place) then
        replaced[instruction.to or false] = latest[key].to
      else
        latest[key or false], homes[key or false], count = instruction, place, count + 1
        block[count], era = instruction, era + (key and 0 or 1)
      end
    end
    update(block.exit)
  end
end
