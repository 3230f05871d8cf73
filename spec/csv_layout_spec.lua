-- Tables as agencies and programs publish them: comments, titles, units and odd headers.
local kk = require "kokkos"
local read = require("spec.support.csv").read
local shell = require "spec.support.shell"
local support = require "spec.support"

local raises = support.raises

-- Lines are written with " / " between them.
local function lines(text)
  return text:gsub(" / ", "\n") .. "\n"
end

describe("kk.read_csv", function()
  local XY = { x = { 1, 4 }, y = { 2, 5 } }

  for habit, case in pairs {
    ["comments with commas"] = { "# gauge 7 / # checked, twice / x,y / 1,2 / 4,5" },
    ["120 comments"] = { ("# checked, twice / "):rep(120) .. "x,y / 1,2 / 4,5" },
    ["120 comments with no space"] = { ("#checked,twice / "):rep(120) .. "x,y / 1,2 / 4,5" },
    ["comments with a stray quote"] = { '# a, "b / #,"c / x,y / 1,2 / 4,5' },
    ["a comment as wide as the table"] = { "# Depth survey / x y / 1 2 / 4 5" },
    ["names in a comment"] = { "# x,y / 1,2 / 4,5" },
    ["names right after the mark"] = { "#x,y / 1,2 / 4,5" },
    ["names above a line of dashes"] = { "# run 3 / # x y / # ------ / # / 1 2 / 4 5" },
    ["names with commas over rows with spaces"] = { "# x,y / 1.0e+00 2.0e+00 / 4.0e+00 5.0e+00" },
    ["a mark that takes no column"] = { "#\tx\ty / 1\t2 / 4\t5" },
    ["a row that is commented out"] = { "x,y / 1,2 / #3,4 / 4,5" },
    ["comments among and below the rows"] = { 'x,y / # first / 1,2 /   # "so, so / 4,5 / # end' },
    ["MATLAB's comments"] = { "% made, twice / % x y / 1 2 / % 3 4 / 4 5" },
    ["Touchstone's comments"] = { "!made / # GHz S / !x\ty / 1\t2 / ! port 50 / 4\t5" },
    ["comments that are named"] = { "// a, b / x,y / 1,2 / //3,4 / 4,5", { comment = "//" } },
    ["a title and then comments"] = { "Survey / " .. ("# a, b, c / "):rep(120) .. "x,y / 1,2 / 4,5" },
    ["a rule below the header"] = { "x y / --- --- / 1 2 / 4 5" },
    ["USGS's row of formats"] = { "# / # Data provided / x\ty / 5s\t12n / 1\t2 / 4\t5" },
    ["Fortran's exponents"] = { "x,y / 0.1D+01,20.0d-1 / 4.D0,500D-02" },
    ["the names of groups above the header"] = { "Place, / x,y / 1,2 / 4,5" },
  } do
    it("reads a file with " .. habit, function()
      assert.same({ XY, { "x", "y" } }, { read(lines(case[1]), case[2]) })
    end)
  end

  for habit, case in pairs {
    ["ids that begin with #"] = {
      "id,n / a,1 / #3,2 / # a note that, has, commas / b,3",
      { id = { "a", "#3", "b" }, n = { 1, 2, 3 } },
    },
    ["only such ids"] = { "#id,n / #3,1 / #4,2", { id = { "#3", "#4" }, n = { 1, 2 } } },
    ["such ids at first"] = {
      "#id,who / #3,Al / x,Bo",
      { id = { "#3", "x" }, who = { "Al", "Bo" } },
    },
    ["such ids and no header"] = { "#3,1 / x,2", { { "#3", "x" }, { 1, 2 } }, { header = false } },
    ["such ids among numbers, as text"] = {
      "id,n / 1,1 / #3,2",
      { id = { "1", "#3" }, n = { 1, 2 } },
      { types = { id = "string" } },
    },
    ["comments turned off"] = {
      "#a,n / 1,1 / #3,2",
      { ["#a"] = { "1", "#3" }, n = { 1, 2 } },
      { comment = false },
    },
    ["a comment named, among ids"] = { "id,n / a,1 / #3,2", { id = { "a" }, n = { 1 } }, { comment = "#" } },
    ["a comment in a column that is not read"] = {
      "x,y / 1,2 / #3,4 / 5,6",
      { y = { 2, 6 } },
      { columns = { "y" } },
    },
    ["a row of dates commented out"] = {
      "day,n / 2020-01-01,1 / #2020-01-02,2",
      { day = { "2020-01-01" }, n = { 1 } },
    },
    ["a spreadsheet's #N/A first in a row"] = { "x,y / 1,2 / #N/A,4", { x = { 1, "NaN" }, y = { 2, 4 } } },
    ["a column called #"] = { "#,who / 1,Al", { ["#"] = { 1 }, who = { "Al" } } },
    ["a column called % cover"] = { "% cover,n / 1,2", { ["% cover"] = { 1 }, n = { 2 } } },
    ["prose above a table of text"] = { "# checked, twice / a,b / p,q", { a = { "p" }, b = { "q" } } },
    ["comments and no header"] = { "# a b / @ title / 1 2", { { 1 }, { 2 } }, { header = false } },
    ["names and no rows"] = { "# made / # x,y", { x = {}, y = {} } },
    ["one column under a comment"] = { "# gauge 7 / depth / 1 / # 2 / 3", { depth = { 1, 3 } } },
    ["one column under a title"] = { "Survey /  / depth / 1 / 3", { depth = { 1, 3 } } },
    ["one column of text with spaces"] = {
      "full name / Ann Lee / Bo Ray",
      { ["full name"] = { "Ann Lee", "Bo Ray" } },
    },
    ["one column of addresses"] = {
      "address / 12 High St / Flat 3",
      { address = { "12 High St", "Flat 3" } },
    },
    ["one column with decimal commas"] = {
      "v / 1,5 / 2,5 / 3,5",
      { v = { 1.5, 2.5, 3.5 } },
      { decimal = "," },
    },
    ["one column of labels"] = { "well name / Pad 1 / Pad 2", { ["well name"] = { "Pad 1", "Pad 2" } } },
    ["one column called #"] = { "# / 1 / 2", { ["#"] = { 1, 2 } } },
    ["a word and a number to a row"] = { "site v / A 1.5 / B 2", { site = { "A", "B" }, v = { 1.5, 2 } } },
    ["R's row names"] = {
      '"x" "y" / "1" 10.5 3 / "2" 11.5 4',
      { { 1, 2 }, x = { 10.5, 11.5 }, y = { 3, 4 } },
    },
    ["R's row names, between tabs"] = { '"x" / "a"\t"p" / "b"\t"q"', { { "a", "b" }, x = { "p", "q" } } },
    ["groups over a header"] = {
      "Place,,Rain, / name,lat,mm,n / A,1,2,3",
      { name = { "A" }, lat = { 1 }, mm = { 2 }, n = { 3 } },
    },
    ["a line about the station"] = {
      "723170,Greensboro,NC,36.1 / Logger: 7 / t,v / 1,2 / 3,4 / 5,6",
      { t = { 1, 3, 5 }, v = { 2, 4, 6 } },
    },
    ["ids that only look like Fortran's"] = { "id / 12D3 / 1D2", { id = { "12D3", "1D2" } } },
    ["words in the first row that are no units"] = {
      "site,cu,zn / A,ND,nm / B,1,2",
      { site = { "A", "B" }, cu = { "ND", "1" }, zn = { "nm", "2" } },
    },
    ["a flag in brackets"] = {
      "county,n / Adams,(D) / Bay,3",
      { county = { "Adams", "Bay" }, n = { "(D)", "3" } },
    },
    ["a size"] = { "size / L / 42 / 7", { size = { "L", "42", "7" } } },
    ["settings"] = { "key,v / units,m / nx,9", { key = { "units", "nx" }, v = { "m", "9" } } },
    ["samples that were not taken"] = {
      "id,a,b / 1,ns,ns / 2,3,4",
      { id = { 1, 2 }, a = { "ns", "3" }, b = { "ns", "4" } },
    },
    ["names that could be units, in a comment"] = {
      "# Rain gauge data / # year month day / 1 2 3",
      { year = { 1 }, month = { 2 }, day = { 3 } },
    },
    ["such names under a comment"] = { "# logger,v2 / t,V / 1,2", { t = { 1 }, V = { 2 } } },
    ["names above a commented row"] = { "# x,y / #1,2 / 3,4", { x = { 3 }, y = { 4 } } },
    ["years for names, under prose"] = {
      "# 2024 / # GDP, by year / land,2019 / A,1",
      { land = { "A" }, ["2019"] = { 1 } },
      { header = true },
    },
    ["ranks"] = { "rank,n / #1,5 / #2,6 / 3,7", { rank = { "#1", "#2", "3" }, n = { 5, 6, 7 } } },
    ["a column that was too narrow"] = {
      "x,y / 1,2 / ####,3 / #NV,4",
      { x = { "1", "####", "#NV" }, y = { 2, 3, 4 } },
    },
    ["prose among ids"] = { "id,n / a,1 / # bad, redo / b,2", { id = { "a", "b" }, n = { 1, 2 } } },
    ["a time commented out"] = { "at,n / 12:00,1 / #12:10,9", { at = { "12:00" }, n = { 1 } } },
    ["one column of dates"] = {
      "day / 1 Jan 2020 / 2 Jan 2020 / 3 Jan 2020",
      { day = { "1 Jan 2020", "2 Jan 2020", "3 Jan 2020" } },
    },
    ["labels, as text"] = {
      "Sample ID / BH 1 / TP 2",
      { ["Sample ID"] = { "BH 1", "TP 2" } },
      { types = "string" },
    },
    ["a gap in the header"] = {
      "site,,note / A,BDL,dry / B,1,wet",
      { site = { "A", "B" }, [2] = { "BDL", "1" }, note = { "dry", "wet" } },
    },
    ["units read as text"] = {
      "d,t / m,s / 1,2",
      { d = { "m", "1" }, t = { "s", "2" } },
      { types = "string" },
    },
    ["units turned off"] = { "d,t / m,s / 1,2", { d = { "m", "1" }, t = { "s", "2" } }, { units = false } },
  } do
    it("reads a file with " .. habit, function()
      assert.same(case[2], (read(lines(case[1]), case[3])))
    end)
  end

  it("takes # for an id's if the first column turns out to be text", function()
    local columns = read("id,n\n" .. ("1,1\n"):rep(200) .. "#3,2\n" .. ("a,3\n"):rep(200))
    assert.same({ 401, "#3" }, { #columns.n, columns.id[201] })
  end)

  it("finds a column by its name with the mark too", function()
    local path = shell.temporary_file "#x,y\n1,2\n"
    assert.equal(1, kk.read_csv(path)["#x"][1])
    assert.equal(1, kk.read_csv(path, { columns = { "#x" } }).x[1])
  end)

  for habit, case in pairs {
    plain = { "depth,temp / m,degC / 1,10.5 / 2,10.1", { "m", "degC" } },
    ["in brackets, or absent"] = {
      "# log / depth,temp / ,[furlongs] / 1,10.5 / 2,10.1",
      { "", "[furlongs]" },
    },
    compound = { "depth;temp / 10^6 sq km;mg m^-3 / 1;10,5 / 2;10,1", { "10^6 sq km", "mg m^-3" } },
    ["in comments"] = { "#depth temp / #m   degC / 1 10.5 / 2 10.1", { "m", "degC" } },
    ["below names in a comment"] = { "# depth,temp / m,°C / 1,10.5 / 2,10.1", { "m", "°C" } },
    ["above a rule"] = { "depth\ttemp / m\tK / ---\t--- / 1\t10.5 / 2\t10.1", { "m", "K" } },
    ["unknown, on request"] = { "depth,temp / ell,Rø / 1,10.5 / 2,10.1", { "ell", "Rø" }, { units = true } },
  } do
    it("reads units: " .. habit, function()
      local columns, names = read(lines(case[1]), case[3])
      assert.same({ { depth = { 1, 2 }, temp = { 10.5, 10.1 } }, { "depth", "temp" } }, { columns, names })
      assert.same({ case[2], case[2][2] }, { names.units, names.units.temp })
    end)
  end

  it("gives the units of the chosen columns", function()
    local text = "time,lat,salt,temp\nUTC,degrees_north,1,degree_C\n2020-01-01,48,35,10.5\n"
    local path = shell.temporary_file(text)
    local _, names = kk.read_csv(path, { columns = { "temp", "time" } })
    assert.same({ "degree_C", "UTC" }, names.units)
    assert.equal("1", select(2, kk.read_csv(path, { columns = {} })).units.salt)
    assert.is_nil(select(2, read "x\n1\n").units)
  end)

  it("reads a Campbell logger's four lines of heading", function()
    local columns, names = read(
      lines [["TOA5","site","CR1000","7" / "TIME","RECORD","AirT" / "TS","RN","°F" / "","","Avg" / "2024-04-06 13:30:00",0,10.5 / "2024-04-06 13:45:00",1,11 / "2024-04-06 14:00:00",2,12]]
    )
    assert.same({ { 10.5, 11, 12 }, "°F" }, { columns.AirT, names.units.AirT })
  end)

  for complaint, case in pairs {
    ["line 4 has 1 field, and the table has 2, split at ' '"] = { "x y / 1 2 / 3 4 / END" },
    ["line 4 has 1 field, and the table has 2, split at ' ' "] = { "site v / A 1 / B 2 / END" },
    ["line 2 has 3 fields, and the table has 1"] = { "Title / 1;2;3 / 4;5 / 6;7;8;9" },
    ["the table from line 4 on has 2, split at ' ': pass skip = 3, with header = false"] = {
      "Wells / east / north / 1 2 / 3 4 / 5 6",
    },
    ["the table from line 2 on has 3, split at ','"] = { "a,b / 1,2,3 / 4,5,6 / 7,8,9" },
    ["the table from line 4 on has 3, split at ',': pass skip = 3 ("] = {
      "a,b / 1,2 / 3,4 / x,y,z / 1,2,3 / 4,5,6 / 7,8,9",
    },
    ['if it is a comment, pass comment = ";"'] = { "x,y / 1,2 / ; note / 4,5" },
    ["line 2 has numbers where a header has names"] = { "# one two three / 1 2 / 3 4" },
    ["has 'ell', which is not a number: pass units = true"] = { "d / ell" .. (" / 1"):rep(10) },
    ["has '#DIV/0!', which is not a number"] = { "x,y" .. (" / 1,2"):rep(10) .. " / #DIV/0!,3" },
    ["line 2 does not have a unit for each of the 2 columns"] = { "x y / m / 1 2", { units = true } },
    ['pass separator = "," for one, or " " for two'] = { "Sample ID / BH 1 / TP 2" },
    ["line 1 has 2 fields"] = { "id,cu / S1,ND,redo / S2,1,ok / S3,2,ok / S4,3,ok" },
    ["has '(D)', which is not a number"] = { "county,n / Adams,(D)" .. (" / Bay,3"):rep(20) },
    ["comment must be what begins a comment"] = { "x", { comment = "" } },
  } do
    it("says: " .. complaint, function()
      raises(complaint, read, lines(case[1]), case[2])
    end)
  end

  it("reads gzip, by its content, in any encoding and from a pipe", function()
    local packed = shell.output { "gzip", input = "a,b\n" .. ("Gen\232ve,2\n"):rep(50000) }
    local columns = read(packed, { encoding = "latin1" })
    assert.same({ 50000, "Genève", 2 }, { #columns.a, columns.a[50000], columns.b[50000] })
    raises("gzip data is cut short or damaged", read, packed:sub(1, -20))
    raises("gzip data is cut short or damaged", read, packed:sub(1, -6) .. "wrong")
    local code = 'print(require "kokkos".read_csv "/dev/stdin".a[1])'
    assert.equal("1.0\n", shell.output { "sh", "-c", 'printf "a\\n1\\n" | gzip | lua5.4 -e "$0"', code })
  end)

  it("leaves a column with many detection limits as text, and what takes numbers says why", function()
    local path = shell.temporary_file("x,cd\n" .. ("1,2.5\n2,NA\n"):rep(67) .. ("3,<0.4\n"):rep(21))
    local columns = kk.read_csv(path)
    local points = kk.columns { columns.x }
    local why = "is a list of text, since 21 of its 155 cells are not numbers, such as '<0.4' in row 135"
    support.contains(raises("values " .. why, kk.shepard, points, columns.cd, points), "missing=")
    raises("data " .. why, kk.from, columns.cd)
    raises("data[2] " .. why, kk.from, { columns.x:totable(), columns.cd })
    raises("view 2 " .. why, kk.columns, { columns.x, columns.cd })
    raises("operand 1 " .. why, kk.log, columns.cd)
    raises("such as '007': give the column \"float64\"", kk.from, { "007", "12" })
    assert.equal(67 * 2.5, kk.read_csv(path, { missing = "<0.4" }).cd:sum { skipnan = true })
  end)
end)
