-- Kernels that make each element from those at the same place.
local _ENV = require "kokkos.standard"
local dtypes = require "kokkos.jit.ir.dtypes"
local ir = require "kokkos.jit.ir"

local elements = {}

-- An array's arguments are its memory, and then an extent and a stride for each dimension, the
-- fastest-varying first.
---@param b kokkos.jit.ArrayBuilder
---@param place kokkos.jit.Term
---@param dtype kokkos.Dtype
---@param rank integer
---@return kokkos.jit.Elements, kokkos.jit.Term offset
local function locate(b, place, dtype, rank)
  local memory, offset = b:memory(dtype), ir.constant(0)
  for d = 1, rank do
    local extent = b:integer()
    offset = b:step(offset, d < rank and b:compute("remainder", place, extent) or place, b:integer())
    place = b:compute("quotient", place, extent)
  end
  return memory, offset
end

-- The nearest float64, and what that is short by.
---@param b kokkos.jit.ArrayBuilder
---@param x kokkos.jit.Term
---@return kokkos.jit.Term, kokkos.jit.Term
local function split(b, x)
  local nearest = b:convert(x, "float64")
  if dtypes[x.type].kind == "float" or dtypes[x.type].size < 8 then
    return nearest, ir.constant(0.0)
  end
  local low = b:compute("bit_and", x, ir.constant(0xffffffff, x.type))
  local high = b:convert(b:compute("subtract", x, low), "float64")
  return nearest, b:compute("add", b:compute("subtract", high, nearest), b:convert(low, "float64"))
end

-- For two numbers that no one dtype can hold.
---@param b kokkos.jit.ArrayBuilder
---@param comparison string
---@param x kokkos.jit.Term
---@param y kokkos.jit.Term
---@return kokkos.jit.Term
local function compare_exactly(b, comparison, x, y)
  local x_nearest, x_rest = split(b, x)
  local y_nearest, y_rest = split(b, y)
  local by_rest, by_nearest = b:compute(comparison, x_rest, y_rest), b:compute(comparison, x_nearest, y_nearest)
  return b:compute("select", b:compute("equal", x_nearest, y_nearest), by_rest, by_nearest)
end

---@param b kokkos.jit.ArrayBuilder
---@param place kokkos.jit.Term
---@param operator string
---@param working kokkos.Dtype|"exact" What the operands are converted to.
---@param rank string Of every array.
---@param result kokkos.Dtype
---@param ... string Each operand's dtype, after "=" if it is one value and not an array.
function elements.map(b, place, operator, working, rank, result, ...)
  local dimensions = tonumber(rank) --[[@as integer]]
  local memory, offset = locate(b, place, result, dimensions)
  local operands = {}
  for i, word in ipairs { ... } do
    local dtype = word:match "%w+"
    local value = word == dtype and b:load(locate(b, place, dtype, dimensions)) or b:scalar(dtype)
    operands[i] = working == "exact" and value or b:convert(value, i == 3 and "bool" or dtypes[working].stored)
  end
  local value = working == "exact" and compare_exactly(b, operator, operands[1], operands[2])
    or b:compute(operator, table.unpack(operands))
  b:store(memory, offset, value)
end

---@param b kokkos.jit.ArrayBuilder
---@param x kokkos.jit.Term
---@param dtype kokkos.jit.Dtype An integer one.
---@return kokkos.jit.Term
local function fits(b, x, dtype)
  if dtypes[x.type].kind == "float" then
    local beyond = 2.0 ^ (8 * dtype.size - (dtype.kind == "signed" and 1 or 0))
    local least = ir.constant(dtype.kind == "signed" and -beyond or 0.0, x.type)
    local is_above = b:compute("less_equal", least, b:compute("trunc", x))
    return b:compute("and", is_above, b:compute("less", x, ir.constant(beyond, x.type)))
  end
  local converted = b:convert(x, dtype.name)
  local keeps_sign = b:compute(
    "equal",
    b:compute("less", ir.constant(0, dtype.name), converted),
    b:compute("less", ir.constant(0, x.type), x)
  )
  return b:compute("and", b:compute("equal", b:convert(converted, x.type), x), keeps_sign)
end

-- Between dense arrays. If it is checked, a third argument is a byte to set when a value does not fit.
---@param b kokkos.jit.ArrayBuilder
---@param place kokkos.jit.Term
---@param to kokkos.Dtype
---@param from kokkos.Dtype
---@param mode "checked"|"unchecked"
function elements.convert(b, place, to, from, mode)
  local result = b:memory(to)
  local x = b:load(b:memory(from), place)
  if mode == "unchecked" then
    b:store(result, place, x)
    return
  end
  local flag = b:memory "uint8"
  b:either(fits(b, x, dtypes[to]), function()
    b:store(result, place, x)
  end, function()
    b:store(flag, ir.constant(0), ir.constant(1, "uint8"))
  end)
end

return elements
