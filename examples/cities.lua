-- Finds each city's nearest neighbour, and interpolates the cities' elevations onto a world grid.
--
-- usage: kkrun examples/cities.lua [cities15000.txt]
-- The cities are from GeoNames (CC BY 4.0); Debian has the file in libtimezonemap-data.
local kk = require "kokkos"

local NAME, LATITUDE, LONGITUDE, COUNTRY, ELEVATION = 2, 5, 6, 9, 17
local UNKNOWN_ELEVATION = -9999
local ROWS, COLUMNS = 720, 1440
local REACH_KM = 500

local path = arg[1] or os.getenv "KK_CITIES" or "/usr/share/libtimezonemap/ui/cities15000.txt"

---@param message string
local function fail(message)
  io.stderr:write("cities.lua: ", message, "\n")
  os.exit(1)
end

---@param title string
---@param job function
---@return any ...
local function timed(title, job, ...)
  local started = kk.clock()
  local results = table.pack(job(...))
  print(("%-62s %9.2f ms"):format(title, (kk.clock() - started) * 1000))
  return table.unpack(results, 1, results.n)
end

---@class Cities
---@field names string[]
---@field places number[][]
---@field elevations number[] NaN where unknown, which kk.shepard skips.

---@param cities Cities
---@param line string
---@param number integer
local function add_city(cities, line, number)
  local fields = {}
  for field in (line .. "\t"):gmatch "([^\t]*)\t" do
    fields[#fields + 1] = field
  end
  local latitude, longitude = tonumber(fields[LATITUDE] or ""), tonumber(fields[LONGITUDE] or "")
  local elevation = tonumber(fields[ELEVATION] or "")
  if not (latitude and longitude and elevation) then
    local expected = "expected GeoNames' tab-separated columns, with numbers in columns 5, 6 and 17"
    fail(("%s:%d: %s"):format(path, number, expected))
  end
  table.insert(cities.names, ("%s (%s)"):format(fields[NAME], fields[COUNTRY]))
  table.insert(cities.places, { latitude, longitude })
  table.insert(cities.elevations, elevation == UNKNOWN_ELEVATION and 0 / 0 or elevation)
end

---@param text string
---@param endings integer[]
---@return Cities
local function parse(text, endings)
  local cities, first = { names = {}, places = {}, elevations = {} }, 1
  for number = 1, #endings + 1 do
    local ending = endings[number] or #text + 1 -- the last line may lack its newline
    local line = text:sub(first, ending - 1)
    if line:find "%S" then
      add_city(cities, line, number)
    end
    first = ending + 1
  end
  return cities
end

---@param cities Cities
---@param places kokkos.View
local function show_neighbours(cities, places)
  local title = ("Nearest neighbour of each of %d cities"):format(#places)
  local distances, neighbours = timed(title, kk.nearest, places, { metric = "latlon", units = "km" })
  print(("  mean distance %.2f km; the most remote:"):format(distances:sum() / #distances))
  distances, neighbours = distances:totable(), neighbours:totable()
  local order = {}
  for i = 1, #distances do
    order[i] = i
  end
  table.sort(order, function(a, b)
    return distances[a] > distances[b]
  end)
  for _, i in ipairs { table.unpack(order, 1, 5) } do
    print(("  %7.1f km from %s to %s"):format(distances[i], cities.names[i], cities.names[neighbours[i]]))
  end
end

-- The centres of the cells, row by row from the north.
---@return kokkos.View
local function world_grid()
  local grid = kk.view("float64", { ROWS, COLUMNS, 2 })
  local longitudes = {}
  for column = 1, COLUMNS do
    longitudes[column] = -180 + (column - 0.5) * 360 / COLUMNS
  end
  local one_row = kk.from(longitudes)
  for row = 1, ROWS do
    grid:subview(row, kk.ALL, 1):fill(90 - (row - 0.5) * 180 / ROWS)
    kk.deep_copy(grid:subview(row, kk.ALL, 2), one_row)
  end
  return grid:reshape { ROWS * COLUMNS, 2 }
end

---@param map kokkos.View
local function draw(map)
  local shades, lower_bounds = ".:+*#@", { -math.huge, 100, 300, 700, 1500, 3000 }
  for _, row in ipairs(map:subview({ 50, 600, 20 }, { 7, COLUMNS, 15 }):totable()) do
    local line = {}
    for column, metres in ipairs(row) do
      line[column] = " "
      for shade, bound in ipairs(lower_bounds) do
        line[column] = metres >= bound and shades:sub(shade, shade) or line[column]
      end
    end
    print((table.concat(line):gsub(" +$", "")))
  end
  print "  . under 100 m   : 100   + 300   * 700   # 1500   @ 3000 and over"
end

---@param cities Cities
---@param places kokkos.View
local function show_elevations(cities, places)
  local title = ("Elevation on a %d x %d grid, from 12 cities within %d km"):format(ROWS, COLUMNS, REACH_KM)
  local options = { metric = "latlon", units = "km", k = 12, radius = REACH_KM }
  local map = timed(title, kk.shepard, places, kk.from(cities.elevations), world_grid(), options)
  local highest, where = -math.huge, 0
  for cell, metres in ipairs(map:totable()) do
    if metres > highest then
      highest, where = metres, cell - 1
    end
  end
  local latitude = 90 - (where // COLUMNS + 0.5) * 180 / ROWS
  local longitude = -180 + (where % COLUMNS + 0.5) * 360 / COLUMNS
  print(("  highest cell: %.1f m, at %.3f, %.3f"):format(highest, latitude, longitude))
  draw(map:reshape { ROWS, COLUMNS })
end

local file, why_not = io.open(path, "rb")
local text, why_unread = nil, nil
if file then
  text, why_unread = file:read "a"
  file:close()
end
if not text then
  return fail(why_not or path .. ": " .. why_unread)
end

timed("Start on " .. kk.default_space(), kk.initialize)
local endings = timed(("Line endings in %.1f MB"):format(#text / 1e6), kk.line_endings, kk.from(text))
local cities = timed(("Parse %d lines, in plain Lua"):format(#endings), parse, text, endings:totable())
if #cities.places < 2 then
  fail(path .. ": two cities or more are needed, on lines that end in LF or CRLF")
end
local places = kk.from(cities.places)
show_neighbours(cities, places)
show_elevations(cities, places)
