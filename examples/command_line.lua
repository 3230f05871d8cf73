-- What the examples that take a user's file share: flags, help, and finding columns.
local kk = require "kokkos"

local command_line = {}

local program = arg[0]:match "[^/]*$"

---@param message any
function command_line.fail(message)
  -- A script's line numbers mean nothing to the person who gave it a wrong file.
  io.stderr:write(program, ": ", (tostring(message):gsub("^[^\n]-%.lua:%d+: ", "")), "\n")
  os.exit(1)
end

-- The flags are those that `usage` lists at the start of a line. Gives the one file, and the flags.
---@param usage string
---@return string, table<string, string>
function command_line.parse(usage)
  local path, flags, i = nil, {}, 1
  while arg[i] do
    local name, value = arg[i]:match "^%-%-([^=]+)=?(.*)$"
    if name == "help" or arg[i] == "-h" then
      io.write(usage)
      os.exit(0)
    elseif not name then
      path = not path and arg[i] or command_line.fail "give just one file (see --help)"
    elseif not usage:find("\n  --" .. name .. " ", 1, true) then
      command_line.fail(("unknown flag --%s (see --help)"):format(name))
    elseif arg[i]:find "=" then
      flags[name] = value
    else
      i = i + 1
      flags[name] = arg[i] or command_line.fail(("--%s needs a value"):format(name))
    end
    i = i + 1
  end
  return assert(path, "give a CSV file (see --help)"), flags
end

---@param flags table<string, string>
---@param name string
---@return number?
function command_line.number(flags, name)
  return flags[name]
    and (tonumber(flags[name]) or error(("--%s must be a number, not '%s'"):format(name, flags[name]), 0))
end

command_line.CSV_FLAGS = [[
  --separator C    the file's, if it is not found by itself
  --decimal C      its decimal mark, . or ,
  --encoding NAME  its encoding, if that is not UTF-8
  --missing TEXT   what else it has for a missing value, such as -9999
]]

---@param path string
---@param flags table<string, string>
---@param options table
---@return table, any
local function read(path, flags, options)
  for _, name in ipairs { "separator", "decimal", "encoding", "missing" } do
    options[name] = flags[name]
  end
  local columns, names = kk.read_csv(path, options)
  return columns or error(names, 0), names
end

---@param path string
---@param flags table<string, string>
---@return (string|integer)[]
function command_line.names(path, flags)
  return (select(2, read(path, flags, { columns = {} })))
end

---@param path string
---@param flags table<string, string>
---@param columns string[]
---@param types table|string
---@return table
function command_line.read_csv(path, flags, columns, types)
  return (read(path, flags, { columns = columns, types = types }))
end

-- The column that the flag names, or else the first that matches one of the patterns.
---@param names (string|integer)[]
---@param flags table<string, string>
---@param flag string
---@param patterns string[] In lower case.
---@return string
function command_line.column(names, flags, flag, patterns)
  for _, pattern in ipairs(flags[flag] and {} or patterns) do
    for _, name in ipairs(names) do
      if tostring(name):lower():find(pattern) then
        return tostring(name)
      end
    end
  end
  return flags[flag]
    or error(("name a column with --%s: the file has %s"):format(flag, table.concat(names, ", ")), 0)
end

---@param main function
function command_line.run(main)
  local succeeded, problem = pcall(main)
  if not succeeded then
    command_line.fail(problem)
  end
end

return command_line
