-- Random CSV text, from math.random, with the columns that it holds.
local tables = {}

local PIECES = { "a", "b c", "é", '"', ",", ";", "\n", "\r\n", "5'9\"", "NA", "007", "\n1,2\n" }

local function pick(list)
  return list[math.random(#list)]
end

local function random_text(separator)
  local text = "x"
  for _ = 1, math.random(0, 4) do
    text = math.random(2) == 1 and text .. pick(PIECES) or pick(PIECES) .. text
  end
  local must_quote = text:find("[\r\n" .. separator .. "]") or text:find '^"'
  return text, (must_quote or math.random(4) == 1) and '"' .. text:gsub('"', '""') .. '"' or text
end

local function random_number()
  local value = pick { math.random(-99, 99) + 0.0, math.random() * 10.0 ^ math.random(-20, 15), 0 / 0 }
  return value,
    value ~= value and pick { "", "NA", "nan" } or pick({ "%.17g", " %.17g ", '"%.17g"' }):format(value)
end

-- The first column numbers the rows, so that none is empty. Gives the text, the columns and the names.
function tables.random(rows, separator)
  local names, columns, makers, lines = { "row" }, { row = {} }, {}, {}
  for i = 2, math.random(2, 6) do
    names[i], makers[i] = "c" .. i, pick { random_text, random_number }
    columns[names[i]] = {}
  end
  local ending = pick { "\n", "\r\n" }
  lines[1] = table.concat(names, separator)
  for row = 1, rows do
    local cells = { row }
    columns.row[row] = row + 0.0
    for i = 2, #names do
      columns[names[i]][row], cells[i] = makers[i](separator)
    end
    lines[#lines + 1] = table.concat(cells, separator)
    if math.random(50) == 1 then
      lines[#lines + 1] = pick { "", " ", separator:rep(#names - 1) }
    end
  end
  return table.concat(lines, ending) .. pick { "", ending }, columns, names
end

-- Raises unless what was read is what `random` gave.
function tables.check(expected, read)
  for name, values in pairs(expected) do
    local column = type(read[name]) == "table" and read[name] or read[name]:totable()
    assert(#column == #values, ("%s has %d rows, not %d"):format(name, #column, #values))
    for row, value in ipairs(values) do
      if column[row] ~= value and (value == value or column[row] == column[row]) then
        error(("%s[%d] is %q, not %q"):format(name, row, column[row], value))
      end
    end
  end
end

return tables
