-- For output that must not depend on the order of `pairs`.
local _ENV = require "kokkos.standard"

---@generic K
---@param map table<K, any>
---@return K[]
return function(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end
