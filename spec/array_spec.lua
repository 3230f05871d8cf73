-- What numpy_spec.lua cannot ask NumPy: Lua's own arithmetic, edges, and errors.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local near, raises = support.near, support.raises
local NAN, HUGE = 0 / 0, math.huge

local function evaluate(code, a, b)
  return assert(load("return " .. code, "=code", "t", { a = a, b = b, kk = kk }))()
end

support.everywhere("array arithmetic", function(space, on)
  local function from(data, dtype)
    return kk.from(data, { dtype = dtype, space = space })
  end

  it("is the interpreter's, bit for bit, on int64 and float64", function()
    local values = {
      int64 = { 1, -1, 2, -7, 3, (1 << 53) + 1, math.maxinteger, math.mininteger },
      float64 = { 0.0, -0.0, 0.1, 1.0, -5.5, 2.0, 2.0 ^ 53, 2.0 ^ 63, -2.0 ^ 63, 1e-320, HUGE, -HUGE, NAN },
    }
    local codes = { lt = "<", le = "<=", eq = "==", ne = "~=", "+", "-", "*", "/", "//", "%" }
    local function text(x)
      return x ~= x and "nan" or ("%q"):format(x)
    end
    for first, xs in pairs(values) do
      for second, ys in pairs(values) do
        for name, symbol in pairs(codes) do
          local code = math.type(name) and "a " .. symbol .. " b" or "kk." .. name .. "(a, b)"
          local grid = evaluate(code, from(xs, first):reshape { #xs, 1 }, from(ys, second)):totable()
          for j, y in ipairs(ys) do
            local column = evaluate(code, from(xs, first), y):totable()
            for i, x in ipairs(xs) do
              local about = ("%s %s %s"):format(x, symbol, y)
              assert.equal(text(evaluate("a " .. symbol .. " b", x, y)), text(grid[i][j]), about)
              assert.equal(text(grid[i][j]), text(column[i]), about)
            end
          end
        end
      end
    end
  end)

  it("refuses an integer division by zero, and numbers that the dtype cannot hold", function()
    local a = from({ 1, 2 }, "uint8")
    for _, code in ipairs { "a // 0", "a % 0", "5 // (a - 1)", "kk.fmod(a, a - 2)", "a // kk.lt(a, 2)" } do
      raises("integer division by zero", evaluate, code, a)
    end
    assert.same({ HUGE, HUGE }, (a // 0.0):totable())
    raises("a + b: the view is uint8, which cannot hold 256", evaluate, "a + 256", a)
    raises("cannot hold -1", kk.maximum, a, -1)
    raises("operand 4 must be a view or a number", kk.maximum, a, a, a, "x")
    assert.same({ 0, 1 }, (a + 255):totable())
    assert.same({ 1 / 1000, 2 / 1000 }, (a / 1000):totable())
    assert.is_true(kk.lt(a, 256):all() and kk.gt(a, -1):all())
    assert.is_true(kk.eq(from({ -1 }, "uint64"), -1):all())
    assert.same({ false, true }, kk.ult(from({ -1, 1 }, "int8"), 2):totable())
  end)

  it("shows both sides of what does not fit", function()
    local a, b = kk.view("float64", { 2, 3 }, on), kk.view("int8", 4, on)
    raises("a * b: shapes [2, 3] and [4] do not broadcast", evaluate, "a * b", a, b)
    raises("float64 and int8 have no integer dtype", evaluate, "a & b", a, b)
    raises("bool has no minus", evaluate, "-kk.eq(a, 0)", a)
    raises("operand 2 must be a view, not a table", evaluate, "a + { 1 }", a)
    raises("operand 1 must be a view or a number, not 'x'", kk.sqrt, "x")
    raises("it takes 1 operand, not 2", kk.sqrt, a, { dim = 1 })
    raises("v:max() look within one view", kk.max, a)
    local long = kk.wrap(a:pointer(), "int8", 1 << 40, on)
    raises("too large", evaluate, "a + b", long:reshape { 1 << 40, 1 }, long)
    b:close()
    raises("operand 2 is a closed view", evaluate, "a + b", a, b)
  end)

  it("explains that Lua's comparisons make no mask", function()
    local v = from { 1, 2 }
    for _, code in ipairs { "a < 0", "0 <= a", "a > a" } do
      raises("use kk.lt, kk.le, kk.gt, kk.ge, kk.eq", evaluate, code, v)
    end
    for _, code in ipairs {
      "kk.where(a == 0, a, 1)",
      "kk.filter(a, a ~= 0)",
      "kk.logical_not(a == 0)",
      "kk.gt(a, 1) & (a == 0)",
      "(a == 0) * a",
      "kk.logical_or(kk.eq(a, 1), a == 0)",
    } do
      raises("not a Lua boolean: v == x is just one, so use kk.eq", evaluate, code, v)
    end
    raises("must be a bool view, not float64", kk.where, v, 1, 2)
  end)

  it("takes any byte but zero as true", function()
    local flags = kk.from("\0\2\255", on):reinterpret "bool"
    assert.same({ 0, 1, 1 }, (flags * 1):totable())
    assert.same({ true, false, false }, kk.logical_not(flags):totable())
    assert.same(
      { { 0, 1, 2 }, 2, true },
      { flags:to(space == "opencl" and "serial" or space):cumsum():totable(), flags:argmax(), flags:max() }
    )
  end)

  it("takes several operands, or only Lua values", function()
    assert.same({ 3, 3, 5 }, kk.max(from { 1, 2, 5 }, 0, from { 3 }):totable())
    local mask = from { true, false }
    assert.same({ true, false }, kk.logical_and(mask, from { true }, mask):totable())
    assert.same(
      { "int64", "float64", "bool" },
      { kk.where(mask, 1, 2).dtype, kk.where(mask, 1, 0.5).dtype, kk.where(mask, false, true).dtype }
    )
    assert.same({ 1.5, 2, true }, { kk.sqrt(2.25), kk.minimum(3, 2), kk.isnan(NAN) })
  end)

  it("keeps a left layout", function()
    local left = from({ { 1, 2 }, { 3, 4 } }):transpose()
    assert.same({ "left", "right" }, { (left + from { 1, 2 }).layout, (left + left:transpose()).layout })
  end)
end)

support.on_each_space("array work", function(space)
  it("needs no compiler, as examples/poisson.lua shows", function()
    local env = { KK_CC = "/no/such/cc", KK_SPACE = space }
    local out = shell.output { shell.kkrun, support.root .. "/examples/poisson.lua", 63, env = env }
    support.contains(out, "3969 unknowns on " .. space)
    assert.is_true(tonumber(out:match "largest error: (%S+)") < 1e-11)
  end)
end)

describe("array operations", function()
  it("run a mix of serial and openmp on openmp", function()
    local a, b = kk.from({ { 1 } }, { space = "serial" }), kk.from({ { 1 } }, { space = "openmp" })
    for _, result in ipairs { a + b, kk.concat(a, b), kk.take(a, b), kk.matmul(a, b) } do
      assert.equal("openmp", result.space)
    end
    assert.equal("serial", kk.concat({ a, b }, { space = "serial" }).space)
  end)

  it("give the same bits with any number of threads", function()
    local code = [[
      local v = kk.random({ 3, 200000 }, { seed = 1, space = "openmp" })
      io.write(("%a %a %a "):format(v:std(), v:cumsum()[600000], kk.dot(v[1], v[2])), v:sum { dim = 2 }:bytes())
    ]]
    assert.equal(shell.lua(code, { OMP_NUM_THREADS = 1 }), shell.lua(code, { OMP_NUM_THREADS = 5 }))
  end)
end)

support.describe_on("cuda", "array operations", function(_, on)
  it("refuse to mix memories", function()
    local a, b = kk.from({ 1 }, on), kk.from({ 1 }, { space = "openmp" })
    for _, code in ipairs {
      "a + b",
      "kk.where(kk.eq(a, 1), b, 0)",
      "kk.take(a, b)",
      "kk.filter(a, kk.eq(b, 1))",
      "kk.concat { a, b }",
      "kk.dot(a, b)",
      "kk.sparse(a, a, b, { 1, 1 })",
      "kk.sparse(a, a, a, { 1, 1 }) * b",
    } do
      raises("move one with :to()", evaluate, code, a, b)
    end
  end)
end)

support.on_each_space("statistics", function(space, on)
  local function from(data, dtype)
    return kk.from(data, { dtype = dtype, space = space })
  end

  it("of nothing are the identity, NaN or an error", function()
    local empty, rows = kk.view("float64", 0, on), kk.view("int8", { 2, 0 }, on)
    near(
      { 0, 1, NAN, NAN, NAN },
      { empty:sum(), empty:prod(), empty:mean(), empty:std(), empty:quantile(0.5) },
      0
    )
    assert.same({ false, true }, { empty:any(), empty:all() })
    assert.same({ { 0, 0 }, {} }, { rows:sum({ dim = 2 }):totable(), rows:max({ dim = 1 }):totable() })
    near({ NAN, NAN }, rows:mean({ dim = 2 }):totable(), 0)
    assert.same({ { 2, 0 }, { 0 } }, { rows:sort().shape, rows:cumsum().shape })
    assert.same({ 0, 0 }, empty:histogram(2):totable())
    for _, name in ipairs { "min", "max", "argmin", "argmax" } do
      raises("no element to choose: the view's shape is [0]", empty[name], empty)
      raises("no element to choose", rows[name], rows, { dim = 2 })
    end
  end)

  it("skip NaN only when asked", function()
    local v, none, skip = from { 3, NAN, HUGE, NAN }, from { NAN, NAN }, { skipnan = true }
    near(
      { NAN, 2, 2, 3, 3, 1 },
      { v:max(), v:argmax(), v:argmin(), v:min(skip), v:argmax(skip), v:argmin(skip) },
      0
    )
    near(
      { 0, NAN, NAN, 0, NAN },
      { none:sum(skip), none:min(skip), none:mean(skip), none:argmin(skip), none:quantile(0, skip) },
      0
    )
    assert.same({ true, false, true }, { none:any(), none:any(skip), none:all(skip) })
    near({ 3, HUGE, HUGE }, v:quantile({ 0, 0.5, 1 }, skip):totable(), 0)
  end)

  it("do not drift in float32, overflow narrow integers, or cancel", function()
    local n, tenth = 1 << 25, from({ 0.1 }, "float32")[1]
    local v = kk.view("float32", n, on):fill(0.1)
    for _, total in ipairs {
      v:sum(),
      v:sum({ dim = 1 }):get(),
      2 * v:reshape({ n // 2, 2 }):sum({ dim = 1 })[2],
      v:cumsum()[n],
      v:mean() * n,
    } do
      near(1, total / (n * tenth), 1e-7)
    end
    near(1, kk.dot(v, v) / (n * tenth ^ 2), 1e-5)
    local bytes = kk.view("int8", 1000, on):fill(-100)
    assert.same(
      { -100000, -100000, 10000000 },
      { bytes:sum({ dim = 1 }):get(), bytes:cumsum()[1000], kk.dot(bytes, bytes) }
    )
    assert.equal(2.0 ^ 63, from({ math.maxinteger, math.maxinteger }, "int64"):mean())
    assert.same({ 1, 2.0 }, { from({ 1e15, 1e15 + 2 }):std(), from({ 1e15, 1e15 + 2 }):var { ddof = 1 } })
  end)

  it("miss no narrow element at either end of a long row, at any alignment", function()
    for _, dtype in ipairs { "int8", "uint8", "int16", "uint16", "int32", "uint32", "float32" } do
      local least = dtype:find "^u" and 1 or -100
      for first = 1, 17, 4 do
        local n = 1000 + first
        local rows = kk.view(dtype, { 3, 1061 }, on):fill(127):subview(kk.ALL, { first, first + n - 1 }):fill(7)
        rows:set(1, 1, least)
        rows:set(2, n, 100)
        rows:set(3, n // 2, 0)
        assert.same({ least, 7, 0 }, rows:min({ dim = 2 }):totable())
        assert.same({ 7, 100, 7 }, rows:max({ dim = 2 }):totable())
        assert.same({ 7 * n - 7 + least, 7 * n + 93, 7 * n - 7 }, rows:sum({ dim = 2 }):totable())
        assert.same({ true, true, false }, rows:all({ dim = 2 }):totable())
        assert.equal(7 * n - 7 + least, rows:subview(1, kk.ALL):sum())
      end
    end
    local v = kk.random(100001, on):astype "float32"
    v[5], v[777], v[100001] = -2, NAN, 3
    near({ NAN, NAN, -2, 3 }, { v:min(), v:max(), v:min { skipnan = true }, v:max { skipnan = true } }, 0)
  end)

  it("give exact running sums at any length and alignment", function()
    for _, n in ipairs { 1, 2, 8191, 8192, 8193, 3000001 } do
      for first = 1, 2 do
        local counts = kk.arange(1, n + 1, on):astype("float64"):subview { first, first + n - 1 }
        local triangular = (counts * (counts + 1) - first * (first - 1)) / 2
        assert.equal(0, kk.abs(counts:cumsum() - triangular):max())
      end
    end
  end)

  it("sort stably, even the two zeros", function()
    near({ -1, -HUGE, HUGE, -HUGE, NAN }, (1 / from({ NAN, -0.0, 0.0, -1, -0.0 }):sort()):totable(), 0)
    near({ -1, HUGE, -HUGE, HUGE }, (1 / from({ 0.0, -0.0, 0.0, -1 }):sort()):totable(), 0)
  end)

  it("bin between given bounds, and leave out the rest", function()
    local counts, edges = from({ -1, 0, 0.5, 1, 2, 3, NAN }):histogram(2, { min = 0, max = 2 })
    assert.same({ { 2, 2 }, { 0, 1, 2 } }, { counts:totable(), edges:totable() })
    assert.same({ 2 }, from({ 0.7, 0.8 }, "float32"):histogram(1, { min = 0.7, max = 0.8 }):totable())
    assert.same({ 1, 2 }, from({ -HUGE, 0, HUGE }):histogram({ -HUGE, 0, HUGE }):totable())
  end)

  it("name what is wrong", function()
    local v = from { { 1, HUGE } }
    raises("v:sum: dim is 3, and shape [1, 2] has no such dimension", v.sum, v, { dim = 3 })
    raises("dim is 0", v.sort, v, { dim = 0 })
    raises("such as {dim = 1}", v.mean, v, 1)
    raises("unknown option 'axis'", v.max, v, { axis = 1 })
    raises("q must be from 0 to 1, not 50", v.quantile, v, { 0.5, 50 })
    raises("q must be a view, a number or a list of numbers, not nil", v.quantile, v)
    raises("bins must be an integer from 1", v.histogram, v, 0)
    raises("the bins would run from 1 to inf", v.histogram, v, 4)
    raises("edge 2 is 3 and the next 2", v.histogram, v, { 1, 3, 2 })
    raises("two or more", v.histogram, v, { 1 })
    local long = kk.wrap(v:pointer(), "int8", 1 << 31, on)
    raises("the limit is 2147483647", long.sort, long)
  end)

  it("reach past 2^32 elements #large", function()
    local n = (1 << 32) + 5
    local v <close> = kk.view("uint8", n, on)
    v[n - 1] = 7
    local more <close> = v + 1
    assert.same(
      { n - 1, n + 7, 8 },
      { more:argmax(), more:sum({ dim = 1 }):get(), kk.take(more, { n - 1 })[1] }
    )
  end)
end)

support.on_each_space("choosing and joining", function(space, on)
  local function from(data, dtype)
    return kk.from(data, { dtype = dtype, space = space })
  end

  it("takes rows by a list, with a value for index 0", function()
    local v = from { { 1, 2 }, { 3, 4 } }
    assert.same({ { 3, 4 }, { -1, -1 } }, kk.take(v, { 2, 0 }, { missing = -1 }):totable())
    raises("index [2] is 0, and must be a whole number from 1 to 2 (missing=", kk.take, v, { 2, 0 })
    raises(
      "index [2, 1] is 3, and must be a whole number from 1 to 2",
      kk.take,
      v,
      from({ { 1 }, { 3 }, { 9 } }, "uint8")
    )
    raises("is 1.5", kk.take, v, { 1.5 })
    raises("is -1", kk.take, v, { -1 }, { missing = 0 })
    raises("is 5", kk.take, kk.view("int8", { 2, 0 }, on), { 5 })
    raises("indices[2]: float64 cannot hold 'x'", kk.take, v, { 1, "x" })
    raises("kk.filter takes a mask", kk.take, v, from { true })
    raises("int8 cannot hold NaN", kk.take, from({ 1 }, "int8"), { 0 }, { missing = NAN })
    raises("rank 0 has no rows", kk.take, from(1), { 1 })
  end)

  it("takes from, and filters, lists of strings", function()
    local names = { "ash", "elm", "oak" }
    assert.same(
      { { "oak", "" }, { "ash", "ash" } },
      kk.take(names, from({ { 3, 0 }, { 1, 1 } }, "int64"), { missing = "" })
    )
    assert.same({ "elm" }, kk.take(names, { 2 }))
    assert.same({ "ash", "oak" }, kk.filter(names, from { true, false, true }))
    assert.same({}, kk.filter({}, kk.view("bool", 0, on)))
    raises("is 4, and must be a whole number from 1 to 3", kk.take, names, from { 4 })
    raises(
      "the mask has shape [1], and must have one element for each row of [3]",
      kk.filter,
      names,
      from { true }
    )
  end)

  it("joins views and lists", function()
    local a = from({ 1, 2 }, "int8")
    assert.same({ { 1, 0.5 }, { 2, 3 } }, kk.columns({ a, { 0.5, 3 } }):totable())
    assert.same({ 1, 2, 1, 2 }, kk.concat(a, a, { dim = 1 }):totable())
    assert.equal(space, kk.columns({ { 1 }, { 2 } }, on).space)
    assert.equal("float32", kk.concat({ a, from({ 1 }, "uint16"), from({ 1 }, "float32") }).dtype)
    assert.same({ { 1, 3 }, { 2, 4 } }, kk.columns({ 1, 2 }, { 3, 4 }, on):totable())
    raises("view 1 has 2 rows, and view 2 has 1", kk.columns, { a, { 1 } })
    raises("view 1 has shape [2] and view 2 [1, 2]", kk.concat, { a, a:reshape { 1, 2 } })
    raises("view 2 must be a view, a number or a list of numbers, not 'x'", kk.concat, { a, "x" })
    raises("one view or more", kk.concat, {})
  end)
end)

support.everywhere("sequences", function(space, on)
  it("count as a for loop does", function()
    for _, range in ipairs {
      { 1, 5 },
      { 5, 1 },
      { 5, -4, -3 },
      { 0, 1, 0.25 },
      { 1.0, 3.5 },
      { math.maxinteger - 2, math.maxinteger, 2 },
      { math.mininteger, math.maxinteger, math.maxinteger },
    } do
      local expected = {}
      for x = range[1], range[2], range[3] or 1 do
        expected[#expected + 1] = x
      end
      local made = kk.arange(range[1], range[2], range[3], on)
      assert.same(expected, made:totable())
      assert.equal(math.type(expected[1] or 1), math.type(made[1] or 1))
    end
    assert.same({ 0, 0.1, 0.2, 0.3 }, kk.arange(0, 0.3, 0.1, on):totable())
    assert.equal("uint8", kk.arange(1, 255, { dtype = "uint8", space = space }).dtype)
    raises(
      "element [256] is 256, which uint8 cannot hold",
      kk.arange,
      1,
      300,
      { dtype = "uint8", space = space }
    )
    raises("step must not be 0", kk.arange, 1, 2, 0)
    raises("last must be a finite number, not nil", kk.arange, 10)
    raises("too many", kk.arange, math.mininteger, math.maxinteger)
  end)

  it("space evenly, and end exactly", function()
    assert.same({ {}, { 3 }, { 3, 2, 1 } }, {
      kk.linspace(3, 1, 0, on):totable(),
      kk.linspace(3, 1, 1, on):totable(),
      kk.linspace(3, 1, 3, on):totable(),
    })
    local v = kk.linspace(0.1, 0.7, 50, on)
    assert.same({ 0.1, 0.1 + 17 * ((0.7 - 0.1) / 49), 0.7 }, { v[1], v[18], v[50] })
  end)

  it("draw what kk.uniform does, and the same on every space", function()
    local drawn = kk.random({ 2, 3 }, { seed = 42, space = space })
    assert.same({ kk.uniform(42, 1), kk.uniform(42, 6) }, { drawn[1][1], drawn[2][3] })
    for _, options in ipairs {
      { dtype = "float32" },
      { distribution = "normal" },
      { distribution = "normal", dtype = "float32" },
    } do
      local function bytes(where)
        return kk.random(100001, support.with(options, { seed = -7, space = where })):bytes()
      end
      assert.is_true(bytes "serial" == bytes(space))
    end
    assert.is_true(kk.random(1 << 26, { seed = 1, dtype = "float32", space = space }):max() < 1)
    assert.are_not.equal(kk.random(1, on)[1], kk.random(1, on)[1])
    raises("float64 or float32, not int32", kk.random, 1, { dtype = "int32" })
    raises("uniform or normal", kk.random, 1, { distribution = "poisson" })
  end)

  it("draw normal numbers with the published quantiles", function()
    local v = kk.random(2000000, { seed = 3, distribution = "normal", space = space })
    near({ 0, 1, 3 }, { v:mean(), v:std(), (v ^ 4):mean() }, 0.02)
    near(
      { -3.090232, -1.959964, -0.674490, 0, 1.281552 },
      v:to(space == "opencl" and "serial" or space):quantile({ 0.001, 0.025, 0.25, 0.5, 0.9 }):totable(),
      0.025
    )
    near(0, (v:subview { 1, #v - 1 } * v:subview { 2, #v }):mean(), 0.003)
  end)
end)

support.describe_on("cuda", "scans", function(space, on)
  local n = (1 << 31) + 5

  it("reach past 2^31 elements #large", function()
    if kk.cuda.properties().memory < 40 << 30 then
      return pending "the GPU has under 40 GiB"
    end
    do
      local ones <close> = kk.view("uint8", n, on):fill(1)
      local sums <close> = ones:cumsum()
      assert.same({ 1 << 30, (1 << 30) + 1, n }, { sums[1 << 30], sums[(1 << 30) + 1], sums[n] })
    end
    local totals <close> = kk.view("int64", n, { space = space })
    local function one(_)
      return 1
    end
    for _, exclusive in ipairs { false, true } do
      assert.equal(n, kk.parallel_scan(n, one, totals, { exclusive = exclusive }))
      local lag = exclusive and 1 or 0
      assert.same({ (1 << 30) + 1 - lag, n - lag }, { totals[(1 << 30) + 1], totals[n] })
    end
  end)
end)
