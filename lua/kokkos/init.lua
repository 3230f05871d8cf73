-- Parallel arrays on CPUs and GPUs. The folder types describes what is here, for editors.
--
-- The C functions are handed out as they are, not wrapped, so that errors name the caller's line.

-- Any Lua can parse this file, and so be told this before the C module fails to load.
if _VERSION and _VERSION ~= "Lua 5.4" then
  error("kokkos needs Lua 5.4, and this is " .. _VERSION, 0)
end

local core = require "kokkos.core"

core.view_metatable.__tostring = require "kokkos.format"

core.set_loader(require("kokkos.standard").require)
for _, part in ipairs { "kokkos.parallel", "kokkos.intrinsics" } do
  for name, member in pairs((require(part))) do
    core.api[name] = member
  end
end

---@type kokkos
return core.api
