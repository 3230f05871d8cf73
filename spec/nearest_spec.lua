local kk = require "kokkos"
local points = require "spec.support.points"
local reference = require "reference"
local support = require "spec.support"
local list, near, raises, with = support.list, support.near, support.raises, support.with

-- For each query: every candidate, nearest first, ties to the lower index.
local function rank_all(samples, queries, measure)
  return list(#(queries or samples), function(q)
    local keys, order = {}, {}
    for i, sample in ipairs(samples) do
      if queries or i ~= q then
        keys[i], order[#order + 1] = measure((queries or samples)[q], sample), i
      end
    end
    table.sort(order, function(a, b)
      return keys[a] < keys[b] or keys[a] == keys[b] and a < b
    end)
    return { keys = keys, order = order }
  end)
end

local function squared_distance(a, b)
  local sum = 0.0
  for d = 1, #a do
    sum = sum + (a[d] - b[d]) * (a[d] - b[d])
  end
  return sum
end

local function great_circle(a, b)
  return reference.distance(a, b, true)
end

local function expect(rankings, options, distances, indices, to_distance, tolerance)
  distances, indices = distances:totable(), indices:totable()
  for q, ranking in ipairs(rankings) do
    for rank = 1, options.k do
      local index = ranking.order[rank]
      local distance = index and to_distance(ranking.keys[index])
      if not index or distance > (options.radius or math.huge) then
        index, distance = 0, math.huge
      end
      local got = distances[q][rank]
      if
        indices[q][rank] ~= index or not (got == distance or math.abs(got - distance) <= tolerance * distance)
      then
        assert.same({ q, rank, index, distance }, { q, rank, indices[q][rank], got })
      end
    end
  end
end

-- The brute force is slow, so the spaces share it.
local cases = {}
local function case(kind, dimensions, measure)
  local name = kind .. dimensions
  if not cases[name] then
    math.randomseed(#name, dimensions)
    local samples, queries = points[kind](401, dimensions), points[kind](40, dimensions)
    table.move(
      measure == great_circle and points.world(10) or points.uniform(10, dimensions),
      1,
      10,
      41,
      queries
    )
    cases[name] = { samples, queries, rank_all(samples, nil, measure), rank_all(samples, queries, measure) }
  end
  return table.unpack(cases[name])
end

local function scattered_case(kind)
  if not cases[kind] then
    math.randomseed(#kind)
    local samples, queries = points[kind](9001, 2), points[kind](9, 2)
    table.move(points.uniform(7, 2), 1, 7, 10, queries)
    cases[kind] = { samples, queries, rank_all(samples, queries, squared_distance) }
  end
  return table.unpack(cases[kind])
end

support.on_each_space("kk.nearest", function(space, there)
  local function nearest(data, options)
    local distances, indices = kk.nearest(kk.from(data, there), options)
    return distances:totable(), indices:totable()
  end

  local function compare(kind, dimensions, metric, measure, to_distance, tolerance)
    local samples, queries, own, asked = case(kind, dimensions, measure)
    local p, q = kk.from(samples, there), kk.from(queries, there)
    local radius = to_distance(own[5].keys[own[5].order[4]]) * (1 + 2 * tolerance)
    for _, options in ipairs { { k = 1 }, { k = 3 }, { k = 10, radius = radius }, { k = 16 }, { k = 40 } } do
      options.metric = metric
      local distances, indices = kk.nearest(p, options)
      expect(own, options, distances, indices, to_distance, tolerance)
      distances, indices = kk.nearest(p, with(options, { queries = q }))
      expect(asked, options, distances, indices, to_distance, tolerance)
    end
  end

  for _, kind in ipairs(points.flat_kinds) do
    it("equals brute force, bit for bit, on " .. kind .. " points", function()
      for dimensions = 1, 3 do
        compare(kind, dimensions, "euclidean", squared_distance, math.sqrt, 0)
      end
    end)
  end

  for _, kind in ipairs(points.sphere_kinds) do
    it("equals brute force on the sphere, on " .. kind .. " points", function()
      compare(kind, 2, "latlon", great_circle, math.abs, 1e-12)
    end)
  end

  -- A packet of these spans too many leaves for a shortlist, so it walks the tree.
  it("equals brute force for a few scattered queries", function()
    for _, kind in ipairs(points.flat_kinds) do
      local samples, queries, asked = scattered_case(kind)
      local p, q = kk.from(samples, there), kk.from(queries, there)
      for _, k in ipairs { 1, 3, 16, 40, 60 } do
        local distances, indices = kk.nearest(p, { k = k, queries = q })
        expect(asked, { k = k }, distances, indices, math.sqrt, 0)
      end
    end
  end)

  it("is right at every small size", function()
    math.randomseed(3)
    for count = 1, 70 do
      local samples = points.lattice(count, 2)
      for _, options in ipairs { { k = 2 }, { k = 80 } } do
        local distances, indices = kk.nearest(kk.from(samples, there), options)
        expect(rank_all(samples, nil, squared_distance), options, distances, indices, math.sqrt, 0)
      end
    end
  end)

  it("is right on enough points to use every thread", function()
    math.randomseed(4)
    for _, kind in ipairs { "uniform", "clustered", "piled" } do
      local samples = points[kind](100003, 3)
      local distances, indices = nearest(samples)
      for q = 1, #samples, 9973 do
        local best, where = math.huge, 0
        for i, sample in ipairs(samples) do
          local key = squared_distance(samples[q], sample)
          if key < best and i ~= q then
            best, where = key, i
          end
        end
        assert.same({ math.sqrt(best), where }, { distances[q], indices[q] })
      end
    end
  end)

  it("gives results of the input's dtype and space, and of rank 2 only with k", function()
    local p = kk.from({ { 0, 0 }, { 3, 4 } }, with(there, { dtype = "float32" }))
    local distances, indices = kk.nearest(p)
    assert.same(
      { "float32", "int64", space, { 5, 5 } },
      { distances.dtype, indices.dtype, indices.space, distances:totable() }
    )
    assert.same({ 2, 1 }, kk.nearest(p, { k = 1 }).shape)
    assert.equal("float64", kk.nearest(p, { queries = p:astype "float64" }).dtype)
  end)

  it("takes strided and column-major points", function()
    local wide = kk.from({ { 0, 9, 1, 9, 5 }, { 7, 7, 7, 7, 7 }, { 0, 9, 0, 9, 3 } }, there)
    local distances, indices = kk.nearest(wide:subview({ 1, 3, 2 }, { 5, 1, -2 }):transpose())
    assert.same({ { 5, 1, 1 }, { 2, 3, 2 } }, { distances:totable(), indices:totable() })
  end)

  it("gives math.huge and 0 where there is no neighbour", function()
    assert.same({ { math.huge }, { 0 } }, { nearest { { 1, 2 } } })
    assert.same({ {}, {} }, { nearest {} })
    local none = kk.view("float64", { 0, 2 }, there)
    local distances, indices = kk.nearest(none, { queries = kk.from({ { 1, 2 } }, there), k = 2 })
    assert.same({ { { math.huge, math.huge } }, { { 0, 0 } } }, { distances:totable(), indices:totable() })
    assert.same({ 0, 3 }, kk.nearest(kk.from({ { 1, 2 } }, there), { queries = none, k = 3 }).shape)
  end)

  it("finds a neighbour again with the reported distance as the radius, and not with less", function()
    math.randomseed(5)
    for _, dtype in ipairs { "float32", "float64" } do
      for round = 1, 60 do
        local kind = ({ "uniform", "world", "field" })[round % 3 + 1]
        local places = kk.from(
          round == 3 and { { 0, 0 }, { 1, 1 } } or points[kind](2, 2),
          { dtype = dtype, space = space }
        )
        local first, second = places:subview { 1, 1 }, places:subview { 2, 2 }
        local options = { metric = kind ~= "uniform" and "latlon" or nil, queries = second }
        for _, among in ipairs { first, kk.segments(first, first) } do
          local distance = kk.nearest(among, options)[1]
          local function found(radius)
            return select(2, kk.nearest(among, support.with(options, { radius = radius })))[1]
          end
          assert.same({ 1, 0 }, { found(distance), found(distance * (1 - 2 ^ -22)) })
        end
        local within = { metric = options.metric, radius = kk.nearest(first, options)[1] }
        assert.equal(7, kk.shepard(first, kk.from({ 7 }, { space = space }), second, within)[1])
      end
    end
  end)

  it("counts a point exactly at the radius", function()
    assert.same({ 2, 1, 0 }, select(2, nearest({ { 0, 0 }, { 3, 4 }, { 20, 0 } }, { radius = 5 })))
    assert.same({ 3, 0, 1 }, select(2, nearest({ { 1 }, { 2 }, { 1 } }, { radius = 0 })))
    local pair = { { 10, 20 }, { 11.5, 23 } }
    local apart = nearest(pair, { metric = "latlon" })[1]
    assert.same({ 2, 1 }, select(2, nearest(pair, { metric = "latlon", radius = apart })))
  end)

  it("neither overflows nor underflows", function()
    for _, unit in ipairs { 2.0 ^ 1000, 2.0 ^ -1060 } do
      assert.same(
        { { 3 * unit, unit, unit }, { 3, 3, 2 } },
        { nearest { { -unit }, { 3 * unit }, { 2 * unit } } }
      )
    end
    assert.same({ 2, 4, 2, 2 }, select(2, nearest { { -1e150 }, { 1e-100 }, { 1e150 }, { 0 } }))
  end)

  it("sees across the date line and the poles", function()
    local distances, indices = nearest({ { 0, 179.9 }, { 0, -179.9 }, { 0, 179 } }, { metric = "latlon" })
    assert.same({ 2, 1, 1 }, indices)
    near(22239.016, distances[1], 1e-3)
    assert.same({ 0, 0 }, (nearest({ { 90, 10 }, { 90, -120 } }, { metric = "latlon" })))
    assert.same({ 0, 0 }, (nearest({ { 5, 180 }, { 5, -180 } }, { metric = "latlon" })))
    assert.same({ 0, 0 }, (nearest({ { 5, 350 }, { 5, -10 } }, { metric = "latlon" })))
  end)

  it("measures to the antipode, in any units", function()
    for units, metres in pairs { m = 1, km = 1000, ft = 0.3048, mi = 1609.344, nmi = 1852 } do
      local distances = nearest({ { 2.5, 0 }, { -2.5, 180 } }, { metric = "latlon", units = units })
      near(20015114.442, distances[1] * metres, 1e-3)
    end
  end)

  it("breaks ties on the sphere toward the lower index", function()
    local queries = kk.from({ { 40, 11 } }, there)
    for _, pair in ipairs { { { 40, 10 }, { 40, 12 } }, { { 40, 12 }, { 40, 10 } }, { { 41, 11 }, { 39, 11 } } } do
      assert.same({ 1 }, select(2, nearest(pair, { metric = "latlon", queries = queries })))
    end
  end)

  it("keeps ties across the date line and around a pole, near and far", function()
    local function first_of(places, query)
      return select(2, nearest(places, { metric = "latlon", queries = kk.from({ query }, there) }))[1]
    end
    for apart = 0.75, 89, 1.25 do
      local east, west = { 20, apart - 180.5 }, { 20, 179.5 - apart }
      assert.equal(1, first_of({ east, west }, { 21, 179.5 }))
      assert.equal(1, first_of({ west, east }, { 21, 179.5 }))
      local beside, opposite = { 90 - apart, 1 }, { 90 - apart, 170 }
      assert.equal(1, first_of({ beside, opposite }, { 90, 0 }))
      assert.equal(1, first_of({ opposite, beside }, { 90, 0 }))
    end
  end)

  it("measures arcs of every length along a meridian and the equator", function()
    local arcs, along, across = {}, {}, {}
    for i = 1, 400 do
      arcs[i] = 90 * 0.97 ^ (400 - i)
      along[i], across[i] = { arcs[i], 0 }, { 0, arcs[i] }
    end
    for _, places in ipairs { along, across } do
      local distances = nearest({ { 0, 0 } }, { metric = "latlon", queries = kk.from(places, there) })
      for i, arc in ipairs(arcs) do
        near(1, distances[i] / (math.rad(arc) * 6371008.8), 2e-15)
      end
    end
  end)

  it("gives 300,000 equal points the lowest other index", function()
    for _, metric in ipairs { "euclidean", "latlon" } do
      local distances, indices =
        kk.nearest(kk.view("float64", { 300000, 2 }, there):fill(7), { metric = metric })
      assert.same({ 0, 2, 300001 }, { distances:sum(), indices[1], indices:sum() })
    end
  end)

  it("names the row of a bad coordinate", function()
    local latlon = { metric = "latlon" }
    raises(
      "points row 2: latitude -105.27 is outside -90 to 90; the columns may be swapped",
      nearest,
      { { 0, 0 }, { -105.27, 40 } },
      latlon
    )
    raises("points row 1: longitude 400 is outside", nearest, { { 0, 400 } }, latlon)
    raises(
      "queries row 1: coordinate 2 is NaN",
      nearest,
      { { 0, 0 } },
      { queries = kk.from({ { 0, 0 / 0 } }, there) }
    )
    raises(
      "points row 3: a coordinate is over 1e285 times",
      nearest,
      { { 0.003 }, { 0.0031 }, { -1.797e308 } }
    )
    local many = kk.view("float32", { 200000, 3 }, there)
    many:set(150001, 3, math.huge)
    many:set(199999, 1, 0 / 0)
    raises("kk.nearest: points row 150001: coordinate 3 is infinite", kk.nearest, many)
  end)

  it("refuses wrong arguments", function()
    local p = kk.from({ { 0, 0, 0 } }, there)
    raises("points must have shape [n, d], d from 1 to 3, not [1, 4]", nearest, { { 1, 2, 3, 4 } })
    raises("shape [n, 2], latitude and longitude", kk.nearest, p, { metric = "latlon" })
    raises("the same number of columns", nearest, { { 1, 2 } }, { queries = p })
    raises("must be float32 or float64, not int32", kk.nearest, p:astype "int32")
    raises("k must be an integer of 1 or more, not 0", kk.nearest, p, { k = 0 })
    raises("too large", kk.nearest, p, { k = math.maxinteger })
    raises("radius must be a number of 0 or more, not NaN", kk.nearest, p, { radius = 0 / 0 })
    raises('units needs metric = "latlon"', kk.nearest, p, { units = "km" })
    raises("unknown option 'power'", kk.nearest, p, { power = 2 })
    raises("queries go in the options", kk.nearest, p, p)
  end)
end)
