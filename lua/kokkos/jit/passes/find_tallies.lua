-- Finds the views that a kernel only adds to, wanting no old value. If one is small, each task or block
-- can add to a copy of its own, and add that to the view once.
local _ENV = require "kokkos.standard"
local ir = require "kokkos.jit.ir"

---@param program kokkos.jit.Program
return function(program)
  if program.depth > 0 then
    return
  end
  local first, is_used_otherwise = {}, {}
  for _, body in ipairs(ir.bodies(program)) do
    for statement in ir.statements(body) do
      local capture = statement.memory and statement.memory.capture
      if capture and statement.op == "tally" then
        first[capture] = first[capture] or statement
      elseif capture then
        is_used_otherwise[capture] = true
      end
    end
  end
  program.tallies = {}
  for _, capture in ipairs(program.captures) do
    if first[capture] and not is_used_otherwise[capture] then
      capture.is_tallied = true
      table.insert(program.tallies, first[capture])
    end
  end
end
