-- Reads CSV text into plain tables, which assert.same can compare.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local csv = {}

-- With views as lists, and NaN as a word.
function csv.plain(columns)
  local plain = {}
  for name, column in pairs(columns) do
    plain[name] = support.list(#column, function(row)
      return column[row] ~= column[row] and "NaN" or column[row]
    end)
  end
  return plain
end

function csv.read(text, options)
  local columns, names = kk.read_csv(shell.temporary_file(text), options)
  return csv.plain(columns), names
end

return csv
