-- Names for the specs' shared regions, which must not meet those of another run.
local shell = require "spec.support.shell"

local regions = {}

local PREFIX = "spec-" .. os.getenv("KK_SPEC_SCRATCH"):match "%w+$" .. "-"
local FOLDER = "/dev/shm/kokkos." .. shell.output({ "id", "-u" }):match "%d+" .. "."
local names_given = 0

function regions.name()
  names_given = names_given + 1
  return PREFIX .. names_given
end

function regions.path(name)
  return FOLDER .. name
end

function regions.exists(name)
  local file <close> = io.open(regions.path(name))
  return file ~= nil
end

-- Runs Lua code in another process, which has the region's name as `name`.
function regions.start(name, code)
  return shell.start_lua(("local name = %q "):format(name) .. code)
end

function regions.output(name, code)
  return shell.lua(("local name = %q "):format(name) .. code)
end

return regions
