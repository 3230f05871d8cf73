-- Single precision, vector maths, powers, and atomic additions that go through private copies.
local kk = require "kokkos"
local support = require "spec.support"
local list, raises, with = support.list, support.raises, support.with

local function single(x)
  return (string.unpack("f", string.pack("f", x)))
end

support.everywhere("a kernel's arithmetic", function(_, there)
  local function worst_ulp(f, inputs, precision)
    local results, worst = kk.map(f, kk.from(inputs, there), { precision = precision }):totable(), 0
    for i, x in ipairs(inputs) do
      local expected, got = f(x), results[i]
      local ulp = 2.0 ^ (math.floor(math.log(math.abs(expected), 2)) - (precision == "float32" and 23 or 52))
      local is_same = expected == got and 1 / expected == 1 / got or expected ~= expected and got ~= got
      local error = is_same and 0 or math.abs(expected - got) / ulp
      worst = error <= worst and worst or error == error and error or math.huge
    end
    return worst
  end

  it("rounds every float to single precision when asked, and leaves integers whole", function()
    local scale, steps, x = 0.1, { 0.3, 0.7 }, kk.from({ 1 / 3, 2 ^ 24, 1e-3 }, there)
    local y, big = kk.map(function(v)
      return (v * scale + 1) + steps[v > 1 and 2 or 1], (1 << 40) + 1
    end, x, { precision = "float32" })
    local expected = list(3, function(i)
      return single(single(single(single(x[i]) * single(scale)) + 1) + single(steps[i == 2 and 2 or 1]))
    end)
    assert.same({ "float32", expected, (1 << 40) + 1 }, { y.dtype, y:totable(), big[1] })
    raises("precision must be float64 or float32", kk.parallel_for, 1, function(_) end, { precision = "half" })
  end)

  it("has functions within 4 ulp, in vector loops too", function()
    local inputs = list(1000, function(i)
      return single(i / 97)
    end)
    for _, precision in ipairs { "float64", "float32" } do
      for _, name in ipairs { "sin", "exp", "log" } do
        local f = load(("return function(x) return math.%s(x) end"):format(name))()
        assert.is_true(worst_ulp(f, inputs, precision) <= 4, name .. " " .. precision)
      end
    end
  end)

  it("has constant powers within 4 ulp, and Lua's answers at the edges", function()
    local inputs = list(500, function(i)
      return ({ 0.0, -0.0, 1 / 0, -1 / 0, 0 / 0, -1.5, 1e200, -1e-200 })[i] or i / 71
    end)
    for _, exponent in ipairs { 0, 3, 5, -1, -2, -3, 6, 12, -7, 0.5, -0.5, 1.5, -1.5 } do
      assert.is_true(worst_ulp(load(("return function(x) return x ^ %s end"):format(exponent))(), inputs) <= 4, exponent)
    end
  end)

  it("tallies in small, strided and large views alike", function()
    local n = 300000
    for _, case in ipairs { { "int64", 256 }, { "int32", 7 }, { "float64", 1000 }, { "float32", 300 }, { "int64", 50000 } } do
      local dtype, bins = table.unpack(case)
      local both, wide = kk.view(dtype, { bins, 2 }, there), kk.view("int64", 1, there)
      local counts, expected = both[":, 2"], list(bins, function() return { 0, 0 } end)
      kk.parallel_for(n, function(i)
        kk.atomic_add(counts, i * i % bins + 1, i % 5 - 1)
        kk.atomic_add(wide, 1, (i % 3 - 1) * (i << 20))
      end)
      local sum = 0
      for i = 1, n do
        local row = expected[i * i % bins + 1]
        row[2], sum = row[2] + i % 5 - 1, sum + (i % 3 - 1) * (i << 20)
      end
      assert.same({ expected, sum }, { both:totable(), wide[1] })
    end
  end)

  it("finds a tally that overflows", function()
    local counts = kk.view("int16", 4, with(there, {}))
    raises("counts is int16, which cannot hold", function()
      kk.parallel_for(200000, function(_)
        kk.atomic_add(counts, 2, 1)
      end)
      kk.fence()
    end)
  end)
end)
