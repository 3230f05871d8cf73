-- Finds each city's nearest neighbour, and interpolates the cities' elevations onto a world map.
--
-- usage: kkrun examples/cities.lua [cities15000.txt [cities.png]]
-- The cities are from GeoNames (CC BY 4.0); Debian has the file in libtimezonemap-data.
local kk = require "kokkos"

local NAME, LATITUDE, LONGITUDE, COUNTRY, ELEVATION = 2, 5, 6, 9, 17
local UNKNOWN_ELEVATION = -9999
local REACH_KM = 500

local path = arg[1] or os.getenv "KK_CITIES" or "/usr/share/libtimezonemap/ui/cities15000.txt"
local picture = arg[2] or "cities.png"

---@param message any
local function fail(message)
  io.stderr:write("cities.lua: ", message, "\n")
  os.exit(1)
end

---@param title string
---@param job function
---@return any ...
local function timed(title, job, ...)
  local started = kk.clock()
  local results = table.pack(pcall(job, ...))
  if not (results[1] and results[2]) then
    fail(results[2] or results[3])
  end
  print(("%-62s %9.2f ms"):format(title, (kk.clock() - started) * 1000))
  return table.unpack(results, 2, results.n)
end

---@param cities table
---@param places kokkos.View
local function show_neighbours(cities, places)
  local title = ("Nearest neighbour of each of %d cities"):format(#places)
  local distances, neighbours = timed(title, kk.nearest, places, { metric = "latlon", units = "km" })
  local function name_of(i)
    return ("%s (%s)"):format(cities[NAME][i], cities[COUNTRY][i])
  end
  print(("  mean distance %.2f km; the most remote:"):format(distances:mean()))
  for _, i in ipairs(distances:argsort({ descending = true }):subview { 1, math.min(5, #places) }) do
    print(("  %7.1f km from %s to %s"):format(distances[i], name_of(i), name_of(neighbours[i])))
  end
end

---@param cities table
---@param places kokkos.View
local function map_elevations(cities, places)
  local grid = kk.grid { lat = { -90, 90 }, lon = { -180, 180 }, cell = 0.25 }
  local title = ("Elevation on a %d x %d grid, from 12 cities within %d km"):format(
    grid.rows,
    grid.cols,
    REACH_KM
  )
  local options = { metric = "latlon", units = "km", k = 12, radius = REACH_KM }
  local map = timed(title, kk.shepard, places, cities[ELEVATION], grid, options)
  local highest = grid:points()[map:argmax { skipnan = true }]
  if not highest then
    return fail "no city has an elevation"
  end
  print(("  highest cell: %.1f m, at %.3f, %.3f"):format(map:max { skipnan = true }, highest[1], highest[2]))
  local style = { colormap = "terrain", min = 0, max = 3000, legend = "Elevation of nearby cities (m)" }
  timed("Write " .. picture, kk.write_png, picture, map, style)
end

timed("Start on " .. kk.default_space(), kk.initialize)
local cities = timed("Read the cities", kk.read_csv, path, {
  separator = "\t",
  header = false,
  missing = UNKNOWN_ELEVATION,
  columns = { NAME, LATITUDE, LONGITUDE, COUNTRY, ELEVATION },
  types = {
    [NAME] = "string",
    [COUNTRY] = "string",
    [LATITUDE] = "float64",
    [LONGITUDE] = "float64",
    [ELEVATION] = "float64",
  },
})
local places = kk.columns { cities[LATITUDE], cities[LONGITUDE] }
if #places < 2 then
  fail(path .. ": two cities or more are needed")
end
show_neighbours(cities, places)
map_elevations(cities, places)
