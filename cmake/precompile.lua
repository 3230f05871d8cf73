-- Writes Lua modules as bytecode in a C file, for src/bind/common/precompiled.h.
--
-- usage: kkrun -E precompile.lua OUTPUT FOLDER FILE...
local lines, rows = { '#include "bind/common/precompiled.h"' }, {}
for i = 3, #arg do
  local file <close> = assert(io.open(arg[2] .. "/" .. arg[i]))
  local bytes = string.dump(assert(load(file:read "a", "@" .. arg[i]))):gsub(".", function(byte)
    return byte:byte() .. ","
  end)
  local name = arg[i]:gsub("/init%.lua$", ""):gsub("%.lua$", ""):gsub("/", ".")
  lines[#lines + 1] = ("static const unsigned char code%d[] = {%s};"):format(i, bytes)
  rows[#rows + 1] = ('{"%s", code%d, sizeof code%d},\n'):format(name, i, i)
end
lines[#lines + 1] = "const kk_precompiled kk_precompiled_modules[] = {\n" .. table.concat(rows) .. "{0}};\n"
local output = assert(io.open(arg[1], "w"))
assert(output:write(table.concat(lines, "\n")))
assert(output:close())
