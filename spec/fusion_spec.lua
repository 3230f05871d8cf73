-- Deferred and fused array work gives what doing each operation at once gives.
local core = require "kokkos.core"
local kk = require "kokkos"
local run_program = require "spec.support.array_programs"
local shell = require "spec.support.shell"
local support = require "spec.support"

local SEED = math.tointeger(os.getenv "KK_SPEC_SEED" or 1)
local PROGRAMS = math.tointeger(os.getenv "KK_SPEC_PROGRAMS" or 45)

local function with_fusion(mode, action, ...)
  core.set_fusion(mode)
  local succeeded, outcome = pcall(action, ...)
  core.set_fusion(os.getenv "KK_FUSE" or "1")
  assert(succeeded, outcome)
  return outcome
end

local function compare(space, mode, count, length)
  for seed = 1000 * SEED, 1000 * SEED + count - 1 do
    local expected = with_fusion("0", run_program, seed, space, length)
    local actual = with_fusion(mode, run_program, seed, space, length)
    assert.equal(#expected, #actual)
    for i, note in ipairs(expected) do
      local found = tostring(actual[i]):match "^[%g ]*"
      assert(note == actual[i], ("seed %d, note %d: %s"):format(seed, i, found:sub(1, 900)))
    end
  end
end

-- The rows of kkrun --profile, as the number of calls by label.
local function profile_of(space, code)
  local script = shell.temporary_file('local kk = require "kokkos"\n' .. code)
  local result = shell.run { shell.kkrun, "--profile", "--space", space, script, env = { KK_FUSE = "1" } }
  assert.equal(0, result.code, result.err)
  local rows = {}
  for calls, label in result.err:gmatch "\n +[%d.]+ +(%d+) +%d+  ([^\n]*)" do
    rows[label:match "^fused at .*(:%d+)$" or label] = tonumber(calls)
  end
  return rows
end

support.everywhere("fusion", function(space, on)
  local is_slow_to_build = space == "opencl"

  it("changes no result of a random program", function()
    compare(space, "1", is_slow_to_build and 1 or PROGRAMS, is_slow_to_build and 25 or 120)
  end)

  it("changes none when every group is compiled", function()
    local count = ({ serial = 1, openmp = 9, cuda = 27, opencl = 2 })[space]
    compare(space, "compile", count, is_slow_to_build and 15 or 30)
  end)

  if not is_slow_to_build then
    it("changes none in programs that fill the queue many times", function()
      compare(space, "1", 5, 1500)
    end)
  end

  it("gives each kind of reduction's result, compiled or not", function()
    local shapes = { { 600, 64 }, { 3, 9000 }, { 9000, 3 }, { 37, 5, 41 }, { 1 << 18 }, { 9, 40000 } }
    for place, shape in ipairs { table.unpack(shapes, 1, is_slow_to_build and 1 or #shapes) } do
      local dtype = ({ "float32", "float64", "int32", "float64", "uint8", "float32" })[place]
      local x = kk.floor(kk.random(shape, { seed = place, space = space }) * 50):astype(dtype)
      local function statistics()
        local last = { dim = -1, keepdims = true }
        local centred = x - x:min(last)
        local spread = (centred * 2 + 1) / (centred * 2 + 1):sum(last)
        local down, whole = (x + 1):max { dim = 1 }, (x * 2)["2:"]:sum()
        return { spread:bytes(), down:bytes(), whole, kk.gt(x, 48):any { dim = 1 }:bytes(), (x + 1):bytes() }
      end
      local expected = with_fusion("0", statistics)
      for _, mode in ipairs { "1", "compile" } do
        for i, result in ipairs(with_fusion(mode, statistics)) do
          assert(expected[i] == result, ("statistic %d of shape %d, mode %s"):format(i, place, mode))
        end
      end
    end
  end)

  it("leaves a result the values that its operands had", function()
    for _, change in ipairs {
      function(a) a:fill(7) end,
      function(a) a:close() end,
      function(a) a[1] = 7 end,
      function(a) a["1:500"] = a["501:"] end,
      function(a) a[kk.gt(a, 0)] = 7 end,
      function(a) kk.deep_copy(a, kk.view("float64", #a, { space = "serial" })) end,
      function(a) a:reinterpret "uint8":fill(0) end,
      function(a)
        kk.parallel_for(#a, function(i) a[i] = 7 end)
      end,
    } do
      local a = kk.linspace(1, 1000, 1000, on)
      local b = a * 2
      local c = b + 1
      change(a)
      assert.same({ 2, 2000, 3 }, { b[1], b[1000], c[1] })
    end
  end)

  it("assigns as if through a temporary", function()
    local a = kk.arange(1, 1000, on)
    a["2:"] = a[":-2"] + 1
    assert.same(kk.arange(1, 1000, on):totable(), a:totable())
    a[":"] = a["::-1"]
    assert.same({ 1000, 1 }, { a[1], a[1000] })
  end)

  it("keeps memory bounded through a long chain", function()
    local steps = is_slow_to_build and 3000 or 1000000
    local output = shell.lua(([[
      local x = kk.view("float64", 300, { space = "%s" })
      for _ = 1, %d do x = x + 1 end
      print(x[300], kk.memory().peak < 1e6 * 40, collectgarbage "count" < 8192)]]):format(space, steps))
    assert.equal(("%d.0\ttrue\ttrue\n"):format(steps), output)
  end)

  it("lets go of large operands that only small results still need", function()
    local output = shell.lua(([[
      local sums = {}
      for i = 1, 60 do sums[i] = kk.view("float64", { 1000, 1000 }, { space = "%s" }):fill(i):sum { dim = 2 } end
      print(sums[1][1], sums[60][1], kk.memory().peak < 150e6)]]):format(space))
    assert.equal("1000.0\t60000.0\ttrue\n", output)
  end)

  it("frees a closed operand without the collector's help", function()
    local output = shell.lua(([[
      collectgarbage "stop"
      local x, parts = kk.full(1000000, 1.0, { space = "%s" }), {}
      for i = 1, 60 do
        local y <close> = x * i
        local _, part <close> = y[1], y[":1000"]
        parts[i] = part:clone()
      end
      print(parts[1][1], parts[60][1], kk.memory().peak < 50e6)]]):format(space))
    assert.equal("1.0\t60.0\ttrue\n", output)
  end)

  it("stores no temporary, with either kind of collector", function()
    for _, collector in ipairs { "generational", "incremental" } do
      local output = shell.lua(([[
        collectgarbage "%s"
        local A, B = kk.view("float64", 4e6, { space = "%s" }), kk.view("float64", 4e6, { space = "%s" })
        for _ = 1, 3 do
          B["2:-2"] = 0.2 * (A[":-3"] + A["2:-2"] + A["3:"]) + 1
          A["2:-2"] = 0.2 * (B[":-3"] + B["2:-2"] + B["3:"]) + 1
        end
        kk.fence()
        print(kk.memory().peak < 65e6)]]):format(collector, space, space), { KK_FUSE = "compile" })
      assert.equal("true\n", output)
    end
  end)

  it("stores no temporary after the heap has grown quickly", function()
    local output = shell.lua(([[
      local A, B = kk.view("float64", 30000, { space = "%s" }), kk.view("float64", 30000, { space = "%s" })
      local function smooth(steps)
        for _ = 1, steps do
          B["2:-2"] = 0.2 * (A[":-3"] + A["2:-2"] + A["3:"]) + 1
          A["2:-2"] = 0.2 * (B[":-3"] + B["2:-2"] + B["3:"]) + 1
        end
        kk.fence()
      end
      local heap = {}
      for i = 1, 8000 do
        heap[i] = {}
        if i %% 500 == 0 then smooth(1) end
      end
      heap = nil
      collectgarbage()
      smooth(300)
      print(kk.memory().peak < 2e6)]]):format(space, space), { KK_FUSE = "compile" })
    assert.equal("true\n", output)
  end)

  it("keeps the order of a long loop's small steps, whose sizes and numbers change", function()
    local function run(on_space)
      local a, sums = kk.view("int64", { 40, 700 }, { space = on_space }), kk.view("int64", 400, { space = on_space })
      for step = 1, 400 do
        local width = 700 - step
        a[{ { 2, 40 }, { 1, width } }] = (a[{ { 1, 39 }, { 2, width + 1 } }] * 3 + step) % 1009
        a[1] = a[2]
        a[":, -1"] = step
        sums[{ { step, step } }] = (a * 2):sum { keepdims = true }[1]
        if step % 130 == 0 then
          a[5][5] = a[6][6] + 1
        end
      end
      return { a:totable(), sums:totable() }
    end
    assert.same(run "serial", run(space))
  end)

  it("shows each group in the profile, with its line", function()
    local rows = profile_of(space, [[
      local A, B = kk.view("float64", { 300, 300 }), kk.view("float64", { 300, 300 })
      for _ = 1, 4 do
        B["2:-2, :"] = 0.5 * (A[":-3, :"] + A["3:, :"]) + 1
        A["2:-2, :"] = 0.5 * (B[":-3, :"] + B["3:, :"]) + 1
      end
      print(((A - B) ^ 2):sum())]])
    assert.same({ [":4"] = 4, [":5"] = 4, [":7"] = 1, ["kk.view"] = 2 }, rows)
  end)

  it("counts a CSV file once in the profile, apart from the work that it waited for", function()
    local code = [[
      local a, path = kk.view("float64", 100000), %q
      kk.write_csv(path, { x = a + 1, y = a, z = a })
      kk.read_csv(path)]]
    local rows = profile_of(space, code:format(shell.temporary_name()))
    assert.same({ 1, 1, 1 }, { rows[":3"], rows["kk.write_csv"], rows["kk.read_csv"] })
  end)

  it("raises errors of shape, dtype and value at the operator", function()
    local a, i = kk.view("float64", 1000, on) + 1, kk.view("int64", 1000, on) + 0
    support.raises("do not broadcast", function() return a + a["2:"] end)
    support.raises("no integer dtype", function() return a & a end)
    support.raises("division by zero", function() return i // i end)
    support.raises("division by zero", function() return i % 0 end)
    support.raises("which int8 cannot hold", function() return (a * 1000):astype "int8" end)
    support.raises("which int64 cannot hold", function() i[":"] = a / 0 end)
    support.raises("memory", function() return a:reshape { 1000, 1, 1, 1 } * a:reshape { 1000, 1, 1 } * a:reshape { 1000, 1 } * a end)
    assert.equal(0, i:sum())
  end)

  it("survives finalizers that use and close views", function()
    local total = kk.view("float64", 1000, on)
    for _ = 1, 200 do
      local a = total + 1
      setmetatable({}, {
        __gc = function()
          total[":"] = total + 1
          a:close()
        end,
      })
      pcall(function() return (a * 2 + a):sum() end)
    end
    collectgarbage()
    assert.same({ 200, 200 }, { total:min(), total:max() })
  end)
end)

support.on_each_space("work over memory that others can see", function(space, on)
  it("is not deferred, once a pointer has been taken", function()
    local a = kk.linspace(1, 1000, 1000, on) + 0
    local before = a * 2
    local alias = kk.wrap(a:pointer(), "float64", 1000, on)
    local after = a * 2
    alias:fill(5)
    assert.same({ 2, 2, 5 }, { before[1], after[1], a[1] })
    a[":"] = a + 1
    assert.equal(6, alias[1000])
  end)

  it("is not deferred over DLPack", function()
    local a = kk.linspace(1, 1000, 1000, on) + 0
    local lent = kk.from_dlpack(kk.to_dlpack(a))
    local doubled = lent * 2
    a:fill(5)
    assert.same({ 2, 5, space == "serial" and "openmp" or space }, { doubled[1], lent[1], lent.space })
  end)
end)

describe("fusion", function()
  local HOT_LOOP = [[
    local a = kk.random({ 500, 500 }, { seed = 1, space = "openmp" })
    local total = 0
    for _ = 1, 200 do
      a["2:-2, :"] = (a["2:-2, :"] * 0.5 + 1) / 3 + a["2:-2, :"] * 0.25
      total = total + (a * a):sum()
    end
    print(("%a"):format(total))]]

  it("gives the same bits with a cold cache, a warm one and no compiler", function()
    local env = { KK_CACHE_DIR = shell.temporary_folder(), KK_FUSE = "1" }
    local cold = shell.lua(HOT_LOOP, env)
    assert.not_equal("", shell.output { "find", env.KK_CACHE_DIR, "-type", "f" })
    assert.equal(cold, shell.lua(HOT_LOOP, env))
    assert.equal(cold, shell.lua(HOT_LOOP, { KK_CC = "/no/such/compiler", KK_FUSE = "1" }))
  end)

  it("compiles nothing for a short script", function()
    local env = { KK_CACHE_DIR = shell.temporary_folder(), KK_FUSE = "1" }
    local code = 'local x = kk.arange(1, 1000000, { space = "openmp" }) print((x * 2 + x * x)[3], package.loaded["kokkos.jit"])'
    assert.equal("15\tnil\n", shell.lua(code, env))
  end)

  it("does not collect a large heap for a little work", function()
    local output = shell.lua [[
      collectgarbage "incremental"
      local heap, collections = {}, 0
      for i = 1, 100 do heap[i] = ("x"):rep(1000000) .. i end
      collectgarbage()
      local function watch() setmetatable({}, { __gc = function() collections = collections + 1 watch() end }) end
      watch()
      local a = kk.view("float64", 1000, { space = "openmp" })
      for _ = 1, 500 do a[":"] = a * 0.5 + 1; a:sum() end
      print(a[1], collections)]]
    assert.equal("2.0\t0\n", output)
  end)

  it("goes on after an assignment has run out of memory #unsanitized", function()
    local script = shell.temporary_file [[
      local kk = require "kokkos"
      local a = kk.view("float64", { 9000, 9000 }, { space = "serial" })
      a[":"] = a:transpose()
      print(select(2, pcall(kk.fence)):match "out of memory.*an earlier assignment has not been made" ~= nil)
      a[":"] = a:transpose()
      a:close()
      print((kk.full(1000, 1, { space = "serial" }) * 2):sum())]]
    local limited = 'ulimit -v 1200000; exec "$0" --threads 1 --space serial "$1"'
    assert.equal("true\n2000\n", shell.output { "sh", "-c", limited, shell.kkrun, script, env = { KK_FUSE = "1" } })
  end)

  it("can be interrupted in a long update, and finish it later #unsanitized", function()
    local process = shell.start_lua([[
      local a = kk.full(12000000, 0.5, { space = "serial" })
      kk.fence()
      local b, expected = a, 0.5
      for _ = 1, 8 do b, expected = kk.sin(b) + 1, math.sin(expected) + 1 end
      a[":"] = b
      b = nil
      print(pcall(function() print "ready" kk.fence() end))
      print(a:min() == expected, a:max() == expected)]], { KK_FUSE = "1" })
    assert.equal("ready", process.read())
    shell.output { "sh", "-c", "sleep 0.1; kill -INT " .. process.pid }
    assert.matches("^false.*interrupted!?\ntrue\ttrue\n$", process.finish().out)
  end)

  it("sees what another process wrote before an operator, and not after", function()
    local name = "fusion-" .. math.random(1 << 40)
    local region <close> = kk.ipc.create(name, 8000)
    local a = region:view("float64", 1000):fill(1)
    local b = a * 2
    shell.lua(('kk.ipc.open("%s"):view("float64", 1000):fill(9)'):format(name))
    assert.same({ 2, 9 }, { b[1000], a[1000] })
  end)
end)
