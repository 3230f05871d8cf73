local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, raises = support.contains, support.raises

-- The body is on line 3 of "job.lua".
local function kernel_of(body, there)
  local source = "local v, bytes, count, list = ...\nlocal function f(i)\n" .. body .. "\nend return f"
  local v = kk.view("float64", 10, there)
  return assert(load(source, "@job.lua"))(v, kk.view("uint8", 10, there), 0, { 1, 2 }), v
end

describe("a function outside the subset", function()
  for body, reason in pairs {
    ["count = count + 1"] = "a kernel cannot assign to the upvalue 'count': use kk.parallel_reduce",
    ["total = i"] = "a kernel cannot assign to the global 'total'",
    ["list.x = i"] = "a kernel cannot assign to a field of list",
    ["local s = 'row ' .. i"] = "a kernel cannot make a string",
    ["f(i - 1)"] = "a kernel's helpers cannot recurse: write it as a loop",
    ["print(i)"] = "a kernel cannot call print",
    ["v[i] = math.random()"] = "a kernel cannot call math.random, which has one shared state: use kk.uniform",
    ["v[i] = list[i]"] = "list is a Lua table, which a kernel can index only with constants",
    ["local t = {}"] = "a kernel's tables are lists of 1 to 255 items",
    ["for _ in next, list do end"] = "a kernel cannot use a generic for",
    ["v[i] = v:sum()"] = "a kernel cannot use a view's 'sum'",
    ["v[i] = alpha * 2"] = "attempt to perform arithmetic on a nil value (alpha)",
    ["v[i] = v + 1"] = "attempt to perform arithmetic on a view (v): index it first",
    ["v[i][1] = 0"] = "attempt to index a number value",
    ["v[i] = i > 1"] = "v is float64, which cannot hold a boolean value",
  } do
    it("is refused before anything runs: " .. body, function()
      local f, v = kernel_of("v[1] = 1 " .. body, { space = "serial" })
      raises("job.lua:3: " .. reason, kk.parallel_for, 10, f)
      assert.equal(0, v[1])
    end)
  end

  it("is refused with a wrong range, function or option", function()
    local function f(_) end
    raises("write {{first, last}}", kk.parallel_for, { 2, 9 }, f)
    raises("a range has 1 to 6 dimensions, not 7", kk.parallel_for, { 1, 1, 1, 1, 1, 1, 1 }, f)
    raises("too large", kk.parallel_for, { 1 << 40, 1 << 40 }, f)
    raises("must be a function written in Lua", kk.parallel_for, 1, print)
    raises("unknown option 'op'", kk.parallel_for, 1, f, { op = "sum" })
    raises("op must be sum, prod, min, max, minloc or maxloc", kk.parallel_reduce, 1, f, { op = "mean" })
    raises("must return a value, on every path", kk.parallel_reduce, 1, f)
    local closed, v = kernel_of("v[i] = 1", { space = "serial" })
    kk.parallel_for(1, closed)
    v:close()
    raises("v is a closed view", kk.parallel_for, 1, closed)
  end)
end)

support.everywhere("a failing kernel", function(space, there)
  for body, reason in pairs {
    ["v[#v + 10^9] = 1"] = "index 1000000010 is out of bounds: dimension 1 of v has extent 10",
    ["v[i] = v[i + 1]"] = "index 11 is out of bounds",
    ["v[i] = v[2.5]"] = "an index must be an integer, not 2.5",
    ["v[i] = 1 // count"] = "attempt to perform 'n//0'",
    ["bytes[i] = 246 + i"] = "bytes is uint8, which cannot hold 256",
    ["assert(i < 10, 'too */ far $(x)')"] = "too */ far $(x)",
    ["local best if i < 10 then best = i end v[i] = best + 1"] = "attempt to perform arithmetic on a nil value",
  } do
    it("names the line, and the next kernel works: " .. body, function()
      raises("job.lua:3: " .. reason, function()
        kk.parallel_for(10, (kernel_of(body, there)))
        kk.fence()
      end)
      local f, v = kernel_of("v[i] = i", there)
      kk.parallel_for(10, f)
      assert.equal(55, v:sum())
    end)
  end

  it("refuses a kernel that is too long", function()
    local f = kernel_of(("v[i] = v[i] + 1 "):rep(20000), there)
    raises("job.lua:2: the kernel is over 50000 instructions long", kk.parallel_for, 1, f)
  end)

  it("keeps a script's file name as text", function()
    local name, v = 'a "b" */ $(c) %s\\\n#error', kk.view("float64", 1, there)
    local f = load("local v = ... return function(i) v[i + 1] = 1 end", "@" .. name)(v)
    raises(name .. ":1: index 2 is out of bounds", function()
      kk.parallel_for(1, f)
      kk.fence()
    end)
  end)

  it("raises at the next read at the latest", function()
    local f, v = kernel_of("v[0] = 1", there)
    raises("index 0 is out of bounds", function()
      kk.parallel_for(1 << 24, f)
      return v[1]
    end)
    assert.is_nil(kk.source(1, f, { checked = false }):find "KK_FAIL%(1")
  end)

  it("fails kkrun even when nothing reads its result", function()
    local code =
      "local kk = require 'kokkos' local v = kk.view('int8', 1) kk.parallel_for(2, function(i) v[i] = 1 end)"
    local result = shell.run { shell.kkrun, "--space", space, "-e", code }
    assert.equal(1, result.code)
    contains(result.err, "(command line):1: index 2 is out of bounds")
  end)
end)
