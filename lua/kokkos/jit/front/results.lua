-- What a kernel's function returns. Each result's type is settled once every return has been seen.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.front.operators"
local values = require "kokkos.jit.front.values"

local results = {}

local MOST_RESULTS = 8

---@param b kokkos.jit.Builder
---@param returned kokkos.jit.Value[]
local function check_count(b, returned)
  local request = b.region.request
  local expected = request.kind ~= "reduce" and request.kind ~= "map" and 1 or #request.ops > 1 and #request.ops or b.region.result_count
  if #returned == 0 then
    b:mismatch "the function must return a value, on every path"
  elseif #returned > MOST_RESULTS then
    b:refuse("the function returns %d values, and the limit is %d", #returned, MOST_RESULTS)
  elseif expected and #returned ~= expected then
    b:refuse(
      "the function returns %d values here, where %d %s expected",
      #returned,
      expected,
      expected == 1 and "is" or "are"
    )
  end
end

---@param b kokkos.jit.Builder
---@param returned kokkos.jit.Value[]
function results.add(b, returned)
  local kind = b.region.request.kind
  if kind == "for" then
    returned = {}
  else
    check_count(b, returned)
  end
  for _, value in ipairs(returned) do
    if value.kind == "bool" and kind ~= "map" then
      b:mismatch "the function must return numbers: to count, return condition and 1 or 0"
    elseif values.lua_type(value) ~= "number" and value.kind ~= "bool" then
      b:mismatch("the function must return a number, not a %s value", values.lua_type(value))
    end
  end
  b.region.result_count = #returned
  b.block.exit = { op = "return" }
  b.endings[b.block] = { returned = returned, state = b.state, where = b.where }
end

---@param b kokkos.jit.Builder
---@param returning kokkos.jit.Block[]
---@param position integer
---@return "int"|"float"|"bool"
local function settle_kind(b, returning, position)
  local kinds, is_usually_float, BITS = 0, false, values.BITS
  for _, block in ipairs(returning) do
    local ending = b.endings[block]
    local value = ending.returned[position]
    kinds = kinds | values.kinds_of(value)
    is_usually_float = is_usually_float or not ending.state.rare and values.is_usually_float(value)
    if kinds & BITS.bool ~= 0 and kinds ~= BITS.bool then
      b.where = ending.where
      b:refuse "the function returns a boolean on one path and a number on another"
    end
  end
  local kind, earlier = b.region.request.kind, b.region.earlier_results
  if kind == "values" or earlier and (earlier[position] or ""):find "^float" then
    return "float"
  end
  return kinds == BITS.bool and "bool"
    or (kind == "integers" or kinds & BITS.int ~= 0 and not is_usually_float) and "int"
    or "float"
end

-- Completes the blocks' returns, and gives the results' types. What a kernel's own function adds up or
-- scans is in float64, whatever its precision.
---@param b kokkos.jit.Builder
---@param returning kokkos.jit.Block[]
---@return kokkos.Dtype[]
function results.settle(b, returning)
  local kinds, types, request = {}, {}, b.region.request
  for position = 1, b.region.result_count or request.kind == "for" and 0 or math.max(1, #request.ops) do
    kinds[position] = settle_kind(b, returning, position)
    local is_widened = kinds[position] == "float" and not b.region.outer and request.kind ~= "map"
    types[position] = is_widened and "float64" or b.types[kinds[position]]
  end
  for _, block in ipairs(returning) do
    b.block, b.where = block, b.endings[block].where
    for position, value in ipairs(b.endings[block].returned) do
      block.exit[position] = kinds[position] == "float" and b:convert(operators.as_float(b, value), types[position])
        or kinds[position] == "bool" and value.term
        or operators.as_integer(b, value, "the result {1} is not an integer (x // 1 rounds down and stays a float)")
    end
  end
  return types
end

return results
