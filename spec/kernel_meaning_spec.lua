-- A kernel computes what the interpreter does.
local kk = require "kokkos"
local programs = require "spec.support.programs"
local support = require "spec.support"
local list, with = support.list, support.with

local PROGRAMS = tonumber(os.getenv "KK_SPEC_PROGRAMS") or 20

-- The kind and the bits, a NaN's aside.
local function exactly(value)
  return value ~= value and "NaN" or ("%s %q"):format(math.type(value), value)
end

support.everywhere("a kernel", function(space, there)
  local integers = with(there, { dtype = "int64" })

  -- Gives what f(i, j, x, y) returns for each row of inputs, with its kind.
  local function run(f, rows)
    local function column(number, options)
      return kk.from(
        list(#rows, function(row)
          return rows[row][number]
        end),
        options
      )
    end
    local i, j, x, y = column(1, integers), column(2, integers), column(3, there), column(4, there)
    local whole, real, is_whole =
      kk.view("int64", #rows, there), kk.view("float64", #rows, there), kk.view("bool", #rows, there)
    kk.parallel_for(#rows, function(row)
      local result = f(i[row], j[row], x[row], y[row])
      is_whole[row] = math.type(result) == "integer"
      if is_whole[row] then
        whole[row] = result
      else
        real[row] = result
      end
    end)
    local wholes, reals, kinds = whole:totable(), real:totable(), is_whole:totable()
    return list(#rows, function(row)
      return kinds[row] and wholes[row] or reals[row]
    end)
  end

  local function edge_rows(count)
    local function draw(edges, ordinary)
      return math.random(3) == 1 and ordinary or edges[math.random(#edges)]
    end
    return list(count, function()
      local I, F = programs.integers, programs.floats
      return {
        draw(I, math.random(-9, 9)),
        draw(I, math.random(0)),
        draw(F, math.random() * 9),
        draw(F, -math.random()),
      }
    end)
  end

  local function agrees(source, rows)
    local f = assert(load(source, "=program", "t", setmetatable({}, { __index = _G })))(kk)
    local ran, results = pcall(run, f, rows)
    assert.is_true(ran, source .. "\n" .. tostring(results))
    kk.parallel_for(#rows, function(row)
      local expected = exactly(f(table.unpack(rows[row])))
      if expected ~= exactly(results[row]) then
        assert.equal(expected, exactly(results[row]), source .. "\nat " .. table.concat(rows[row], ", "))
      end
    end, { interpret = true })
  end

  it("agrees with the interpreter, bit for bit, on random programs", function()
    for seed = 1, PROGRAMS do
      math.randomseed(seed)
      agrees(programs.generate(), edge_rows(400))
    end
  end)

  for _, kind in ipairs { "tables", "nested" } do
    it("agrees on random programs: #" .. kind, function()
      for seed = 1, PROGRAMS // 2 do
        math.randomseed(seed)
        agrees(programs.generate(kind), edge_rows(seed % 4 == 0 and 2 or 100))
      end
    end)
  end

  it("compares integers with floats exactly", function()
    math.randomseed(1)
    agrees(
      [[return function(i, _, x)
      return (i < x and 1 or 0) | (i <= x and 2 or 0) | (i > x and 4 or 0) | (i >= x and 8 or 0) | (i == x and 16 or 0)
    end]],
      edge_rows(3000)
    )
  end)

  it("runs numeric for loops as Lua does, at the ends of the range too", function()
    math.randomseed(2)
    agrees(
      [[return function(i, j, x, y)
      local sum, turns = 0, 0
      for t = i, j, j | 1 do sum, turns = sum ~ t, turns + 1 if turns > 3 then break end end
      for t = i, x, j % 2 * 2 - 1 do sum, turns = sum + t, turns + 1 if turns > 8 then break end end
      for _ = x, y, -0.5 do turns = turns + 1 if turns > 12 then break end end
      return sum * 31 + turns
    end]],
      edge_rows(3000)
    )
  end)

  it("gives Lua's answers on the classic corners", function()
    local function corners(i, j, x)
      return i == 1 and j // 2
        or i == 2 and j % 3
        or i == 3 and j / 2
        or i == 4 and x % 2
        or i == 5 and 1 << j
        or i == 6 and j >> 1
        or j // (i - 8)
    end
    local rows = {
      { 1, -7, 0, 0 },
      { 2, -7, 0, 0 },
      { 3, 7, 0, 0 },
      { 4, 0, -5.5, 0 },
      { 5, 64, 0, 0 },
      { 6, -1, 0, 0 },
      { 7, math.mininteger, 0, 0 },
    }
    assert.same({ -4, 2, 3.5, 0.5, 0, math.maxinteger, math.mininteger }, run(corners, rows))
    support.raises("attempt to perform 'n//0'", run, corners, { { 8, 1, 0, 0 } })
  end)

  it("is within 4 ulp on ^ and math's functions", function()
    local function f(i, _, x, y)
      local all = {
        x ^ y,
        math.exp(y),
        math.log(x),
        math.log(x, 2),
        math.log(x, 10),
        math.log(x, 7),
        math.sin(x),
        math.cos(x),
        math.tan(y),
        math.asin(y),
        math.acos(y),
        math.atan(x),
        math.atan(y, x),
        (math.deg(x)),
      }
      return all[i]
    end
    math.randomseed(3)
    local rows = list(1400, function(row)
      return { row % 14 + 1, 0, math.random() * 20, math.random() * 2 - 1 }
    end)
    for row, result in ipairs(run(f, rows)) do
      local expected = f(table.unpack(rows[row]))
      support.near(
        expected,
        result,
        4 * 2 ^ (math.floor(math.log(math.abs(expected), 2)) - 52),
        "function " .. rows[row][1]
      )
    end
  end)

  it("has inner functions, optional values and constant tables", function()
    math.randomseed(4)
    agrees(
      [[
      local settings, absent = { mode = "twice", [2] = 0.5, nested = { on = true } }, nil
      local function apply(f, value) return f(value) end
      return function(i, j, x)
        local calls, best = 0, nil
        local function counted(value) calls = calls + 1 return value * settings[2] end
        for t = 1, i % 4 do
          if not best or counted(t) > best then best = apply(counted, x) end
        end
        if absent then return absent.field end
        return (best or j) + calls + (settings.mode == "twice" and settings.nested.on and 2 or 1)
      end]],
      edge_rows(200)
    )
  end)

  it("has lists that end in calls, inner functions in loops, and helpers within themselves", function()
    math.randomseed(6)
    agrees(
      [[
      local weights, weighted = nil, false
      local function sum(f) return f(1) + f(2) end
      return function(i, _, x)
        local parts, total = { i, math.modf(x) }, 0
        for k = 1, 3 do
          local pair = { math.abs(k) }
          local function first() return pair[1] end
          total = total + first() + parts[k] * #parts
        end
        if weighted then total = total * weights[i] end
        return total + sum(function(u) return sum(function(v) return u * v * x end) end)
      end]],
      edge_rows(200)
    )
  end)

  it("keeps many independently typed locals apart", function()
    math.randomseed(5)
    local names = list(12, function(n)
      return "v" .. n
    end)
    local steps = list(12, function(n)
      return ("local v%d = 0 if i >> %d & 1 == 1 then v%d = x end"):format(n, n, n)
    end)
    agrees(
      ("return function(i, _, x) %s return %s end"):format(
        table.concat(steps, "\n"),
        table.concat(names, " + ")
      ),
      edge_rows(200)
    )
  end)

  it("agrees on random programs that are cut into parts, as large ones are", function()
    local passes = require "kokkos.jit.passes"
    local cut, size, parts = passes[#passes], nil, 0
    passes[#passes] = function(body)
      body.large = not body.is_built_in
      cut(body, size)
      parts = parts + #(body.parts or {})
    end
    finally(function()
      passes[#passes] = cut
    end)
    for seed = 1, PROGRAMS // 2 do
      math.randomseed(seed, (string.unpack("I4", space:reverse()))) -- programs that no other spec has had translated
      size = ({ 7, 20, 60 })[seed // 3 % 3 + 1]
      agrees(programs.generate(({ "tables", "nested" })[seed % 3]), edge_rows(100))
    end
    assert.is_true(parts > 2 * PROGRAMS)
  end)

  it("may have a loop of 1000 lines, with a list and nested calls, and names the line that fails", function()
    local lines = list(1000, function(n)
      return n % 250 == 0 and "s = s + kk.parallel_reduce(#v, function(j) return v[j] * t + all[j % 3 + 1] end)"
        or ("s, all[%d] = s * 0.5 + all[(i + t) %% 3 + 1], v[(i + %d) %% 9 + 1] + first"):format(n % 3 + 1, n)
    end)
    local source = "local kk, v = ... return function(i) local s, first, all = 0.0, v[i] * 2, { 0.0, 1.0, 2.0 } for t = 1, i do\n%s\nend return s + v[i + 6] end"
    local numbers = kk.from({ 1.5, 9, 0.25, 4, 7, 3, 8, 2, 5.5 }, there)
    local f = assert(load(source:format(table.concat(lines, "\n")), "=long"))(kk, numbers)
    assert.equal(f(1) + f(2) + f(3), kk.parallel_reduce(3, f))
    support.raises("long:1002: index 10 is out of bounds", function()
      return kk.parallel_reduce(4, f)
    end)
  end)

  for name, size in pairs { sums = 40, loops = 200, reads = 700, locals = 190, list = 64 } do
    it(("may have %d %s"):format(size, name == "list" and "mixed items in a list" or name), function()
      local write, numbers = assert(load(programs.large[name](size))), { 1.5, 9, 0.25, 4, 7, 3, 8, 2, 5.5 }
      local plain = write(numbers)
      local expected = plain(1) + plain(2) + plain(3)
      assert.equal(expected, kk.parallel_reduce(3, write(kk.from(numbers, there))))
    end)
  end

  it("may have helpers 31 deep", function()
    local source = "local function f(x) return x + 1 end "
      .. ("local g = f local function f(x) local a, b = x * 2, 1 return g(a - x) + b end "):rep(30)
    local f = assert(load(source .. "return function(i) return (f(i)) end"))()
    assert.equal(f(1) + f(2), kk.parallel_reduce(2, f, there))
  end)

  it("draws the same random numbers as plain Lua, evenly", function()
    local drawn = run(function(i, j)
      return kk.uniform(i, j)
    end, { { 1, 1, 0, 0 }, { 1, 2, 0, 0 }, { -5, 1 << 62, 0, 0 } })
    assert.same({ kk.uniform(1, 1), kk.uniform(1, 2), kk.uniform(-5, 1 << 62) }, drawn)
    local mean, lagged = kk.parallel_reduce(1000000, function(i)
      return kk.uniform(7, i) / 1e6, kk.uniform(7, i) * kk.uniform(8, i) / 1e6
    end, there)
    support.near({ 0.5, 0.25 }, { mean, lagged }, 1e-3)
  end)
end)

support.everywhere("an operator of the one table", function(_, there)
  it("gives a kernel what it gives an array", function()
    local x = kk.from({ -0.75, 0, 0.25, 1 }, there)
    for name in ("sqrt exp sin cos tan asin acos sinh cosh tanh"):gmatch "%w+" do
      local f = kk[name]
      local in_kernel = kk.map(function(value)
        return f(value)
      end, x)
      support.near(f(x):totable(), in_kernel:totable(), 1e-15)
    end
    support.near((math.exp(0.25) - math.exp(-0.25)) / 2, kk.sinh(x)[3], 1e-15)
  end)
end)
