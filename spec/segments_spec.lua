local kk = require "kokkos"
local points = require "spec.support.points"
local reference = require "reference"
local support = require "spec.support"
local list, near, raises, with = support.list, support.near, support.raises, support.with

-- Some have no length, and some start where the one before does.
local function segments_among(ends)
  return list(#ends // 2, function(i)
    local start = ends[i % 5 == 0 and 2 * i - 3 or 2 * i - 1]
    return { start, i % 4 == 0 and start or ends[2 * i] }
  end)
end

-- The reference is slow, so its answers are kept for the next space.
local known = {}

local function measure_all(name, own, others, latlon, from_middle)
  known[name] = known[name]
    or list(#own, function(i)
      return list(#others, function(j)
        return reference.segment_distance(own[i], others[j], latlon, from_middle)
      end)
    end)
  return known[name]
end

-- Near-ties may fall either way, so each neighbour need only be as far as the one of its rank.
local function expect(table_of_distances, is_neighbour, tolerance, distances, indices)
  distances, indices = distances:totable(), indices:totable()
  for i, row in ipairs(table_of_distances) do
    local sorted, seen = {}, {}
    for j, distance in ipairs(row) do
      sorted[#sorted + 1] = is_neighbour(i, j) and distance or nil
    end
    table.sort(sorted)
    for rank, j in ipairs(indices[i]) do
      near(sorted[rank] or math.huge, distances[i][rank], tolerance)
      near(sorted[rank] or math.huge, row[j] or math.huge, tolerance)
      assert.is_true(j == 0 or is_neighbour(i, j) and not seen[j])
      seen[j] = true
    end
  end
end

local function differ(i, j)
  return i ~= j
end

support.on_each_space("nearest segments", function(space, on)
  local function from(data, dtype)
    return kk.from(data, { dtype = dtype, space = space })
  end

  for _, case in ipairs {
    { "uniform", 1 },
    { "uniform", 2 },
    { "lattice", 2 },
    { "uniform", 3 },
    { "lattice", 3 },
    { "world" },
    { "polar" },
    { "field" },
    { "date_line" },
  } do
    local kind, dimensions = table.unpack(case)
    it(("agree with a search along them: %s %s"):format(kind, dimensions or "on the sphere"), function()
      math.randomseed(#kind, dimensions or 0)
      local latlon, name = not dimensions, kind .. tostring(dimensions)
      local segments = segments_among(points[kind](kind == "world" and 30 or 50, dimensions))
      local options = { k = #segments, metric = latlon and "latlon" or nil }
      local tolerance = kind == "world" and 0.01 or latlon and 1e-5 or 1e-9
      local closest = measure_all(name, segments, segments, latlon)
      expect(closest, differ, tolerance, kk.nearest(from(segments), options))
      expect(closest, differ, tolerance, kk.nearest(from(segments), with(options, { k = 2 })))
      local function apart(i, j)
        return i % 3 ~= j % 3
      end
      local groups = list(#segments, function(i)
        return "pad " .. i % 3
      end)
      expect(closest, apart, tolerance, kk.nearest(from(segments), with(options, { k = 3, groups = groups })))
      local middles = measure_all(name .. " middles", segments, segments, latlon, true)
      expect(
        middles,
        differ,
        tolerance,
        kk.nearest(from(segments), with(options, { k = 3, measure = "midpoint" }))
      )
      expect(
        middles,
        function()
          return true
        end,
        tolerance,
        kk.nearest(from(segments), with(options, { k = 3, measure = "midpoint", queries = from(segments) }))
      )
    end)
  end

  -- With k as large as the number of segments, no box rules anything out.
  it("are found the same among long slanted ones, alone or crossing others", function()
    local function random(shape, seed)
      return kk.random(shape, { seed = seed, space = space })
    end
    for seed, case in ipairs {
      { along = { 1, 1 } },
      { along = { 3, -1 }, shift = 5e6 },
      { along = { 1, 2, -1 } },
      { along = { 1, 1 }, jitter = 0.02 },
      { along = { 1, 1, 1 }, jitter = 3 },
      { along = { 1, 1 }, metric = "latlon", shift = 40 },
      { along = { 50, 120 }, metric = "latlon", jitter = 0.5 },
    } do
      local shape = { 300, #case.along }
      local starts = random(shape, seed) + (case.shift or 0)
      local ends = starts + from(case.along) + random(shape, -seed) * (case.jitter or 0)
      local segments = kk.segments(starts, ends)
      for _, pair in ipairs { { segments }, { segments, starts + 0.5 }, { starts + 0.5, segments } } do
        local options = { metric = case.metric, queries = pair[2] }
        local all_distances, all_indices = kk.nearest(pair[1], with(options, { k = 300 }))
        local distances, indices = kk.nearest(pair[1], with(options, { k = 2 }))
        assert.same(all_indices:subview(kk.ALL, { 1, 2 }):totable(), indices:totable())
        assert.same(all_distances:subview(kk.ALL, { 1, 2 }):totable(), distances:totable())
      end
    end
  end)

  it("are exactly 0 apart where they cross or touch, and follow arcs", function()
    local function gap(first, second, metric)
      return kk.nearest(from { first, second }, { metric = metric })[1]
    end
    local degree = 6371008.8 * math.pi / 180
    assert.equal(0, gap({ { 0, 0 }, { 1, 0.3 } }, { { 0.1, 1 }, { 0.7, -1 } }))
    assert.equal(0, gap({ { -1, 179 }, { 1, -179 } }, { { 1, 179 }, { -1, -179 } }, "latlon"))
    assert.equal(0, gap({ { 28.1, -91.2 }, { 28.2, -91 } }, { { 28.1, -91.2 }, { 28, -91.7 } }, "latlon"))
    near(degree, gap({ { 10, 33 }, { 40, 33 } }, { { 41, 33 }, { 80, 33 } }, "latlon"), 1e-6)
    near(degree, gap({ { 60, 0 }, { 60, 180 } }, { { 89, 90 }, { 89, 90 } }, "latlon"), 1e-6)
    local end_to_end = math.deg(math.acos(math.cos(math.rad(1)) * math.cos(math.rad(178))))
    near(end_to_end * degree, gap({ { -1, 0 }, { 1, 0 } }, { { 0, 178 }, { 0, -178 } }, "latlon"), 1e-3)
  end)

  it("take points on either side, a radius, float32 and strides", function()
    local segments = kk.segments(
      from({ { 0, 0 }, { 0, 5 } }, "float32"),
      from({ { 10, 10 }, { 0, 5 } }, "float32"):transpose()
    )
    local places = from({ { 4, 1 }, { 20, 5 } }, "float32")
    assert.same({ { { 0, 0 }, { 10, 0 } }, { { 0, 5 }, { 10, 5 } } }, segments:totable())
    local distances, indices = kk.nearest(segments, { queries = places, radius = 9 })
    assert.same(
      { "float32", { 1, math.huge }, { 1, 0 } },
      { distances.dtype, distances:totable(), indices:totable() }
    )
    assert.same({ 1, 4 }, kk.nearest(kk.index(places), { queries = segments }):totable())
    assert.same({ 0 }, kk.nearest(kk.view("float64", { 0, 2, 2 }, on)).shape)
  end)

  it("pass over 200,000 ties, or over their own group, at once", function()
    local n = 200000
    local spokes =
      kk.segments(kk.view("float64", { n, 2 }, on), kk.random({ n, 2 }, { seed = 1, space = space }))
    local distances, indices = kk.nearest(spokes, { metric = "latlon" })
    assert.same({ 0, n + 1 }, { distances:max(), indices:sum() })
    local side = kk.arange(1, n, on) // (n // 2 + 1)
    distances, indices = kk.nearest(kk.columns { side * 3.0, side * 4.0 }, { groups = side })
    assert.same({ 5, 5, n // 2 + 1, 1 }, { distances:min(), distances:max(), indices[n // 2], indices[n] })
  end)

  it("name what is wrong", function()
    local good, latlon = { { 0, 0 }, { 1, 1 } }, { metric = "latlon" }
    raises(
      "segments row 2: its ends are opposite",
      kk.nearest,
      from { good, { { 10, 20 }, { -10, -160 } } },
      latlon
    )
    raises(
      "queries row 1: its ends are opposite",
      kk.nearest,
      from { good },
      with(latlon, { queries = from { { { 90, 0 }, { -90, 0 } } } })
    )
    raises("segments row 2: latitude 95", kk.nearest, from { good, { { 0, 0 }, { 95, 0 } } }, latlon)
    raises("segments row 1: coordinate 2 is NaN", kk.nearest, from { { { 0, 0 }, { 1, 0 / 0 } } })
    raises("[n, 2, d] as segments, not [1, 3, 2]", kk.nearest, kk.view("float64", { 1, 3, 2 }, on))
    raises("one shape [n, d], not [2, 2] and [1, 2]", kk.segments, from(good), from { { 1, 2 } })
    raises("groups must have shape [2]", kk.nearest, from(good), { groups = { "a" } })
    raises("groups row 2 is NaN", kk.nearest, from(good), { groups = from { 1, 0 / 0 } })
    raises("groups row 2 must be a string or a number", kk.nearest, from(good), { groups = { 1, true } })
    raises(
      "groups cannot go with queries",
      kk.nearest,
      from(good),
      { groups = { 1, 2 }, queries = from(good) }
    )
  end)
end)

support.on_each_space("nearest points with groups", function(space, on)
  it("agree with brute force, ties going to the lower index", function()
    math.randomseed(4)
    for _, kind in ipairs(points.flat_kinds) do
      local places = points[kind](300, 2)
      local groups = list(300, function()
        return math.random(-2, 2)
      end)
      local view = kk.from(places, on)
      local all_distances, all_indices = kk.nearest(view, { k = 299 })
      local distances, indices =
        kk.nearest(view, { k = 4, groups = kk.from(groups, { dtype = "int8", space = space }) })
      all_distances, all_indices, distances, indices =
        all_distances:totable(), all_indices:totable(), distances:totable(), indices:totable()
      for i = 1, #places do
        local rank = 0
        for place, j in ipairs(all_indices[i]) do
          if groups[j] ~= groups[i] and rank < 4 then
            rank = rank + 1
            assert.same({ j, all_distances[i][place] }, { indices[i][rank], distances[i][rank] })
          end
        end
      end
    end
  end)
end)
