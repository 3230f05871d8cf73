-- Whatever kk.write_csv writes, kk.read_csv reads back.
local csv = require "spec.support.csv"
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local NAN = 0 / 0
local ROUNDS = tonumber(os.getenv "KK_SPEC_TABLES") or 1500

-- Pieces of all that the reader looks out for.
local PIECES = {
  "#", "# ", "%", "!", "@", "x", "y", "Ann Lee", " ", ",", ";", "|", "\t", "\n", "\r", "\r\n", '"', "é",
  "\u{feff}", "sep=", "m", "degC", "5s", "---", "Avg", "1 2", "END", "<0.4", "#3", "2020-01-01", "a,b", "'",
}
local LIKE_NUMBERS = { "1", "2.5", "007", "NA", "", "-", "1e5", "2020" }
local NUMBERS = { 0, 1, -2, 1.234, 12.5, 1e-300, 2 ^ 60, math.huge, NAN, NAN, NAN }

local function pick(list)
  return list[math.random(#list)]
end

local function random_word()
  return table.concat(support.list(pick { 1, 1, 2, 3 }, function()
    return pick(PIECES)
  end))
end

-- Text that a reader could take for a number is declared to be text, as the manual says to.
local function random_column(rows)
  local kind = pick { "numbers", "numbers", "text", "declared" }
  local cells = support.list(rows, function()
    return kind == "numbers" and pick(NUMBERS) + 0.0
      or kind == "declared" and pick { pick(LIKE_NUMBERS), random_word() }
      or random_word() .. "z"
  end)
  return kind == "numbers" and math.random(2) == 1 and kk.from(cells, { space = "serial" }) or cells,
    kind == "declared" and rows > 0 and "string" or nil
end

local function random_table()
  local columns, names, types, rows = {}, {}, {}, pick { 0, 1, 2, 3, 4, 12 }
  for _ = 1, pick { 1, 1, 2, 3, 5 } do
    local name = pick { "v", random_word(), random_word(), tostring(math.random(2000, 2020)) }
    if not columns[name] then
      names[#names + 1] = name
      columns[name], types[#names] = random_column(rows)
    end
  end
  return columns, names, types
end

describe("what kk.write_csv writes", function()
  it("reads back with one column that has a gap", function()
    local path = shell.temporary_name()
    kk.write_csv(path, { v = kk.from { 1, NAN, 3, 4 } })
    assert.equal('v\n1\n""\n3\n4\n', support.read_file(path))
    assert.same({ v = { 1, "NaN", 3, 4 } }, csv.plain(kk.read_csv(path)))
  end)

  it("reads back, whatever its names, cells and options", function()
    math.randomseed(tonumber(os.getenv "KK_SPEC_SEED") or 15)
    local path = shell.temporary_name()
    for _ = 1, ROUNDS do
      local columns, names, types = random_table()
      local format =
        pick { {}, {}, {}, { separator = "\t" }, { separator = ";" }, { separator = " " }, { decimal = "," } }
      kk.write_csv(path, columns, names, support.with(format, { raw = true }))
      local text = ("%q"):format(support.read_file(path))
      local is_read, found, found_names =
        pcall(kk.read_csv, path, support.with(format, { types = types, space = "serial" }))
      assert.is_true(is_read, text .. ": " .. tostring(found))
      assert.same({ csv.plain(columns), names }, { csv.plain(found), found_names }, text)
    end
  end)

  it("reads back with 65,000 columns, each asked for by name", function()
    local path, columns = shell.temporary_name(), {}
    local values = kk.arange(1, 3 * 65000, { space = "serial" }):reshape { 65000, 3 }
    local names = support.list(65000, function(i)
      columns["c" .. i] = values[i]
      return "C" .. i
    end)
    kk.write_csv(path, columns)
    assert.equal("c1,c10,c100,", support.read_file(path):sub(1, 12))
    local found = kk.read_csv(path, { columns = names, space = "serial" })
    assert.same({ { 1, 2, 3 }, { 194998, 194999, 195000 } }, { found.c1:totable(), found.c65000:totable() })
  end)
end)
