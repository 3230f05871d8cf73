-- From a CSV of measurements to a map, with the power and k that predict the measurements best.
local command_line = dofile((arg[0]:gsub("[^/]*$", "command_line.lua")))
local kk = require "kokkos"

local USAGE = [[
usage: kkrun interpolate.lua FILE.csv --value COLUMN [flags]

Chooses a power and k by leave-one-out, interpolates, and writes PREFIX.tif and PREFIX.png.

  --value COLUMN   what was measured
  --x COLUMN       eastings (default: x or easting)
  --y COLUMN       northings (default: y or northing)
  --lat COLUMN     or else latitudes (default: lat or latitude)
  --lon COLUMN     and longitudes (default: lon, long, lng or longitude)
  --epsg CODE      the coordinate system of x and y, which GIS programs need to place the map
  --cell SIZE      in the coordinates' units (default: about 500 cells across)
  --radius R       leave cells empty that are farther from any sample; metres with lat and lon
  --out PREFIX     (default: map)
]] .. command_line.CSV_FLAGS

local POWERS, NEIGHBOURS = { 1, 1.5, 2, 2.5, 3, 4 }, { 4, 8, 12, 24, 48 }
local MOST_FOR_ALL_PAIRS = 2000
local X, Y = { "^ x$", "^ easting" }, { "^ y$", "^ northing" }
local LATITUDE = { "^ lat$", "^ latitude", "^ lat ", "^ y$" }
local LONGITUDE = { "^ long?$", "^ lng$", "^ longitude", "^ long? ", "^ x$" }
local IN_DEGREES = { ["4326"] = "WGS 84", ["4269"] = "NAD83", ["4267"] = "NAD27", ["4258"] = "ETRS89" }

---@param path string
---@param flags table<string, string>
---@return kokkos.View points, kokkos.View values, boolean latlon, string title
local function read_samples(path, flags)
  local names = command_line.names(path, flags)
  local has_x = pcall(command_line.column, names, flags, "x", X)
  local latlon = flags.lat ~= nil
    or IN_DEGREES[flags.epsg] ~= nil
    or not has_x and pcall(command_line.column, names, flags, "lat", LATITUDE)
  if latlon then
    flags.lat, flags.lon = flags.lat or flags.y, flags.lon or flags.x
  end
  local wanted = {
    command_line.column(names, flags, latlon and "lat" or "x", latlon and LATITUDE or X),
    command_line.column(names, flags, latlon and "lon" or "y", latlon and LONGITUDE or Y),
    command_line.column(names, flags, "value", {}),
  }
  print(("Positions are in %s and %s"):format(wanted[1], wanted[2]))
  local columns, found = command_line.read_csv(path, flags, wanted, "float64")
  local unit = found.units and found.units[wanted[3]]:match "^[[(]?(.-)[])]?$" or ""
  local title = unit == "" and wanted[3] or ("%s (%s)"):format(wanted[3], unit)
  local first, second, values = columns[wanted[1]], columns[wanted[2]], columns[wanted[3]]
  local whole = kk.logical_not(kk.isnan(first) | kk.isnan(second) | kk.isnan(values))
  print(
    ("%d samples of %s; %d rows lack a position or a value"):format(whole:sum(), title, #whole - whole:sum())
  )
  assert(whole:sum() >= 2, "two samples or more are needed")
  local function span(longitudes)
    return longitudes:max { skipnan = true } - longitudes:min { skipnan = true }
  end
  if latlon and span(second) > 180 and span(second % 360) < 180 then
    second = second % 360 -- across the date line
  end
  return kk.columns { first, second }[whole], values[whole], latlon, title
end

---@param index kokkos.Index
---@param values kokkos.View
---@return { power: number, k: integer?, radius: number? }
local function choose_settings(index, values)
  local best, least = {}, math.huge
  local repeats = kk.eq((kk.nearest(index)), 0):sum()
  if repeats > 0 then
    print(
      ("%d samples share their position with another, and so make the scores look better"):format(repeats)
    )
  end
  print("\nLeave-one-out RMSE\n     k" .. ("  power %-4g"):rep(#POWERS):format(table.unpack(POWERS)))
  for row = 1, #NEIGHBOURS + (#values <= MOST_FOR_ALL_PAIRS and 1 or 0) do
    io.write(("%6s"):format(NEIGHBOURS[row] or "all"))
    for _, power in ipairs(POWERS) do
      local settings = { power = power, k = NEIGHBOURS[row] }
      local rmse = kk.shepard_cv(index, values, settings).rmse
      io.write(("%12.6g"):format(rmse))
      if rmse < least then
        best, least = settings, rmse
      end
    end
    print()
  end
  print(("Best: power %g, k %s, RMSE %.6g\n"):format(best.power, best.k or "all", least))
  return best
end

-- A cell beyond the samples on each side.
---@param points kokkos.View
---@param latlon boolean
---@param flags table<string, string>
---@return kokkos.Grid
local function grid_around(points, latlon, flags)
  local low, high = points:min { dim = 1 }, points:max { dim = 1 }
  local rough = math.max((high - low):max(), 1e-3) / 500
  local cell = command_line.number(flags, "cell") or tonumber(("%.0e"):format(rough)) or rough
  assert(cell > 0, "--cell must be above 0")
  local function bounds(d, limit)
    return { math.max(-limit, (low[d] // cell - 1) * cell), math.min(limit, (high[d] // cell + 2) * cell) }
  end
  local epsg = command_line.number(flags, "epsg")
  if latlon then
    return kk.grid {
      lat = bounds(1, 90 // cell * cell),
      lon = bounds(2, 360 // cell * cell),
      cell = cell,
      epsg = epsg,
    }
  end
  return kk.grid { x = bounds(1, math.huge), y = bounds(2, math.huge), cell = cell, epsg = epsg }
end

command_line.run(function()
  local path, flags = command_line.parse(USAGE)
  local points, values, latlon, title = read_samples(path, flags)
  local index <close> = kk.index(points, { metric = latlon and "latlon" or "euclidean" })
  local grid, prefix = grid_around(points, latlon, flags), flags.out or "map"
  local settings = choose_settings(index, values)
  settings.radius = command_line.number(flags, "radius")
  local map = kk.shepard(index, values, grid, settings)
  kk.write_geotiff(prefix .. ".tif", map, grid)
  kk.write_png(
    prefix .. ".png",
    map,
    { legend = title, scale = math.max(1, 800 // math.max(grid.rows, grid.cols)) }
  )
  print(
    ("Wrote %s.tif and %s.png: %d rows of %d cells, %g wide"):format(
      prefix,
      prefix,
      grid.rows,
      grid.cols,
      grid.cell
    )
  )
  if not grid.epsg then
    print "The GeoTIFF names no coordinate system: pass --epsg for that"
  end
end)
