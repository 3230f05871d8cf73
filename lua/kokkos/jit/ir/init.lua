-- The compiler's intermediate form: what one iteration of a kernel does, as plain data.
--
-- A program is a list of blocks, and each variable is set in one place. Where paths meet, a block has
-- parameters, and each jump to it gives their values. An instruction's operands are its list items.
--
--   op              fields     operands             what it does
--   compute         operation  as operations.lua    `to` = a pure function of the operands
--   convert                    x                    `to` = x, as C converts it to the type of `to`
--   load            memory     offset               `to` = an element
--   store           memory     offset, x            sets an element
--   atomic_load     memory     offset               a load that sees other threads' stores
--   atomic_add      memory     offset, x            `to` = the element before the addition
--   atomic_replace  memory     offset, seen, x      stores x if the element is `seen`; `to` = whether it did,
--                                                   and `found` = what was there. It may fail for no reason
--   fail_if         site       condition, shown...  ends the iteration with a failure, if the condition holds
--   check_index     site       index, extent        the same, unless the index is from 1 to the extent
--
-- Each block ends with one of these, as its `exit`.
--
--   jump            target     its parameters' values
--   branch          yes, no    condition            neither block has parameters
--   return                     the results
--   fail            site       shown...
local _ENV = require "kokkos.standard"

---@class kokkos.jit.Term A constant, an argument of the kernel, or else a variable.
---@field type kokkos.Dtype
---@field constant number|boolean?
---@field name string? An argument's.
---@field is_ticket boolean? The argument stands for a captured string.
---@field dimension integer? The argument is that index of the range.

---@class kokkos.jit.Memory A view's elements, or a list that belongs to the iteration.
---@field name string
---@field type kokkos.Dtype
---@field capture kokkos.jit.Capture? A view's.
---@field size integer? A list's.

---@class kokkos.jit.Statement An instruction, or an exit.
---@field op string
---@field [integer] kokkos.jit.Term
---@field to kokkos.jit.Term?
---@field found kokkos.jit.Term?
---@field operation string?
---@field memory kokkos.jit.Memory?
---@field site integer? Its place among the program's failures.
---@field is_hoisted boolean? A check that the program's `bounds` make needless, wherever they hold.
---@field target kokkos.jit.Block?
---@field yes kokkos.jit.Block?
---@field no kokkos.jit.Block?

---@class kokkos.jit.Block
---@field parameters kokkos.jit.Term[]
---@field [integer] kokkos.jit.Statement
---@field exit kokkos.jit.Statement

---@class kokkos.jit.Bound Holds if an index of the range, plus `low` and plus `high`, is within the extent.
---@field dimension integer
---@field extent kokkos.jit.Term
---@field low integer
---@field high integer

---@class kokkos.jit.Failure
---@field text string It may show two values, as {1} and {2}.
---@field shows "integer"|"float"|"ticket"? What the first of them is.

---@class kokkos.jit.Program
---@field request kokkos.jit.Request
---@field captures kokkos.jit.Capture[]
---@field blocks kokkos.jit.Block[] In the order of `ir.order`.
---@field failures kokkos.jit.Failure[]
---@field results ("int"|"float"|"bool")[]
---@field heavy boolean An iteration may take long, so iterations are not batched.
---@field large boolean? A C compiler would take long over it, so it is given one copy, to optimise less.
---@field bounds kokkos.jit.Bound[]
---@field output kokkos.jit.Memory? A view that the range overwrites in order, and never reads.

local ir = {}

local TYPES = { integer = "int64", float = "float64" }

---@param value number|boolean
---@param type kokkos.Dtype? By default, the one that Lua gives the value.
---@return kokkos.jit.Term
function ir.constant(value, type)
  return { type = type or TYPES[math.type(value)] or "bool", constant = value }
end

---@param a kokkos.jit.Term
---@param b kokkos.jit.Term
---@return boolean
function ir.is_same(a, b)
  if a.type == "float64" and b.type == "float64" and a.constant and b.constant then
    return string.pack("n", a.constant) == string.pack("n", b.constant)
  end
  local is_variable = a.constant == nil and not a.name
  return a == b or not is_variable and a.type == b.type and a.constant == b.constant and a.name == b.name
end

---@return kokkos.jit.Block
function ir.new_block()
  ---@diagnostic disable-next-line: missing-fields
  return { parameters = {} }
end

-- The blocks that can be reached from the first, each before those that it leads to, except round a
-- loop. `on_reaching` may still complete a block's exit.
---@param first kokkos.jit.Block
---@param on_reaching fun(block: kokkos.jit.Block)?
---@return kokkos.jit.Block[]
function ir.order(first, on_reaching)
  local path, finished, reached = { first }, {}, {}
  while #path > 0 do
    local block = path[#path]
    if on_reaching and not reached[block] then
      on_reaching(block)
    end
    reached[block] = true
    local exit = block.exit
    local following = exit.target or not reached[exit.yes] and exit.yes or exit.no
    if following and not reached[following] then
      path[#path + 1] = following
    else
      finished[#finished + 1], path[#path] = block, nil
    end
  end
  local blocks = {}
  for i, block in ipairs(finished) do
    blocks[#finished + 1 - i] = block
  end
  return blocks
end

-- The exits that lead to each block.
---@param program kokkos.jit.Program
---@return table<kokkos.jit.Block, kokkos.jit.Statement[]>
function ir.ways_in(program)
  local ways = {}
  for _, block in ipairs(program.blocks) do
    ways[block] = {}
  end
  for _, block in ipairs(program.blocks) do
    for _, following in ipairs { block.exit.target or block.exit.yes, block.exit.no } do
      table.insert(ways[following], block.exit)
    end
  end
  return ways
end

-- Iterates over every instruction and exit, in order.
---@param program kokkos.jit.Program
---@return fun(): kokkos.jit.Statement?
function ir.statements(program)
  local at, i = 1, 0
  return function()
    local block = program.blocks[at]
    i = i + 1
    if block and i > #block then
      at, i = at + 1, 0
      return block.exit
    end
    return block and block[i]
  end
end

return ir
