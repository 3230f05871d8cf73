-- Rasters, and what all writers have in common.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local contains, raises = support.contains, support.raises
local NAN = 0 / 0

local function with_gdal(title, body)
  it(title, function()
    if shell.run({ "gdalinfo", "--version" }).code ~= 0 then
      return pending "GDAL is not installed"
    end
    body(shell.temporary_name())
  end)
end

local function gdalinfo(path)
  return (require("dkjson").decode(shell.output { "gdalinfo", "-json", path }))
end

local function values_at(path, ...)
  local values = {}
  for value in shell.output({ "gdallocationinfo", "-valonly", path, ... }):gmatch "%S+" do
    values[#values + 1] = tonumber(value) or value
  end
  return values
end

support.on_each_space("rasters", function(space, on)
  with_gdal("as GeoTIFF are placed where the grid is", function(path)
    local grid = kk.grid { x = { 178000, 178300 }, y = { 329000, 329150 }, cell = 100, epsg = 28992 }
    assert.is_true(
      kk.write_geotiff(path, kk.from({ { 1, 4 }, { 2, NAN }, { 3, 6.5 } }, on):transpose(), grid)
    )
    local info = gdalinfo(path)
    assert.same({ { 3, 2 }, { 178000, 100, 0, 329150, 0, -100 } }, { info.size, info.geoTransform })
    assert.same({ "Float64", "nan" }, { info.bands[1].type, tostring(info.bands[1].noDataValue):lower() })
    contains(info.coordinateSystem.wkt, 'ID["EPSG",28992]')
    assert.same({ 6.5 }, values_at(path, "-geoloc", 178250, 329010))

    grid = kk.grid { lat = { 10, 50 }, lon = { 100, 140 }, cell = 0.1 }
    kk.write_geotiff(path, kk.arange(1, 160000, { dtype = "int32", space = space }), grid)
    assert.equal("Int32", gdalinfo(path).bands[1].type)
    assert.same({ 159601 }, values_at(path, "-wgs84", 100.05, 10.05))
  end)

  with_gdal("as PNG run through the colours, with NaN clear", function(path)
    local values = kk.from({ { 0, 5, 10 }, { NAN, -math.huge, 99 } }, on)
    assert.is_true(kk.write_png(path, values, { max = 10 }))
    assert.same({ 3, 2 }, gdalinfo(path).size)
    assert.same(
      { { 68, 1, 84, 255 }, { 253, 231, 37, 255 } },
      { values_at(path, 0, 0), values_at(path, 2, 0) }
    )
    assert.same(
      { 0, 68, 253 },
      { values_at(path, 0, 1)[4], values_at(path, 1, 1)[1], values_at(path, 2, 1)[1] }
    )
    kk.write_png(path, values, { colormap = "gray", min = 0, max = 10, scale = 100, legend = "µg/m³" })
    assert.same(
      { { 300, 243 }, 128, 255 },
      { gdalinfo(path).size, values_at(path, 199, 99)[1], values_at(path, 299, 242)[1] }
    )
  end)

  it("are written from constant, empty and extreme values, and refuse wrong shapes", function()
    local path, grid = shell.temporary_name(), kk.grid { x = { 0, 2 }, y = { 0, 1 }, cell = 1 }
    for _, row in ipairs {
      { 1, 1 },
      { NAN, NAN },
      { -1e308, 1.7e308 },
      { 0, 5e-324 },
      { 1, 1 + 2 ^ -52 },
      { true, false },
    } do
      kk.write_png(path, kk.from({ row }, on), { legend = ("long "):rep(40) })
      assert.equal("\137PNG", support.read_file(path):sub(1, 4))
      kk.write_geotiff(path, kk.from({ row }, on), grid)
      assert.equal("II*", support.read_file(path):sub(1, 3))
    end
    local column = kk.view("float64", { 2, 1 }, on)
    raises("the values have shape [2, 1], and the grid [1, 2]", kk.write_geotiff, path, column, grid)
    raises("shape [rows, cols]", kk.write_png, path, column[1])
    raises("min is 2, and must be below max, 1", kk.write_png, path, column, { min = 2, max = 1 })
    raises("colormap must be viridis", kk.write_png, path, column, { colormap = "jet" })
  end)
end)

for name, write in pairs {
  csv = "kk.write_csv(path, { v = v:reshape(v.size) })",
  npy = "kk.save(path, v)",
  npz = "kk.save(path, { v = v })",
  geotiff = "kk.write_geotiff(path, v, kk.grid { x = { 0, 500 }, y = { 0, 500 }, cell = 1 })",
  png = "kk.write_png(path, v)",
} do
  describe("the writer of " .. name, function()
    local function program(path, body)
      local start = 'local kk = require "kokkos" local path, v = %q, kk.random({ 500, 500 }, { seed = 1, space = "serial" }) '
      return start:format(path) .. body:format(write)
    end

    it("raises when the disk is full, and leaves the old file and nothing else", function()
      local folder = shell.temporary_folder()
      local path = support.write_file(folder .. "/out", "old")
      local code = program(path, "print(pcall(function() %s end))")
      contains(
        shell.output { "sh", "-c", 'ulimit -f 100; exec lua5.4 -e "$0"', code },
        "cannot write " .. path .. ": File too large"
      )
      assert.same({ "old", "out\n" }, { support.read_file(path), shell.output { "ls", "-A", folder } })
      contains(
        shell.output { "lua5.4", "-e", program(folder .. "/no/out", "print(pcall(function() %s end))") },
        "No such file"
      )
    end)

    it("makes the target of a dangling link, and keeps the link", function()
      local folder = shell.temporary_folder()
      local script = 'cd "$0" && mkdir sub && ln -s sub/next link && ln -s ../out sub/next && ln -s loop loop'
      shell.output { "sh", "-c", script, folder }
      shell.output { "lua5.4", "-e", program(folder .. "/link", "%s") }
      assert.equal(
        "symbolic link\nregular file\n",
        shell.output { "stat", "-c", "%F", folder .. "/link", folder .. "/out" }
      )
      contains(
        shell.output { "lua5.4", "-e", program(folder .. "/loop", "print(pcall(function() %s end))") },
        "Too many levels of symbolic links"
      )
    end)

    it("leaves a whole file when it is killed, behind its link and with its mode", function()
      local folder = shell.temporary_folder()
      local path, link = support.write_file(folder .. "/out", "old"), folder .. "/link"
      shell.output { "sh", "-c", 'chmod 640 "$0" && ln -s out "$1"', path, link }
      local writer = shell.start { "lua5.4", "-e", program(link, "while true do %s print() io.flush() end") }
      writer.read()
      local whole = support.read_file(path)
      writer.kill()
      assert.is_true(#whole > 100000 and #whole == #support.read_file(path))
      assert.equal(
        "640 regular file\n777 symbolic link\n",
        shell.output { "stat", "-c", "%a %F", path, link }
      )
    end)
  end)
end

describe("a writer", function()
  it("survives a pipe whose reader has gone", function()
    local code = 'local kk = require "kokkos" io.stderr:write(select(2, pcall(kk.write_csv, "/dev/stdout", { n = kk.arange(1, 1e6) })))'
    local result = shell.run { "sh", "-c", 'lua5.4 -e "$0" | head -n 2', code }
    assert.equal("n\n1\n", result.out)
    contains(result.err, "Broken pipe")
  end)
end)

describe("the progress line", function()
  local WORK = [[
    local kk = require "kokkos"
    local points = kk.random({ 400000, 2 }, { seed = 1, space = "openmp" })
    require "process".interrupt_after(1000)
    pcall(kk.shepard, points, points:subview(kk.ALL, 1), points + 1, { power = 2.5 })
  ]]

  local function on_terminal(host)
    return shell.output { "python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", host, "-e", WORK }
  end

  it("shows under kkrun on a terminal, and is wiped", function()
    assert.matches("^\r\27%[Kkk%.shepard: %d+%%, %d+%.%d s.*\r\27%[K$", on_terminal(shell.kkrun))
  end)

  it("does not show from the module alone, or in a pipe #unsanitized", function()
    assert.same({ "", "" }, { on_terminal "lua5.4", shell.output { shell.kkrun, "-e", WORK } })
  end)
end)
