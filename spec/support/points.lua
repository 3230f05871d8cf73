-- Sets of points, ordinary and awkward, from math.random.
local support = require "spec.support"

local points = {}
local list, random = support.list, math.random

local function cloud(count, dimensions, coordinate)
  return list(count, function(row)
    return list(dimensions, function(d)
      return coordinate(row, d)
    end)
  end)
end

function points.uniform(count, dimensions)
  return cloud(count, dimensions, function()
    return random()
  end)
end

-- Full of ties and repeats.
function points.lattice(count, dimensions)
  return cloud(count, dimensions, function()
    return random(12) / 10
  end)
end

-- Clusters within clusters, far tighter than one sort's keys can tell apart.
function points.clustered(count, dimensions)
  return cloud(count, dimensions, function(row, d)
    return row % 3 * d + (row % 2 + random() * 1e-6) * 1e-6
  end)
end

-- Most points lie on a few spots.
function points.piled(count, dimensions)
  return cloud(count, dimensions, function(row, d)
    return row % 5 == 0 and random() or (row % 3 + d) / 8
  end)
end

-- Every scale from 1 down to 2^-100.
function points.geometric(count, dimensions)
  return cloud(count, dimensions, function(row)
    return (1 + random()) * 2.0 ^ -(row % 100)
  end)
end

points.flat_kinds = { "uniform", "lattice", "clustered", "piled", "geometric" }

local function places(latitude, longitude)
  return function(count)
    return cloud(count, 2, function(_, d)
      return d == 1 and latitude(random()) or longitude(random())
    end)
  end
end

local function between(low, high)
  return function(u)
    return low + (high - low) * u
  end
end

points.world = places(function(u)
  return math.deg(math.asin(2 * u - 1))
end, between(-180, 180))
points.polar = places(between(89.9, 90), between(-180, 360))
points.field = places(between(52, 52.01), between(5, 5.01))
points.date_line = places(between(-0.01, 0.01), function(u)
  return u < 0.5 and 180 - u / 50 or -180 + (1 - u) / 50
end)

points.sphere_kinds = { "world", "polar", "field", "date_line" }

return points
