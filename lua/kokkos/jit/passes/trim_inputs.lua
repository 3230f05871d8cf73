-- The front end gives a nested call every live value. This leaves it those that it uses, and lists the
-- outer lists that it reads.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param call kokkos.jit.Statement
local function trim(call)
  local is_used, lists = {}, {}
  for _, body in ipairs { call.body, call.writer } do
    for statement in ir.statements(body) do
      for _, term in ipairs(statement) do
        is_used[term.name or false] = true
      end
      for _, memory in ipairs(statement.lists or { statement.memory }) do
        if memory.size and memory.depth < body.depth and not is_used[memory] then
          is_used[memory], lists[#lists + 1] = true, memory
        end
      end
    end
  end
  local before, inputs = 2 * call.body.request.rank, {}
  for i, input in ipairs(call.inputs) do
    local value = call[before + i]
    call[before + i] = nil
    if is_used[input.name] then
      inputs[#inputs + 1] = input
      call[before + #inputs] = value
    end
  end
  call.inputs, call.lists = inputs, lists
end

---@param body kokkos.jit.Body
return function(body)
  for statement in ir.statements(body) do
    if statement.body then
      trim(statement)
    end
  end
end
