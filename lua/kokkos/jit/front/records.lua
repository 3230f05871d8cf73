-- The tables that a kernel makes. Their fields are values like those in registers, so they take no memory.
local _ENV = require "kokkos.standard"
local values = require "kokkos.jit.front.values"

local records = {}

---@param b kokkos.jit.Builder
---@param about kokkos.jit.Table
---@return kokkos.jit.Value
function records.new(b, about)
  about.birth = b.frame and b.frame.id .. "." .. b.pc
  table.insert(b.state.tables, about)
  return { kind = about.template and "text" or "record", id = #b.state.tables, is_reference = true }
end

---@param b kokkos.jit.Builder
---@param record kokkos.jit.Value
---@return kokkos.jit.Table
function records.about(b, record)
  return b.state.tables[record.id]
end

-- A copy to change, which takes the table's place. Its fields are still the old ones.
---@param b kokkos.jit.Builder
---@param record kokkos.jit.Value
---@return kokkos.jit.Table
function records.revise(b, record)
  local about = values.copy(records.about(b, record))
  if about.is_outer then
    b:refuse "the iterations of a nested call cannot change a table that they share: use kk.scratch, or kk.parallel_reduce"
  end
  b.state.tables[record.id] = about
  return about
end

---@param b kokkos.jit.Builder
---@param record kokkos.jit.Value
---@param changes table<any, kokkos.jit.Value>
function records.put(b, record, changes)
  local about = records.revise(b, record)
  about.fields = values.copy(about.fields)
  for key, value in pairs(changes) do
    about.fields[key] = value.kind ~= "nil" and value or nil
  end
end

return records
