-- Lua's standard library as it was when the module was loaded. Our other Lua files take this as their
-- _ENV, since they run later, when a script may have given its own meaning to `table` or `type`.
local core = require "kokkos.core"
local error, pcall, require, setmetatable = error, pcall, require, setmetatable

local standard = {
  assert = assert,
  error = error,
  getmetatable = getmetatable,
  ipairs = ipairs,
  next = next,
  pairs = pairs,
  pcall = pcall,
  print = print,
  rawequal = rawequal,
  rawget = rawget,
  rawlen = rawlen,
  rawset = rawset,
  select = select,
  setmetatable = setmetatable,
  tonumber = tonumber,
  tostring = tostring,
  type = type,
}

for _, name in ipairs { "math", "string", "table", "utf8" } do
  local loaded, library = pcall(require, name)
  standard[name] = loaded and library or nil
end

-- When no more files can be opened, Lua reports only that the module was not found.
---@param name string
---@return any
function standard.require(name)
  core.preload(name)
  local loaded, module = pcall(require, name)
  if not loaded then
    local cause = core.descriptor_problem()
    error(cause and "cannot load " .. name .. ": " .. cause or module, 0)
  end
  return module
end

---@type _G
return setmetatable(standard, {
  __index = function(_, name)
    error("kokkos needs the standard library '" .. name .. "', which this host has left out", 0)
  end,
})
