-- Nested parallel calls and scratch. The shapes are chosen to reach every size of team.
local kk = require "kokkos"
local support = require "spec.support"
local list, near, raises, with = support.list, support.near, support.raises, support.with

local SHAPES = { { 1, 1 }, { 2, 70001 }, { 3, 0 }, { 37, 45 }, { 300, 200 }, { 70001, 3 }, { 40000, 13 }, { 9000, 530 } }

support.everywhere("nested calls", function(_, there)
  local function integers(shape, seed)
    local host = kk.floor(kk.random(shape, { space = "serial", seed = seed or 1 }) * 100):astype "int64"
    return host:to(there.space), host
  end
  local function same(expected, actual)
    assert.same(expected.shape, actual.shape)
    assert.equal(0, kk.ne(expected, actual:to "serial"):sum())
  end

  it("reduce rows, inside a reduction", function()
    for _, shape in ipairs(SHAPES) do
      local x, host = integers(shape)
      local m, sums = shape[2], kk.view("int64", shape[1], there)
      local total = kk.parallel_reduce(shape[1], function(i)
        sums[i] = sums[i] + kk.parallel_reduce(m, function(j)
          return x[i][j]
        end)
        return sums[i]
      end)
      same(host:sum { dim = 2 }, sums)
      assert.equal(host:sum(), total)
    end
  end)

  it("scan rows, inclusively and exclusively", function()
    for _, shape in ipairs(SHAPES) do
      local x, host = integers(shape)
      local after, before = kk.view("int64", shape, there), kk.view("float64", shape, there)
      assert.equal(host:sum(), kk.parallel_reduce(#x, function(i)
        local function item(j)
          return x[i][j]
        end
        kk.parallel_scan(x:extent(2), item, before[i], { exclusive = true })
        return kk.parallel_scan(x:extent(2), item, after[i])
      end))
      same(host:cumsum { dim = 2 }, after)
      same(host:cumsum { dim = 2 } - host, before)
    end
  end)

  it("make a softmax, in either precision", function()
    for precision, tolerance in pairs { float64 = 1e-15, float32 = 1e-7 } do
      local n, m = 50, 2100
      local x, y = kk.random({ n, m }, there):astype(precision), kk.view(precision, { n, m }, there)
      kk.parallel_for(n, function(i)
        local top = kk.parallel_reduce(m, function(j) return x[i][j] end, { op = "max" })
        local sum = kk.parallel_reduce(m, function(j) return math.exp(x[i][j] - top) end)
        kk.parallel_for(m, function(j) y[i][j] = math.exp(x[i][j] - top) / sum end)
      end, { precision = precision })
      local e = kk.exp(x:to "serial":astype "float64")
      near(0, kk.abs(e / e:sum { dim = 2, keepdims = true } - y:to "serial"):max(), tolerance)
    end
  end)

  it("agree with the interpreter on ragged ranges, deeper levels, places and outer tables", function()
    local x = integers { 9, 40 }
    local function f(i)
      local weights, best = { 1, 2, 3, 4, 5, 6, 7, 8, 9, i }, { scale = i }
      weights[i] = -1
      local least, row, column, count = kk.parallel_reduce({ { i, 9 }, 4 * i }, function(r, c)
        return x[r][c] * weights[c % 10 + 1], kk.parallel_reduce(c, function(k) return k * best.scale end)
      end, { op = { "minloc", "sum" } })
      return least, row, column, count, kk.parallel_reduce(i - 3, function() return 2 end, { op = "prod" })
    end
    assert.same({ kk.parallel_reduce(9, f, { interpret = true }) }, { kk.parallel_reduce(9, f) })
  end)

  it("do the outer statements once, and end each call before the next statement", function()
    for _, m in ipairs { 5, 32, 700 } do
      local n = m == 700 and 20 or 20000
      local turns, y, ticket = kk.view("int64", n, there), kk.view("int64", { n, m }, there), kk.view("int64", 1, there)
      local sum = kk.parallel_reduce(n, function(i)
        while turns[i] < 3 do
          turns[i] = turns[i] + 1
          kk.parallel_for(m, function(j) y[i][j] = y[i][j] + turns[i] end)
          y[i][1] = y[i][1] + y[i][m]
        end
        kk.atomic_max(turns, i, 4)
        return kk.atomic_add(ticket, 1, 1)
      end)
      assert.same({ n * (n - 1) // 2, 4 * n, n * (6 * m + 10) }, { sum, turns:sum(), y:sum() })
    end
  end)

  it("multiply matrices through tiles of scratch", function()
    local n, tile = 48, 16
    local a, b, c = kk.random({ n, n }, there), kk.random({ n, n }, with(there, { seed = 2 })), kk.view("float64", { n, n }, there)
    kk.parallel_for({ n // tile, n // tile }, function(row, column)
      local shape, top, left = { tile, tile }, (row - 1) * tile, (column - 1) * tile
      local p, q, sums = kk.scratch("float64", shape), kk.scratch("float64", shape), kk.scratch("float64", shape)
      for start = 0, n - 1, tile do
        kk.parallel_for(shape, function(i, j) p[i][j], q[i][j] = a[top + i][start + j], b[start + i][left + j] end)
        kk.parallel_for(shape, function(i, j)
          for k = 1, tile do
            sums[i][j] = sums[i][j] + p[i][k] * q[k][j]
          end
        end)
      end
      kk.parallel_for(shape, function(i, j) c[top + i][left + j] = sums[i][j] end)
    end)
    near(kk.matmul(a:to "serial", b:to "serial"):totable(), c:totable(), 1e-12)
  end)

  it("have zeroed scratch of any size up to the limit, with nested calls or without", function()
    for _, size in ipairs { 3, 1000, 32768 } do
      local n = size > 1000 and 300 or 3000
      assert.equal(n * size * (size + 1) // 2, kk.parallel_reduce(n, function()
        local s = kk.scratch("int64", size)
        kk.parallel_for(size, function(j) s[size + 1 - j] = s[size + 1 - j] + j end)
        return kk.parallel_reduce(size, function(j) return s[j] end)
      end, there))
      assert.equal(n * (n + 1) // 2, kk.parallel_reduce(n, function(i)
        local s = kk.scratch("int32", size)
        s[i % size + 1] = s[i % size + 1] + i
        return s[i % size + 1] + s[(i + 1) % size + 1]
      end, there))
    end
    raises("an iteration may have 256 KiB of scratch", kk.parallel_for, 1, function(_)
      kk.scratch("int64", 32769)
    end, there)
  end)

  it("keep the meaning of loops over tiny scratch, which are unrolled", function()
    local x = integers { 50, 6 }
    local function sorted_digits(i)
      local s, number = kk.scratch("int64", 6), 0
      for j = 1, 6 do
        s[j] = x[i][j]
        for k = j, 2, -1 do
          if s[k - 1] <= s[k] then
            break
          end
          s[k - 1], s[k] = s[k], s[k - 1]
        end
      end
      for j = 1, 6 do
        number = number * 100 + s[j]
      end
      return number + s[i % 6 + 1]
    end
    assert.equal(kk.parallel_reduce(50, sorted_digits, { interpret = true }), kk.parallel_reduce(50, sorted_digits))
    raises("index 4 is out of bounds", kk.parallel_reduce, 50, function(i)
      local s = kk.scratch("int64", 3)
      for j = 1, 4 do
        s[j] = x[i][j]
      end
      return s[1]
    end)
  end)

  it("find scratch zeroed before the outer function uses it, in the shape of any view", function()
    for _, m in ipairs { 40, 300 } do
      local x = kk.view("float64", { 500, m }, there)
      assert.equal(500 * (m + 1), kk.parallel_reduce(#x, function(i)
        local s = kk.scratch("int64", x[i].shape)
        s[#s - 1] = 1 + s[#s]
        kk.parallel_for(#s, function(j) s[j] = s[j] + 1 end)
        return kk.parallel_reduce(#s, function(j) return s[j] end)
      end))
    end
  end)

  it("stop the outer iteration at a failure, whichever thread meets it", function()
    for _, m in ipairs { 9, 5000 } do
      local x, reached = kk.view("float64", m, there), kk.view("int64", 2, there)
      raises(("index %d is out of bounds"):format(m + 1), function()
        kk.parallel_for(2, function(i)
          local s = kk.scratch("float64", 4)
          s[1] = kk.parallel_reduce(m, function(j) return x[j + 1] end)
          reached[i] = 1
        end)
        kk.fence()
      end)
      assert.same({ 0, 0 }, reached:totable())
    end
  end)

  it("give each nested iteration random numbers of its own", function()
    local y = kk.view("int64", { 3, 500 }, there)
    kk.parallel_for(3, function(i)
      for half = 0, 1 do
        kk.parallel_for(250, function(j) y[i][250 * half + j] = math.random(0) end)
      end
    end)
    assert.equal(1500, #kk.unique(y:to "serial":reshape(-1)))
  end)
end)

describe("nested calls on the CPU", function()
  it("give the same bits whether or not threads share them", function()
    local x = kk.random(300000, { space = "serial" })
    local function f(_)
      return kk.parallel_reduce(#x, function(j) return math.sin(x[j]) end)
    end
    assert.equal(kk.parallel_reduce(1, f, { space = "serial" }), kk.parallel_reduce(1, f, { space = "openmp" }))
  end)

  it("have a serial view for scratch in plain Lua", function()
    local s = kk.scratch("int32", { 2, 3 })
    assert.same({ "serial", list(2, function() return { 0, 0, 0 } end) }, { s.space, s:totable() })
  end)
end)
