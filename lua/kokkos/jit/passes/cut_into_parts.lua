-- Cuts a large body into parts, each to become a function, since a C compiler's time grows with the square of
-- a function's size. A variable that must outlive a part gets a place among those that the body keeps.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

local USUAL_SIZE = 600

---@param blocks kokkos.jit.Block[]
---@param size integer
---@return kokkos.jit.Block[]
local function without_long_blocks(blocks, size)
  local short = {}
  for _, block in ipairs(blocks) do
    local exit, piece, length = block.exit, block, #block
    short[#short + 1] = block
    for first = size + 1, length, size do
      local following = table.move(block, first, math.min(length, first + size - 1), 1, ir.new_block())
      piece.exit, piece, short[#short + 1] = { op = "jump", target = following }, following, following
    end
    piece.exit = exit
    table.move({}, size + 1, length, size + 1, block)
  end
  return short
end

-- For each place in a list, the last one from which an exit goes back to it.
---@param blocks kokkos.jit.Block[]
---@param places table<kokkos.jit.Block, integer>
---@return table<integer, integer>
local function loop_ends(blocks, places)
  local ends = {}
  for _, block in ipairs(blocks) do
    for _, following in ipairs { block.exit.target or block.exit.yes, block.exit.no } do
      if places[following] < places[block] then
        ends[places[following]] = places[block]
      end
    end
  end
  return ends
end

-- A short loop stays whole, or each of its turns would pay for calls.
---@param blocks kokkos.jit.Block[]
---@param size integer
---@return kokkos.jit.Block[][], table<kokkos.jit.Block, integer> homes
local function group(blocks, size)
  local places, costs_before = {}, { 0 }
  for place, block in ipairs(blocks) do
    places[block], costs_before[place + 1] = place, costs_before[place] + ir.cost(block)
  end
  local ends, parts, homes, first, held_until = loop_ends(blocks, places), { {} }, {}, 1, 0
  for place, block in ipairs(blocks) do
    local cost = costs_before[place] - costs_before[first]
    if cost >= (place > held_until and size or 3 * size) then
      parts[#parts + 1], first = {}, place
    end
    if ends[place] and costs_before[ends[place] + 1] - costs_before[place] <= 2 * size then
      held_until = math.max(held_until, ends[place])
    end
    table.insert(parts[#parts], block)
    homes[block] = #parts
  end
  return parts, homes
end

-- The variables in the order in which they appear, and the first and last parts that name each.
---@param parts kokkos.jit.Block[][]
---@return kokkos.jit.Term[], table<kokkos.jit.Term, integer>, table<kokkos.jit.Term, integer>
local function find_spans(parts)
  local variables, firsts, lasts = {}, {}, {}
  local function note(terms, part)
    for _, term in ipairs(terms) do
      if not firsts[term] and not term.name and term.constant == nil then
        variables[#variables + 1], firsts[term] = term, part
      end
      lasts[term] = firsts[term] and part
    end
  end
  for part, blocks in ipairs(parts) do
    for _, block in ipairs(blocks) do
      for _, instruction in ipairs(block) do
        note(instruction, part)
        note(instruction.totals or { instruction.to, instruction.found }, part)
      end
      note(block.exit, part)
      note(block.exit.target and block.exit.target.parameters or {}, part)
    end
  end
  return variables, firsts, lasts
end

-- Places are used again, since each of a GPU's threads has them all.
---@param parts kokkos.jit.Block[][]
---@param ends table<integer, integer> Of the loops that span parts.
---@return table<kokkos.jit.Term, integer>, table<kokkos.Dtype, integer>
local function assign_places(parts, ends)
  local variables, firsts, lasts = find_spans(parts)
  local kept, counts, free, ending, begun = {}, {}, {}, {}, 1
  for _, variable in ipairs(variables) do
    local part, last, type = firsts[variable], lasts[variable], variable.type
    while begun < part do
      for _, ended in ipairs(ending[begun] or {}) do
        table.insert(free[ended.type], kept[ended])
      end
      begun = begun + 1
    end
    -- What a loop's first turn can see, its next turn may need.
    while part <= last do
      part, last = part + 1, math.max(last, ends[part] or 0)
    end
    if last > firsts[variable] then
      free[type], ending[last] = free[type] or {}, ending[last] or {}
      kept[variable] = table.remove(free[type]) or counts[type] or 0
      counts[type] = math.max(counts[type] or 0, kept[variable] + 1)
      table.insert(ending[last], variable)
    end
  end
  return kept, counts
end

---@param body kokkos.jit.Body
---@param size integer? Of a part, as `ir.cost` counts.
return function(body, size)
  if body.large then
    body.blocks = without_long_blocks(body.blocks, size or USUAL_SIZE)
    local parts, homes = group(body.blocks, size or USUAL_SIZE)
    body.parts, body.kept, body.kept_counts = parts, assign_places(parts, loop_ends(body.blocks, homes))
  end
end
