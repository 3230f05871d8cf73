-- For output that must not depend on the order of `pairs`.
local _ENV = require "kokkos.standard"

---@generic K
---@param map table<K, any>
---@param precedes? fun(a: K, b: K): boolean
---@return K[]
return function(map, precedes)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, precedes)
  return keys
end
