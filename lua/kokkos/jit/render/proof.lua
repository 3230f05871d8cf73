-- The condition under which a run of iterations needs none of a body's hoisted checks.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param sum kokkos.jit.Sum
---@param constant integer
---@param name_of fun(term: kokkos.jit.Term, factor: integer): string
---@return string
local function spell(sum, constant, name_of)
  local words = { ("0x%xUL"):format(constant) }
  for i, part in ipairs(sum) do
    local a, b = table.unpack(part.product or {})
    local value = a and spell(a, a.constant, name_of) .. " * " .. spell(b, b.constant, name_of)
      or ("(u64)(%s)"):format(name_of(part.term, part.factor))
    words[i + 1] = part.factor == 1 and value or ("0x%xUL * %s"):format(part.factor, value)
  end
  return "(" .. table.concat(words, " + ") .. ")"
end

-- In `low` and `high`, which are the run's ends, # stands for a dimension.
---@param body kokkos.jit.Body
---@param run kokkos.jit.Run
---@param low string
---@param high string
---@return string
return function(body, run, low, high)
  local conditions, is_listed = { "1" }, {}
  ---@param bound kokkos.jit.Bound
  ---@param is_least boolean
  local function add(bound, is_least)
    local from_0 = spell(bound.sum, (is_least and bound.low or bound.high) - 1, function(term, factor)
      local d = term.dimension
      if d and d >= run.first and d <= run.last then
        return (((factor > 0) == is_least and low or high):gsub("#", d))
      end
      return term.name --[[@as string]]
    end)
    local condition = ("(%s < (u64)%s)"):format(from_0, bound.extent.name or bound.extent.constant)
    conditions[#conditions + 1], is_listed[condition] = not is_listed[condition] and condition or nil, true
  end
  for _, bound in ipairs(body.bounds) do
    if ir.can_prove(bound, run) then
      add(bound, true)
      add(bound, false)
    end
  end
  return "(" .. table.concat(conditions, " & ") .. ")"
end
