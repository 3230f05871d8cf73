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

---@param path string
---@param flags table<string, string>
---@return kokkos.View points, kokkos.View values, boolean latlon
local function read_samples(path, flags)
  local names = command_line.names(path, flags)
  local has_x = pcall(command_line.column, names, flags, "x", { "^x$", "^easting" })
  local latlon = flags.lat ~= nil or not has_x and pcall(command_line.column, names, flags, "lat", { "^lat" })
  local wanted = {
    latlon and command_line.column(names, flags, "lat", { "^lat$", "^latitude" })
      or command_line.column(names, flags, "x", { "^x$", "^easting" }),
    latlon and command_line.column(names, flags, "lon", { "^long?$", "^lng$", "^longitude" })
      or command_line.column(names, flags, "y", { "^y$", "^northing" }),
    command_line.column(names, flags, "value", {}),
  }
  local columns = command_line.read_csv(path, flags, wanted, "float64")
  local first, second, values = columns[wanted[1]], columns[wanted[2]], columns[wanted[3]]
  local whole = kk.logical_not(kk.isnan(first) | kk.isnan(second) | kk.isnan(values))
  print(
    ("%d samples of %s; %d rows lack a position or a value"):format(
      whole:sum(),
      wanted[3],
      #whole - whole:sum()
    )
  )
  assert(whole:sum() >= 2, "two samples or more are needed")
  return kk.filter(kk.columns { first, second }, whole), kk.filter(values, whole), latlon
end

---@param index kokkos.Index
---@param values kokkos.View
---@return { power: number, k: integer?, radius: number? }
local function choose_settings(index, values)
  local best, least = {}, math.huge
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
  local points, values, latlon = read_samples(path, flags)
  local index <close> = kk.index(points, { metric = latlon and "latlon" or "euclidean" })
  local grid, prefix = grid_around(points, latlon, flags), flags.out or "map"
  local settings = choose_settings(index, values)
  settings.radius = command_line.number(flags, "radius")
  local map = kk.shepard(index, values, grid, settings)
  kk.write_geotiff(prefix .. ".tif", map, grid)
  kk.write_png(
    prefix .. ".png",
    map,
    { legend = flags.value, scale = math.max(1, 800 // math.max(grid.rows, grid.cols)) }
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
