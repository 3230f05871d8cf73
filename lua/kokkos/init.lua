-- Parallel arrays on CPUs and GPUs. The folder types describes what is here, for editors.
--
-- The C functions are handed out as they are, not wrapped, so that errors name the caller's line.

-- Any Lua can parse this file, and so be told this before the C module fails to load.
if _VERSION and _VERSION ~= "Lua 5.4" then
  error("kokkos needs Lua 5.4, and this is " .. _VERSION, 0)
end

local core = require "kokkos.core"

core.view_metatable.__tostring = require "kokkos.format"

local load_part = require("kokkos.standard").require
core.set_loader(load_part)
for _, part in ipairs { "kokkos.parallel", "kokkos.intrinsics" } do
  for name, member in pairs((require(part))) do
    core.api[name] = member
  end
end

-- These are made of other calls, and are loaded when one is first used.
for part, names in pairs {
  matrices = { "eye", "outer", "triu", "tril", "stack", "roll", "meshgrid" },
  keys = { "unique", "group", "match" },
} do
  for _, name in ipairs(names) do
    core.api[name] = function(...)
      return load_part "kokkos.arrays.call" (part, name, ...)
    end
  end
end

---@type kokkos
return core.api
