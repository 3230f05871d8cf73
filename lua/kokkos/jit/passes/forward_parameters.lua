-- Where a block's parameter can have only one value, its users get that value instead. The front end
-- passes every live register through every block, so this is what makes the output linear.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param term kokkos.jit.Term
---@param replaced table<kokkos.jit.Term, kokkos.jit.Term>
---@return kokkos.jit.Term
local function resolve(term, replaced)
  local last = term
  while replaced[last] do
    last = replaced[last]
  end
  replaced[term] = last ~= term and last or nil
  return last
end

-- A parameter that comes round a loop unchanged does not count as another value.
---@param parameter kokkos.jit.Term
---@param place integer
---@param jumps kokkos.jit.Statement[]
---@param replaced table<kokkos.jit.Term, kokkos.jit.Term>
---@return kokkos.jit.Term?
local function only_value(parameter, place, jumps, replaced)
  local only = nil
  for _, jump in ipairs(jumps) do
    local value = resolve(jump[place], replaced)
    if value ~= parameter and value ~= only then
      if only and not ir.is_same(value, only) then
        return nil
      end
      only = value
    end
  end
  return only
end

---@param body kokkos.jit.Body
return function(body)
  local ways, replaced = ir.ways_in(body), {}
  repeat
    local changed = false
    for _, block in ipairs(body.blocks) do
      for place, parameter in ipairs(block.parameters) do
        if not replaced[parameter] then
          replaced[parameter] = only_value(parameter, place, ways[block], replaced)
          changed = changed or replaced[parameter] ~= nil
        end
      end
    end
  until not changed
  for statement in ir.statements(body) do
    for i, term in ipairs(statement) do
      statement[i] = replaced[term] and resolve(term, replaced) or term
    end
  end
end
