-- Random Lua functions of two integers and two floats, from math.random. They never raise: divisors
-- are kept from zero, and only integers meet the bitwise operators.
local programs = {}

local random = math.random

local function pick(list)
  return list[random(#list)]
end

programs.integers = {
  0, 1, -1, 2, 3, -7, 63, 64, -64, 1 << 53, (1 << 53) + 1, math.maxinteger, math.mininteger,
}
programs.floats = {
  0.0, -0.0, 1.0, -2.5, 0.1, 5.5, 2.0 ^ 53, 2.0 ^ 63, -2.0 ^ 63, 1e308, 5e-324, 1 / 0, -1 / 0, 0 / 0,
}

local RULES = {
  I = {
    leaves = { "i", "j", "k", "1", "3", "-2", "0", "200", "64", "math.maxinteger", "(1 << 40)" },
    "(I + I)",
    "(I - I)",
    "(I * I)",
    "(I // (I | 1))",
    "(I % (I | 1))",
    "(I & I)",
    "(I | I)",
    "(I ~ I)",
    "(~ I)",
    "(I << I)",
    "(I >> I)",
    "(I >> 3)",
    "(- I)",
    "math.abs(I)",
    "math.fmod(I, I | 1)",
    "(B and I or I)",
    "(math.tointeger(N) or I)",
  },
  F = {
    leaves = { "x", "y", "0.5", "-3.0", "0.0", "1e300" },
    "(F + N)",
    "(N - F)",
    "(F * N)",
    "(N / N)",
    "(F // N)",
    "(N % F)",
    "(- F)",
    "(N ^ 2)",
    "math.sqrt(N)",
    "math.fmod(F, N)",
    "(F * F + F)",
    "math.rad(N)",
  },
  N = {
    leaves = { "a", "b", "c", "i", "x", "2", "list[2]" },
    "I",
    "F",
    "(N + N)",
    "(N - N)",
    "(N * N)",
    "(- N)",
    "math.abs(N)",
    "math.max(N, N)",
    "math.min(N, N, N)",
    "math.floor(N)",
    "math.ceil(N)",
    "(math.modf(N))",
    "(B and N or N)",
    "helper(N, N)",
    "list[I % 3 + 1]",
  },
  B = {
    leaves = { "flag", "true", "(i < x)", "(y <= j)" },
    "(N < N)",
    "(N <= N)",
    "(N > 1)",
    "(N >= 2.0)",
    "(N == N)",
    "(I ~= F)",
    "(not B)",
    "(B and B)",
    "(B or B)",
    "(B == B)",
    "math.ult(I, I)",
    '(math.type(N) == "float")',
  },
  S = {
    leaves = { "a = N", "b = N", "c = c + N", "k = I", "flag = B", "a, b = b, a", "list[I % 3 + 1] = N" },
    "if B then S else S end",
    "if B then S S end",
    "for _ = 1, I % 4 do S end",
    "for t = 3, 1.5, -1 do a = a + t S end",
    "for t = 0.5, 2 do b = t S if B then break end end",
    "do local n = 0 while n < 3 and B do n = n + 1 S end end",
    "do local n = 0 repeat S n = n + 1 until n > 2 or B end",
    "for _ = 1, 2 do if B then goto skip$ end S ::skip$:: end",
    "if B then return N end",
    "a, c = pair(N)",
  },
}

-- What each symbol may also be, in programs of tables and of nested calls.
local EXTRAS = {
  tables = {
    I = { "#grown", "#bodies", "bodies[I % 3 + 1].id", "select('#', N, N)", "counts[I % 2 + 1][I % 2 + 1]" },
    F = { "bodies[I % 3 + 1].at.x", "(V):length()", "weights[I % 4 + 1]" },
    N = {
      "p.x", "q.y", "(V).x", "(V):dot(V)", "record.inner[I % 2 + 1]", "(record.spare or N)", "mixed[I % 3 + 1]", "total(N, N, N)",
      "(select(2, table.unpack(list)))", "(grown[I % 4] or N)", "shared",
    },
    B = { "(p == q)", "(V < V)", "rawequal(p, q)", "(record.spare == nil)", "(bodies[I % 3 + 1].kind == 'star')" },
    V = { leaves = { "p", "q", "origin" }, "(V + V)", "(V * N)", "(- V)", "vec(N, N)", "bodies[I % 3 + 1].at" },
    S = {
      "p = V + origin", "q = p", "p, q = q, p", "p.x = N", "q:move(N)", "record.spare = N", "record.spare = nil", "record.inner[I % 2 + 1] = N",
      "grown[#grown + 1] = N", "table.insert(grown, I)", "a = table.remove(grown) or a", "shared = N",
      "for _, w in ipairs(weights) do c = c + w S end", "for n, item in ipairs(list) do list[n] = item + N end",
      "for _, body in ipairs(bodies) do if B then b = body.at.y break end end",
    },
  },
  nested = {
    I = {
      "kk.parallel_reduce(I % 70, function(t) return t * I end)",
      "kk.parallel_reduce({ 3, { -1, 4 } }, function(t, u) return t ~ u ~ I end, { op = 'max' })",
      "(select(2, kk.parallel_reduce(9, function(t) return t * I % 5 end, { op = 'minloc' })))",
    },
    S = {
      "do local s = kk.scratch('int64', 40) s[3] = I kk.parallel_for(#s, function(t) s[t] = s[t] + t * I end) k = s[I % 40 + 1] end",
      "do local s = kk.scratch('int64', 70) k = kk.parallel_scan(70, function(t) return t ~ I end, s) ~ s[I % 70 + 1] end",
      "do local s = kk.scratch('int64', 3) kk.parallel_for(50, function(t) kk.atomic_add(s, t % 3 + 1, I) end) k = s[2] end",
    },
  },
}

local labels = 0

local function expand(symbol, depth, extras)
  local rules, more = RULES[symbol] or extras[symbol], extras[symbol]
  labels = labels + 1
  rules = more and depth > 0 and random(3) == 1 and more or depth > 0 and random(5) > 1 and rules or rules.leaves
  return (pick(rules):gsub("%$", labels):gsub("%f[%w][IFNBSV]%f[%W]", function(part)
    return expand(part, symbol == "S" and part ~= "S" and 2 or depth - 1, extras)
  end))
end

local TABLES = [[
    local Vec = {}
    Vec.__index = Vec
    local function vec(x, y) return setmetatable({ x = x, y = y }, Vec) end
    function Vec.__add(u, v) return vec(u.x + v.x, u.y + v.y) end
    function Vec.__mul(u, s) return vec(u.x * s, u.y * s) end
    function Vec.__unm(u) return vec(-u.x, -u.y) end
    function Vec.__eq(u, v) return u.x == v.x end
    function Vec.__lt(u, v) return u.y < v.y end
    function Vec:dot(v) return self.x * v.x + self.y * v.y end
    function Vec:length() return math.sqrt(self:dot(self)) end
    function Vec:move(by) self.y = self.y + by end
    local function total(...) local sum = 0 for _, term in ipairs { ... } do sum = sum + term end return sum end
    local origin, weights, mixed, counts = vec(0.5, 1), { 0.5, -1.0, 2.25, 8.0 }, { 1, 2.5, -3 }, { { 1, 2 }, { 3, 4, 5 } }
    local bodies = {}
    for n = 1, 3 do bodies[n] = { id = n * n, kind = n == 2 and "star" or "moon", at = vec(n / 4, -n) } end
]]
local OWN_TABLES = "local p, q, record, grown = vec(x, i), vec(1, y), { inner = { i, y } }, {} shared = j"

-- The source of a chunk that takes kk, and returns the function. `kind` may be "tables" or "nested".
function programs.generate(kind)
  local extras, has_tables = EXTRAS[kind] or {}, kind == "tables"
  return ([[
    local kk = ...
    %s
    local function helper(p, q) if p < q then return p + 1 end return q end
    local function pair(p) return p, 1 end
    return function(i, j, x, y)
      local a, b, c, k, flag, list = 0, x, j, i, i < j, { 1, y, 0 }
      %s
      %s
      %s
      %s
      return %s%s
    end]]):format(
    has_tables and TABLES or "",
    has_tables and OWN_TABLES or "",
    expand("S", 2, extras),
    expand("S", 1, extras),
    kind and expand("S", 2, extras) or "",
    expand("N", 2, extras),
    has_tables and " + p.y + q.x + #grown" or kind and " + k" or ""
  )
end

local function repeated(count, text, separator)
  local parts = {}
  for i = 1, count do
    parts[i] = text:gsub("@", i)
  end
  return table.concat(parts, separator or "\n")
end

-- Each gives the source of a chunk that takes a view of 9 floats, and returns a function of an index.
programs.large = {}
for name, body in pairs {
  sums = "<local s@ = 0> for t = 1, #v do <if v[t] > @ % 11 then s@ = s@ + v[t] end> end return 0 <+ s@>",
  loops = "local s = 0 <for t = i, #v do s = s + v[t] * @ end> return s",
  reads = "local s = 0 <s = s + v[(i + @) % 9 + 1]> return s",
  locals = "<local a@ = i % 3 == @ % 3 and v[i] or @> return 0 <+ a@>",
  list = "local all = { <math.max(@ % 9, v[i]),> } return all[i * 7]",
} do
  programs.large[name] = function(size)
    local text = body:gsub("<(%S.-%S)>", function(part)
      return repeated(size, part)
    end)
    return "local v = ... return function(i) " .. text .. " end"
  end
end

return programs
