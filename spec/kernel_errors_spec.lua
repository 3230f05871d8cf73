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
    ["list.x = i"] = "a kernel cannot assign to a field of list",
    ["f(i - 1)"] = "a kernel's helpers cannot recurse: write it as a loop",
    ["v[i] = os.time()"] = "a kernel cannot call os.time, which is written in C",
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

  it("names the iteration, and the line of each call that led there", function()
    local source = [[local kk, v = ...
      local function read(j) return v[j] end
      local function twice(j) return 2 * read(j) end
      return function(i, k)
        return kk.parallel_reduce(100, function(j)
          return twice(i == 3 and k == 0 and j == 77 and 11 or 1)
        end)
      end]]
    local f = load(source, "@job.lua")(kk, kk.view("float64", 10, there))
    local expected = {
      "job.lua:2: index 11 is out of bounds: dimension 1 of v has extent 10",
      "called at job.lua:3",
      "called at job.lua:6",
      "in iteration 77 of the nested call at job.lua:5",
      "in iteration (3, 0)",
    }
    raises(table.concat(expected, "\n\t"), kk.parallel_reduce, { 5, { -1, 1 } }, f)
  end)

  it("finds one bad value in a long vector loop, and does no iteration twice", function()
    for dtype, most in pairs { int32 = 0x7fffffff, uint32 = 0xffffffff, int8 = 127, uint16 = 0xffff } do
      local counts = kk.view(dtype, 100000, there)
      counts[54321] = most
      raises(("cannot hold %d\n\tin iteration 54321"):format(most + 1), function()
        kk.parallel_for(#counts, function(i)
          counts[i] = counts[i] + 1
        end)
        kk.fence()
      end)
      assert.same({ 1, most }, { kk.gt(counts, 1):sum(), counts[54321] })
    end
  end)

  it("reads nothing ahead through an index that it has not checked", function()
    local v, places = kk.full(10, 4.0, there), kk.arange(1, 100000, there) % 10 + 1
    local function f(i)
      return math.sqrt(v[places[i]])
    end
    assert.equal(200000, kk.parallel_reduce(#places, f))
    places[54321] = 1 << 40
    raises("has extent 10\n\tin iteration 54321", kk.parallel_reduce, #places, f)
  end)

  it("shows the values in a message that the kernel puts together", function()
    local f = kernel_of([[assert(i ~= 4, "row " .. i .. (" has %.2f%%"):format(i / 3))]], there)
    raises("job.lua:3: row 4 has 1.33%\n", function()
      kk.parallel_for(10, f)
      kk.fence()
    end)
  end)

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
    contains(kk.source(1, f), "goto failed")
    assert.is_nil(kk.source(1, f, { checked = false }):find "goto failed")
  end)

  it("fails kkrun even when nothing reads its result", function()
    local code = "local kk = require 'kokkos' local v = kk.view('int8', 1) kk.parallel_for(2, function(i) v[i] = 1 end)"
    local result = shell.run { shell.kkrun, "--space", space, "-e", code }
    assert.equal(1, result.code)
    contains(result.err, "(command line):1: index 2 is out of bounds")
  end)
end)
