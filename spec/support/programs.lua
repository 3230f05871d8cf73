-- Random Lua functions of two integers and two floats, from math.random. They never raise: divisors
-- are kept from zero, and only integers meet the bitwise operators.
local programs = {}

local random = math.random

local function pick(list)
  return list[random(#list)]
end

programs.integers =
  { 0, 1, -1, 2, 3, -7, 63, 64, -64, 1 << 53, (1 << 53) + 1, math.maxinteger, math.mininteger }
programs.floats =
  { 0.0, -0.0, 1.0, -2.5, 0.1, 5.5, 2.0 ^ 53, 2.0 ^ 63, -2.0 ^ 63, 1e308, 5e-324, 1 / 0, -1 / 0, 0 / 0 }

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

local labels = 0

local function expand(symbol, depth)
  local rules = RULES[symbol]
  labels = labels + 1
  local text = pick(depth > 0 and random(5) > 1 and rules or rules.leaves):gsub("%$", labels)
  return (
    text:gsub("%f[%w][IFNBS]%f[%W]", function(part)
      return expand(part, symbol == "S" and part ~= "S" and 2 or depth - 1)
    end)
  )
end

-- The source of a chunk that returns the function.
function programs.generate()
  return ([[
    local function helper(p, q) if p < q then return p + 1 end return q end
    local function pair(p) return p, 1 end
    return function(i, j, x, y)
      local a, b, c, k, flag, list = 0, x, j, i, i < j, { 1, y, 0 }
      %s
      %s
      return %s
    end]]):format(expand("S", 2), expand("S", 1), expand("N", 2))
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
