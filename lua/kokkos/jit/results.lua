-- What a kernel's function returns. Each result's type is settled once every return has been seen.
local _ENV = require "kokkos.standard"
local operators = require "kokkos.jit.operators"
local values = require "kokkos.jit.values"

local results = {}

local MOST_RESULTS = 8

---@param b kokkos.jit.Builder
---@param returned kokkos.jit.Value[]
local function check_count(b, returned)
  local request = b.request
  local expected = request.kind ~= "reduce" and 1
    or #request.ops > 1 and #request.ops
    or b.returns[1] and #b.returns[1]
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
  local kind = b.request.kind
  b.completes = true
  if kind == "for" then
    return b:emit "return;"
  end
  check_count(b, returned)
  for _, value in ipairs(returned) do
    if value.kind == "bool" and kind ~= "map" then
      b:mismatch "the function must return numbers: to count, return condition and 1 or 0"
    elseif values.lua_type(value) ~= "number" and value.kind ~= "bool" then
      b:mismatch("the function must return a number, not a %s value", values.lua_type(value))
    end
  end
  b.returns[#b.returns + 1] =
    values.copy(returned, { rare = b.state.rare, where = b.where, line = #b.lines + 1 })
  b:emit "return;"
end

---@param b kokkos.jit.Builder
---@param position integer
---@return "int"|"float"|"bool"
local function settle_kind(b, position)
  local kinds = {}
  for _, site in ipairs(b.returns) do
    local kind = site[position].kind
    kinds[kind] = kinds[kind] or not site.rare or kind ~= "float"
    if kinds.bool and (kinds.int ~= nil or kinds.float ~= nil) then
      b.where = site.where
      b:refuse "the function returns a boolean on one path and a number on another"
    end
  end
  if b.request.kind == "values" then
    return "float"
  end
  return kinds.bool and "bool"
    or (b.request.kind == "integers" or kinds.int and not kinds.float) and "int"
    or "float"
end

-- Writes the return statements, and gives the results' kinds.
---@param b kokkos.jit.Builder
---@return string[]
function results.settle(b)
  local kinds, lines = {}, b.lines
  for position = 1, b.returns[1] and #b.returns[1] or b.request.kind == "for" and 0 or math.max(1, #b.request.ops) do
    kinds[position] = settle_kind(b, position)
  end
  for _, site in ipairs(b.returns) do
    b.lines, b.where = {}, site.where
    for position, value in ipairs(site) do
      if kinds[position] == "int" then
        value = operators.as_integer(
          b,
          value,
          "the result {1} is not an integer (x // 1 rounds down and stays a float)"
        )
      end
      b:emit("item->value%d = %s;", position, value.code)
    end
    lines[site.line] = table.concat(b.lines, "\n") .. "\nreturn;"
  end
  b.lines = lines
  return kinds
end

return results
