local kk = require "kokkos"
local support = require "spec.support"
local list, near, raises, with = support.list, support.near, support.raises, support.with

local function counting(count, there, dtype)
  return kk.from(
    list(count, function(i)
      return i
    end),
    with(there, { dtype = dtype })
  )
end

support.everywhere("kk.parallel_for", function(space, there)
  it("visits each index of 1 to 6 dimensions once", function()
    local seen = kk.view("int32", { 3, 4, 2, 5, 7, 9 }, there)
    kk.parallel_for({ 3, { 2, 4 }, 2, 5, { 1.0, 7 }, 9 }, function(a, b, c, d, e, f)
      seen:set(a, b, c, d, e, f, seen[a][b][c][d][e][f] + 1)
    end)
    assert.same({ 3 * 3 * 2 * 5 * 7 * 9, 0 }, { seen:sum(), seen:subview(kk.ALL, 1):sum() })
    for _, shape in ipairs { { 1, 1 }, { 300, 3 }, { 3, 70001 }, { 517, 301 }, { 0, 5 } } do
      local v, columns = kk.view("int64", shape, there), shape[2]
      kk.parallel_for("label", shape, function(i, j)
        local row = v[i]
        row[j] = row[j] + (i - 1) * columns + j
      end)
      assert.equal(v.size * (v.size + 1) // 2, v:sum())
    end
  end)

  it("reads upvalues afresh at every launch, whatever their strides", function()
    local a, x, y = 2, counting(5000, there), kk.view("float64", 5000, there)
    local function step(i)
      y[i] = a * x[i]
    end
    kk.parallel_for(#x, step)
    a, x, y = 3, y, x
    kk.parallel_for(#x, step)
    assert.equal(6 * 5000, y[5000])
    a, x = 0.5, x:subview { 5000, 1, -1 }
    kk.parallel_for(#x, step)
    assert.same({ 5000, 1 }, { y[1], y[5000] })
  end)

  it("sees its own writes through another view of the same memory", function()
    local v = counting(3000, there)
    local alias, out = v:subview(kk.ALL), kk.view("float64", 3000, there)
    kk.parallel_for(#v, function(i)
      local before = alias[i]
      v[i] = -1
      out[i] = before + alias[i]
    end)
    assert.equal(3000 * 2999 // 2, out:sum())
  end)

  it("reads and writes every dtype, and a view's properties", function()
    for _, dtype in ipairs(support.dtypes) do
      local values = dtype == "bool" and { true, false } or { 100, 7 }
      local from, to = kk.from(values, with(there, { dtype = dtype })), kk.view(dtype, { 2, 1 }, there)
      kk.parallel_for(2, function(i)
        to[#from + 1 - i][to:extent(2) * to.shape[2] * to.size / to.rank] = from:get(i)
      end)
      assert.same({ { values[2] }, { values[1] } }, to:totable())
    end
  end)

  it("handles edges that only some iterations guard against", function()
    local x, y = counting(100000, there), kk.view("float64", 100000, there)
    kk.parallel_for(#x, function(i)
      y[i] = (i > 1 and x[i - 1] or 0) + (i < #x and x[i + 1] or 0)
    end)
    assert.same({ 2, 100000, 99999 }, { y[1], y[50000], y[100000] })
  end)

  it("has atomic operations, which give the old value", function()
    for _, dtype in ipairs { "int8", "uint16", "int32", "int64", "float32", "float64" } do
      local v = kk.from({ { 0, 50, 50, 0, 0 } }, with(there, { dtype = dtype }))
      local tickets, winners = kk.parallel_reduce(100, function(i)
        for _ = 1, 50 do
          kk.atomic_min(v, 1, 2, i)
          kk.atomic_max(v[1], 3, i)
        end
        return kk.atomic_add(v, 1, 1, 1) + kk.atomic_exchange(v, 1, 4, 1),
          kk.atomic_compare_exchange(v, 1, 5, 0, 9) == 0 and 1 or 0
      end)
      assert.same({ { 100, 1, 100, 1, 9 } }, v:totable())
      assert.same({ 4950 + 99, 1 }, { tickets, winners })
    end
  end)

  it("fuses a multiplication with an addition only under fastmath, and runs unchecked", function()
    local x, y = kk.from({ 1 + 2 ^ -30, -1 }, there), kk.view("float64", 1, there)
    local function square_less_one(i)
      y[i] = x[i] * x[i] + x[i + 1]
    end
    kk.parallel_for(1, square_less_one, { checked = false })
    assert.equal(2 ^ -29, y[1])
    kk.parallel_for(1, square_less_one, { fastmath = true })
    -- An OpenCL driver may do either.
    local must_fuse = space == "cuda" or space ~= "opencl" and support.read_file("/proc/cpuinfo"):find " fma "
    assert.is_true(y[1] == 2 ^ -29 + 2 ^ -60 or not must_fuse and y[1] == 2 ^ -29)
  end)

  it("runs where its views are", function()
    assert.matches(
      ({ cuda = "__global__", opencl = "__kernel" })[space] or "void kk_kernel%(const",
      kk.source(1, function(_) end, there)
    )
    if space == "cuda" or space == "opencl" then
      local device, host = kk.view("int8", 1, there), kk.view("int8", 1, { space = "serial" })
      raises("move it with :to()", kk.parallel_for, 1, function(i)
        device[i] = host[i]
      end)
    end
  end)
end)

for _, interpret in ipairs { false, true } do
  support.everywhere(interpret and "interpreted kernels" or "compiled kernels", function(space, there)
    local options = with(there, { interpret = interpret })

    it("reduce with each operation, keeping integers integral", function()
      local x = kk.from({ 3, -1, 4, -1, 4 }, there)
      local function six(i)
        return i, x[i], x[i], i, x[i], x[i]
      end
      local results = {
        kk.parallel_reduce(
          5,
          six,
          with(options, { op = { "sum", "prod", "min", "max", "minloc", "maxloc" } })
        ),
      }
      assert.same({ 15, 48, -1, 5, -1, 2, 4, 3 }, results)
      assert.same({ "integer", "float" }, { math.type(results[1]), math.type(results[2]) })
      x[4] = 0 / 0
      near({ 15, 0 / 0, 0 / 0, 5, 0 / 0, 4, 0 / 0, 4 }, {
        kk.parallel_reduce(
          5,
          six,
          with(options, { op = { "sum", "prod", "min", "max", "minloc", "maxloc" } })
        ),
      }, 0)
    end)

    it("locate in several dimensions, and reduce empty ranges", function()
      local function bowl(i, j)
        return (i - 3) ^ 2 + (j + 40) ^ 2
      end
      local minloc = with(options, { op = "minloc" })
      assert.same({ 0, 3, -40 }, { kk.parallel_reduce({ 9, { -300, 20 } }, bowl, minloc) })
      assert.same({ math.huge, 0, 0 }, { kk.parallel_reduce({ 9, 0 }, bowl, minloc) })
      assert.equal(0, kk.parallel_reduce({ { 5, 1 }, 3 }, bowl, options))
    end)

    it("scan, inclusively and exclusively", function()
      local counts, offsets = kk.from({ 2, 0, 3 }, there), kk.view("int32", 3, there)
      local function count(i)
        return counts[i]
      end
      assert.equal(5, kk.parallel_scan(3, count, offsets, with(options, { exclusive = true })))
      assert.same({ 0, 2, 2 }, offsets:totable())
      assert.equal(3, kk.parallel_scan("label", 3, count, counts, with(options, { op = "max" })))
      assert.same({ 2, 2, 3 }, counts:totable())
      raises("the range has shape [2], and the view [3]", kk.parallel_scan, 2, count, offsets, options)
      assert.equal(
        0,
        kk.parallel_scan(3, function(i)
          return 3 - i
        end, offsets, with(options, { op = "min", exclusive = true }))
      )
      assert.same({ 0x7fffffff, 2, 1 }, offsets:totable())
      assert.equal(
        2.0 ^ 90,
        kk.parallel_scan(3, function(_)
          return 1 << 30
        end, counts, with(options, { op = "prod" }))
      )
      local long = kk.view("int64", 200001, there)
      assert.equal(
        200001 * 100001,
        kk.parallel_scan(#long, function(i)
          return i
        end, long, options)
      )
      assert.equal(150000 * 150001 // 2, long[150000])
    end)

    it("map, to the dtype that the function returns", function()
      local x, y =
        kk.from({ { 1.5, 2 }, { 3, 4 } }, there),
        kk.from({ { 1, 2 }, { 3, 4 } }, with(there, { dtype = "int8" }))
      local function check(dtype, expected, ...)
        local result = kk.map(...)
        assert.same({ dtype, space, expected }, { result.dtype, result.space, result:totable() })
      end
      check("float64", { { 4.5, 11 }, { 9, 16 } }, function(p, q, a)
        return p + a * q
      end, x, y:transpose(), 3, options)
      check("int64", { { 1, 2 }, { 3, 4 } }, "label", function(p)
        return math.floor(p)
      end, x, options)
      check("int64", { 2, 2 }, function(p)
        return math.min(2, math.floor(p) + 1)
      end, x[1], options)
      check("bool", { false, true }, function(q)
        return q > 1
      end, y[1], options)
      raises("shapes differ: [2, 2] and [4]", kk.map, math.max, x, y:reshape(4), options)
    end)
  end)
end

support.everywhere("kk.parallel_reduce", function(_, there)
  it("visits each index of a ragged range once, as kk.parallel_for does", function()
    math.randomseed(5)
    for _ = 1, 60 do
      local shape = support.list(3, function()
        return math.random(({ 3, 12, 40, 300 })[math.random(4)])
      end)
      shape[1] = math.min(shape[1], 5)
      local visits, size, columns = kk.view("int32", shape, there), shape[1] * shape[2] * shape[3], shape[3]
      kk.parallel_for(shape, function(i, j, k)
        kk.atomic_add(visits, i, j, k, 1)
      end)
      kk.parallel_for({ shape[2], columns }, function(j, k)
        for i = 1, #visits do
          visits[i][j][k] = visits[i][j][k] + 1
        end
      end)
      local count, least = kk.parallel_reduce(shape, function(i, j, k)
        return visits[i][j][k], visits[i][j][k]
      end, { op = { "sum", "min" } })
      local odd_rows = kk.parallel_reduce({ shape[2], columns }, function(j, k)
        return j % 2 * k
      end, there)
      assert.same(
        { 2 * size, 2, (shape[2] + 1) // 2 * columns * (columns + 1) // 2 },
        { count, least, odd_rows }
      )
    end
  end)

  it("visits each index of a long row once, and finds the first of equals", function()
    for _, n in ipairs { 4095, 4096, 4096 + 16 * 3 + 5, 100003 } do
      local results = {
        kk.parallel_reduce(n, function(i)
          return i * i, math.min(i, n // 5)
        end, with(there, { op = { "sum", "maxloc" } })),
      }
      assert.same({ n * (n + 1) * (2 * n + 1) // 6, n // 5, n // 5 }, results)
    end
  end)

  it("gives the same bits every time, close to the exact sum", function()
    local function term(i)
      return 1 / (i * (i + 1))
    end
    local first = kk.parallel_reduce(3000000, term, there)
    near(3000000 / 3000001, first, 1e-13)
    for _ = 1, 5 do
      assert.equal(first, kk.parallel_reduce(3000000, term, there))
    end
  end)

  it("writes just what it should of outputs too large for the caches", function()
    local n = (1 << 24) + 77
    local whole = kk.view("int64", n + 5, there):fill(-1)
    local v = whole:subview { 4, n + 3 }
    kk.parallel_for(n, function(i)
      v[i] = i
    end)
    assert.same({ n * (n + 1) // 2 - 5, -1, 1, n, -1 }, { whole:sum(), whole[3], v[1], v[n], whole[n + 4] })
    assert.equal(
      n,
      kk.eq(
        kk.map(function(x)
          return 2 * x
        end, v),
        v + v
      ):sum()
    )
    kk.parallel_for(n, function(i)
      if i % 2 == 0 then
        v[i] = 0
      end
    end)
    kk.parallel_for(n, function(i)
      v[i] = v[i] + 1
    end)
    assert.equal(((n + 1) // 2) ^ 2 + n, v:sum())

    local side = 5801
    local grid = kk.view("float32", { side, side }, there):fill(1)
    kk.parallel_for({ { 2, side - 1 }, { 2, side - 1 } }, function(i, j)
      grid[i][j] = j
    end)
    local expected = kk.view("float32", { side, side }, there):fill(1)
    kk.parallel_for({ { 2, side - 1 }, { 2, side - 1 } }, function(j, i)
      expected[i][j] = j
    end)
    assert.equal(side * side, kk.eq(grid, expected):sum())
  end)

  it("covers a range longer than 2^32 #large", function()
    local n = (1 << 32) + 5
    local count, last = kk.parallel_reduce(n, function(i)
      return 1, i
    end, with(there, { op = { "sum", "max" } }))
    assert.same({ n, n }, { count, last })
  end)
end)
