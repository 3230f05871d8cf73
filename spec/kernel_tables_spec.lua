-- Tables, classes, globals, printing and random numbers in kernels.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local list, raises, with = support.list, support.raises, support.with

-- The part before "::" runs once; the rest, which is on line 2, is a function of i.
local function function_of(text)
  local before, body = text:match "^(.-)::(.*)$"
  local source = ("local kk = ... %s return function(i)\n%s end"):format(before:gsub("\n", " "), body)
  local globals = setmetatable({}, { __index = _G })
  return assert(load(source, "@job.lua", "t", globals))(kk), globals
end

local CASES = {
  ["fills a record field by field"] = ":: local t = {} t.a = i if i > 2 then t.b = { i, 0.5 } end return t.a + (t.b and t.b[2] or 0)",
  ["keeps references"] = ":: local a = { x = 1 } local b, c = a, { x = 1 } local d = i % 2 == 0 and b or c d.x = i return a.x * 100 + c.x",
  ["passes records to helpers"] = [[local function fill(t, x) t.p, t.q = x, { x * 2 } return t end ::
    local t = {} return fill(t, i).q[1] + t.p]],
  ["has nested lists"] = [[:: local m = {} for r = 1, 3 do m[r] = {} for c = 1, 3 do m[r][c] = r * i + c end end
    m[i % 3 + 1][2] = 0.5 return m[2][2] + m[i % 3 + 1][i % 2 + 1] + #m[1]
  ]],
  ["grows and shrinks a list"] = [[:: local t = {} for k = 1, i * 9 do if k % 3 ~= 0 then t[#t + 1] = k end end
    local sum = 0 while #t > 2 do sum = sum * 3 + table.remove(t) end return sum + #t]],
  ["grows a list that began with items"] = ":: local t = { 1, 1 } for k = 3, i + 5 do t[k] = t[k - 1] + t[k - 2] end return t[i + 5] + #t",
  ["grows a long list that it has indexed"] = ":: local t = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 } table.insert(t, t[i]) return t[11] + table.remove(t) + #t",
  ["keeps stacks"] = [[:: local s, o = { i }, {} while #s < i do s[#s + 1] = #s end
    while #s > 1 do o[#o + 1] = table.remove(s) if #o > 2 then o[#o] = nil end end return #o * 10 + (o[1] or 0)]],
  ["multiplies small matrices in a loop"] = [[local function mul(A, B) local C = {} for r = 1, 3 do C[r] = {} for c = 1, 3 do
    local s = 0 for k = 1, 3 do s = s + A[r][k] * B[k][c] end C[r][c] = s end end return C end ::
    local A = { { i / 2, 1., 2. }, { 0., 1., 0. }, { 3., 1., 2. } } local P = A for _ = 1, i do P = mul(P, A) end return P[3][3]
  ]],
  ["shares private globals with a deck that falls back on them"] = [[t, deck = 0, setmetatable({}, { __index = _ENV })
    load("rho = 2 function source(x) r = x * x return rho * r * t end", "=deck", "t", deck)() :: t = i return deck.rho + deck.source(i)]],
  ["inherits through __index"] = [[local Base = { scale = 2 } Base.__index = Base function Base:area() return self.w * self.scale end
    local Box = setmetatable({ scale = 3 }, Base) Box.__index = Box :: return setmetatable({ w = i }, Box):area()]],
  ["follows the other metamethods"] = [[local M = { __len = function(t) return t.n end, __call = function(t, x) return t.n * x end,
    __le = function(a, b) return a.n <= b.n end, __sub = function(a, b) return a - b.n end, __index = function(_, k) return k * 2 end } ::
    local a, b = setmetatable({ n = i }, M), setmetatable({ n = 3 }, M) return #a + a(0.5) + (a <= b and 1 or 0) + (7 - a) + a[i]
  ]],
  ["indexes captured lists"] = "local w, rows = { 1, 2.5, 3, 4, 5, 6 }, { { 1 }, { 2, 3 }, [0] = { 7 } } :: return w[i] + rows[i % 3][#rows[i % 3]] + #w",
  ["takes a missing item for nil where it is tested"] = "local w = { 5, 6 } :: return w[i] or -1",
  ["calls the methods of unlike objects"] = [[local A, B = { f = function(o, x) return o.a + x end }, { f = function(o, x) return o.b * x end }
    A.__index, B.__index = A, B local all = { setmetatable({ a = 1 }, A), setmetatable({ b = 2.5 }, B) } ::
    local sum = 0 for _, o in ipairs(all) do sum = sum + o:f(i) end return sum]],
  ["chooses among functions and strings"] = [[local fs, names = { math.abs, function(x) return x * x end }, { "a", "b", "a" } ::
    return fs[i % 2 + 1](-i) + (names[i % 3 + 1] == "a" and 10 or 0)]],
  ["takes varargs, select and unpack"] = [[local c = { 1, 2, 3 } local function f(...) local a, b = select(2, ...) return a * b + select("#", ...) end ::
    return f(i, table.unpack(c)) + math.max(table.unpack { i, 3.5 })]],
  ["goes through its own table with pairs"] = ":: local sum = 0 for _, x in pairs { a = i, b = 2, 4 } do sum = sum + x end return sum",
  ["reads a grid's fields"] = "local g = kk.grid { x = { 0, 4 }, y = { 0, 2 }, cell = 0.5 } :: return g.cell * i + g.rows",
  ["has private globals"] = "function half(x) h = x / 2 return h end :: if i > 3 then rho = half(i) else rho = 1 end state = { rho = rho } return state.rho",
}

support.everywhere("a kernel", function(space, there)
  local function compiled(f, count)
    return kk.map(f, kk.from(list(count, math.tointeger), with(there, { dtype = "int64" }))):totable()
  end

  for name, text in pairs(CASES) do
    it(name, function()
      local f = function_of(text)
      assert.same(list(6, f), compiled(f, 6))
    end)
  end

  it("leaves the script's globals alone", function()
    local f, globals = function_of "x = 'mine' :: x, y = i, 2 * i return x + y"
    assert.same({ 3, 6 }, compiled(f, 2))
    assert.same({ "mine" }, { globals.x, globals.y })
  end)

  it("reads a captured table anew at each launch, whatever has changed", function()
    local items = { { m = 1 }, { m = 2 } }
    local function agrees()
      local function mass(i)
        return items[i].m or 0.25
      end
      assert.equal(kk.parallel_reduce(#items, mass, { interpret = true }), kk.parallel_reduce(#items, mass, there))
    end
    for _, change in ipairs { {}, { 1, { m = 5 } }, { 3, { m = 7 } }, { 2, { m = 0.5 } }, { 4, {} }, { 2, { m = 1 } } } do
      items[change[1] or 1] = change[2] or items[1]
      agrees()
    end
  end)

  it("reads 65,536 captured values, and refuses more", function()
    local many = list(65536, math.tointeger)
    local function item(i)
      return many[i]
    end
    assert.equal(65536 * 65537 // 2, kk.parallel_reduce(#many, item, there))
    many[#many + 1] = 0
    raises("many has over 65536 values", kk.parallel_reduce, 1, item, there)
    many[#many] = nil
    raises("index 65537 is outside many, whose length is 65536", kk.parallel_reduce, 65537, item, there)
  end)

  it("prints its lines in the order of their iterations, and counts those past 1000", function()
    local code = [[local kk, name = require "kokkos", "100%d"
      kk.parallel_for(2, function(i) print(name, i, i / 4, i > 1, nil) print(("%5.1f|"):format(i) .. i) end)
      kk.fence() print "then" kk.parallel_for(1500, function() print "x" end) kk.fence()]]
    local expected = "100%d\t1\t0.25\tfalse\tnil\n  1.0|1\n100%d\t2\t0.5\ttrue\tnil\n  2.0|2\nthen\n"
      .. ("x\n"):rep(1000)
      .. "(and 500 more lines from this kernel)\n"
    assert.equal(expected, shell.run { shell.kkrun, "--space", space, "-e", code }.out)
  end)

  it("draws from math.random streams that follow Lua's seed, and are the same on every space", function()
    local function moments(options)
      return { kk.parallel_reduce(100000, function()
        local x, y = math.random(), math.random()
        return x, x * y, math.random(6) == 6 and 1 or 0, math.random(-3, 3)
      end, options) }
    end
    math.randomseed(5)
    local first, second = moments(there), moments(there)
    support.near({ 50000, 25000, 100000 / 6 }, { table.unpack(first, 1, 3) }, 500)
    support.near(0, first[4], 2500)
    assert.are_not.equal(first[4], second[4])
    math.randomseed(5)
    support.near(first, moments { space = "serial" }, 1e-6)
  end)

  it("has the same normal numbers as plain Lua", function()
    local function normal(i)
      return kk.normal(7, i)
    end
    support.near(list(50, normal), compiled(normal, 50), 1e-14)
    support.near({ 0, 1e5, 3e5 }, { kk.parallel_reduce(1e5, function(i)
      local x = normal(i)
      return x, x ^ 2, x ^ 4 / 1
    end, there) }, 1e4)
  end)
end)

-- Each has a refusal, and the function as its advice would have it.
describe("a refusal", function()
  for _, case in ipairs {
    { "local t = { n = 0 } :: t.n = i return t.n", "make the table in the kernel", ":: local t = { n = 0 } t.n = i return t.n" },
    { "sum = 0 :: sum = sum + i return sum", "give it a value first", ":: sum = 0 sum = sum + i return sum" },
    { "local t = { a = 1 } :: for _, x in pairs(t) do return x end", "use ipairs, or name the fields", "local t = { a = 1 } :: return t.a" },
    { "local t = { [5] = 1, [9] = 2 } :: return t[i + 4]", "number its items from 1", "local t = { 1, 2 } :: return t[i]" },
    {
      ":: local t = {} while #t < i do t[#t + 1] = { x = i } end return t[1].x",
      "kk.scratch",
      ":: local x, n = kk.scratch('int64', 9), 0 while n < i do n = n + 1 x[n] = i end return x[1]",
    },
    {
      "local t = setmetatable({ 7 }, { __index = function(_, k) return k < 1 and 9 or nil end }) :: return t[i - 1] or 0",
      "compare the index with its length",
      "local t = setmetatable({ 7 }, { __index = function(_, k) return k < 1 and 9 or nil end }) :: if i <= #t then return t[i] end return 0",
    },
    { ":: return (table.unpack({ 1, 2 }, i))", "index a list instead", ":: return ({ 1, 2 })[i]" },
    { ":: return ({ [true] = 1 })[i > 0]", "use an if", ":: if i > 0 then return 1 end return 0" },
    { ":: math.randomseed(i) return 1", "call it before the kernel", "math.randomseed(1) :: return math.random(1)" },
    {
      ":: local s = 0 kk.parallel_for(3, function(j) s = s + j end) return s",
      "use kk.parallel_reduce",
      ":: return kk.parallel_reduce(3, function(j) return j end)",
    },
    {
      ":: local t = { 0, 0 } kk.parallel_for(2, function(j) t[j] = i end) return t[2]",
      "use kk.scratch",
      ":: local t = kk.scratch('int64', 2) kk.parallel_for(2, function(j) t[j] = i end) return t[2]",
    },
    { ":: return #kk.scratch('int64', i)", "work it out before the kernel", "local n = 2 :: return #kk.scratch('int64', n)" },
    {
      ":: return kk.parallel_reduce(2, function(j) return #kk.scratch('int64', 2) + j end)",
      "call it there",
      ":: local s = kk.scratch('int64', 2) return kk.parallel_reduce(2, function(j) return #s + j end)",
    },
  } do
    it("names the line, and gives advice that works: " .. case[2], function()
      local serial = { space = "serial" }
      support.contains(raises(case[2], kk.parallel_reduce, 2, function_of(case[1]), serial), "job.lua:2: ")
      local f = function_of(case[3])
      assert.equal(kk.parallel_reduce(2, f, { interpret = true }), kk.parallel_reduce(2, f, serial))
    end)
  end
end)
