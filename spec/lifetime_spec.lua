-- Closing, collecting, embedding, forking and interrupting: nothing here may take down the host.
local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, raises = support.contains, support.raises

local COMPUTE = [[
  local kk = require "kokkos"
  for _ = 1, 5 do
    local points = kk.view("float64", { 100000, 2 }):fill(1)
    assert(points:sum() == 200000 and kk.parallel_reduce(#points, function(i) return points[i][2] end) == 100000)
    assert(points.space == "opencl" or select(2, kk.nearest(points)):sum() == 100001)
  end
  io.write "done\n"
]]

support.everywhere("a view's lifetime", function(space, there)
  it("ends with close, which may be repeated, while its subviews live on", function()
    collectgarbage()
    local before = kk.memory(space).used
    local v = kk.view("float64", { 1000, 10 }, there):fill(2)
    local row = v[5]
    v:close()
    v:close()
    raises("v:sum: self is a closed view", v.sum, v)
    raises("closed view", function()
      return v.shape
    end)
    assert.same({ 20, 80000 }, { row:sum(), kk.memory(space).used - before })
    row:close()
    assert.equal(before, kk.memory(space).used)
    assert.is_true(kk.memory(space).peak >= before + 80000)
  end)

  it("leaves no scratch memory behind, even after an error", function()
    local p <close> = kk.view("float64", { 5000, 2 }, there)
    collectgarbage()
    local before = kk.memory().used
    assert.equal(space ~= "opencl", (pcall(kk.shepard, p, p:subview(kk.ALL, 1), p, { k = 40 })))
    raises("cannot hold", p.astype, p:fill(1e10), "int8")
    collectgarbage()
    assert.equal(before, kk.memory().used)
  end)

  it("survives __gc by hand, and a foreign value in its metatable", function()
    collectgarbage()
    local before, v = kk.memory().used, kk.from({ 1 }, there)
    local metatable = getmetatable(v)
    metatable.__gc(v)
    metatable.__gc(v)
    assert.equal(before, kk.memory().used)
    metatable.__gc(io.stdout)
    raises("closed view", metatable.__len, v)
    raises("self must be a view, not a FILE*", metatable.__index, io.stdout, 1)
  end)
end)

support.everywhere("a host", function(space)
  local env = { KK_SPACE = space }
  local function lua(code)
    return shell.lua(code, env)
  end

  it("exits cleanly after one kernel, every time", function()
    for _ = 1, (space == "cuda" or space == "opencl") and 3 or 30 do
      assert.equal("1000000\n", lua "print(kk.view('int8', 1e6):fill(1):sum())")
      assert.equal("500000\n", lua "print(kk.parallel_reduce(1e6, function(i) return i % 2 end))")
    end
    assert.equal("", lua "local v = kk.view('float64', 1e7):fill(1) os.exit(0)")
  end)

  it("keeps its views when the module is required anew", function()
    local out = lua [[
      local old = kk.from { 1, 2 }
      kk, package.loaded.kokkos, package.loaded["kokkos.core"] = nil, nil, nil
      collectgarbage()
      kk = require "kokkos"
      print(kk.is_initialized(), kk.deep_copy(kk.view("float64", 2), old:subview(kk.ALL)):sum())]]
    assert.equal("true\t3.0\n", out)
  end)

  it("gets errors from views that outlive kk.finalize, or are resurrected", function()
    local out = lua [[
      local outlived = kk.from { 1 }
      kk.finalize()
      print(pcall(outlived.sum, outlived))
      local resurrected
      setmetatable({ kk.from { 1 } }, { __gc = function(holder) resurrected = holder[1] end })
      collectgarbage()
      print(pcall(resurrected.sum, resurrected))
      print(kk.memory().used, kk.from { 5 }:sum())]]
    assert.equal(
      "false\tv:sum: self is a closed view (kk.finalize closed it)\nfalse\tv:sum: self is a closed view\n0\t5.0\n",
      out
    )
  end)

  it("survives finalizers that close views in the middle of a call", function()
    local out = lua [[
      collectgarbage("generational", 1)
      local closed = 0
      for i = 1, 3000 do
        setmetatable({ ("x"):rep(i % 997) }, { __gc = function() kk.finalize() end })
        local worked, message = pcall(function()
          local p = kk.from { { 1, 2 }, { 3, 4 } }
          local result = p.space == "opencl" and p + p:transpose() or kk.nearest(p, { queries = p:transpose() })
          return result:astype("int8"):totable(), p[1]:bytes()
        end)
        closed = closed + (worked and 0 or assert(message:find "closed view", message) and 1)
      end
      print(closed > 0)]]
    assert.equal("true\n", out)
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    it("stays under 1 GB while making 300 views of 100 MB, in " .. mode .. " mode #unsanitized", function()
      local out = lua(([[
        collectgarbage %q
        local last, before
        for _ = 1, 300 do
          last, before = kk.view("uint8", 1e8), last
          last:subview { 1, 1e8, 4096 }:fill(1)
        end
        local resident = io.open "/proc/self/status":read "a":match "VmHWM:%%s*(%%d+)"
        print(kk.memory().peak < 1e9, tonumber(resident) < 1e6)]]):format(mode))
      assert.equal("true\ttrue\n", out)
    end)
  end

  it("can open, use and close states in turn", function()
    assert.equal(
      ("done\n"):rep(3),
      shell.output { shell.helpers .. "/states_host", "sequence", 3, COMPUTE, env = env }
    )
  end)

  it("can have four threads with a state each", function()
    assert.equal(
      ("done\n"):rep(4),
      shell.output { shell.helpers .. "/states_host", "threads", 4, COMPUTE, env = env }
    )
  end)

  it("can close its state in an exit handler", function()
    local code = "kept = require('kokkos').view('int8', 1e6):fill(1)"
    assert.equal("", shell.output { shell.helpers .. "/states_host", "exit", 1, code, env = env })
  end)

  it("keeps its own Kokkos running, with its own threads", function()
    local code = "require('kokkos').initialize { threads = 2 }" .. COMPUTE .. "require('kokkos').finalize()"
    local own =
      support.with(env, { OMP_NUM_THREADS = "3", KOKKOS_NUM_THREADS = false, KOKKOS_DISABLE_WARNINGS = "1" })
    local report = "host: initialized=1 threads=3 sum=499500\n"
    assert.equal(
      report .. "done\n" .. report,
      shell.output { shell.helpers .. "/kokkos_host", code, env = own }
    )
  end)

  it("can fork: the child computes serially, or is told why it cannot #unsanitized", function()
    local out = lua [[
      local process, v = require "process", kk.view("int32", 1e6):fill(1)
      v:sum()
      local child = process.fork()
      if child == 0 then
        print(pcall(v.sum, v))
        local twos = kk.view("int8", 1e6, { space = "openmp" })
        kk.parallel_for(#twos, function(i) twos[i] = 2 end)
        print(twos:sum())
        os.exit(0, true)
      end
      print(process.wait(child), v:sum())]]
    contains(
      out,
      (space == "cuda" or space == "opencl") and "a forked child cannot use the" or "true\t1000000\n"
    )
    contains(out, "\n2000000\n0\t1000000\n")
  end)
end)

support.on_each_space("Ctrl-C", function(space)
  local env = { KK_SPACE = space }

  -- Each of these would run for far longer than shell.run allows.
  for name, call in pairs {
    ["all pairs"] = "kk.shepard(p, v, q, { power = 2.5 })",
    ["the careful pass"] = "kk.shepard(p, v, q, { power = 100.5 })",
    ["a wide radius"] = "kk.shepard(p, v, q, { radius = 1e9, power = 2.5 })",
    ["a large k"] = "kk.shepard(p, v, q, { k = 50000 })",
    ["long segments"] = "kk.nearest(p:reshape { 3 << 17, 2, 2 }, { k = 100 })",
    ["an endless file"] = "kk.count_lines '/dev/zero'",
    ["a coroutine"] = "coroutine.wrap(kk.shepard)(p, v, q, { power = 2.5 })",
    ["a Lua kernel's long iterations"] = [=[kk.parallel_reduce(2e6 // 1 | 0, function(i)
      local x = 0.5 for t = 1, 2000000 do x = math.sin(x + t + i) end return x end, { space = "openmp" })]=],
    ["a sleep"] = "kk.sleep(1000)",
  } do
    it("can interrupt " .. name .. ", and go on", function()
      local code = [[
        local kk, noise = require "kokkos", {}
        for i = 1, 3 << 17 do noise[i] = string.pack("I8", math.random(0)) end
        local p = kk.from(table.concat(noise), { dtype = "uint16" }):astype "float64":reshape { 3 << 18, 2 }
        local v, q = p:subview(kk.ALL, 1), kk.view("float64", { kk.default_space() == "cuda" and 1e8 or 1e6, 2 }):fill(0.5)
        require "process".interrupt_after(400)
        xpcall(function() %s end, print)
        print(kk.nearest(kk.from { { 0 }, { 3 } }):sum())]]
      assert.matches(
        "interrupted!?\n6.0\n$",
        shell.output { shell.kkrun, "-e", code:format(call), env = env }
      )
    end)
  end
end)

describe("an allocation that fails", function()
  it("is not made for an empty dot product #unsanitized", function()
    local code = 'local e = kk.view("float64", 0, { space = "serial" }) print(kk.dot(e, e))'
    assert.equal("0.0\n", shell.output { "sh", "-c", 'ulimit -v 1000000; lua5.4 -l kk=kokkos -e "$0"', code })
  end)

  it("is tried again after a collection #unsanitized", function()
    local script = [[ulimit -v 2000000; lua5.4 -l kk=kokkos -e '
      kk.initialize { space = "serial", threads = 1 }
      collectgarbage "stop"
      for _ = 1, 10 do kk.view("uint8", 9e8) end
      local kept = kk.view("uint8", 12e8)
      print(pcall(kk.view, "uint8", 12e8))']]
    contains(shell.output { "sh", "-c", script }, "false\tkk.view: out of memory")
  end)
end)

support.describe_on("cuda", "a GPU fault", function(space)
  it("that nothing reads still fails kkrun, while the CPU goes on working", function()
    local code = [[
      local kk = require "kokkos"
      local v = kk.view("int32", 1)
      kk.wrap(v:pointer(), "int32", 1 << 36):subview { 1, 1 << 36, 1 << 20 }:fill(7)
      print(kk.from({ 1, 2 }, { space = "openmp" }):sum())]]
    local result = shell.run { shell.kkrun, "--space", space, "-e", code }
    assert.same({ 1, "3.0\n" }, { result.code, result.out })
    contains(result.err, "the GPU is unusable")
  end)
end)

describe("scratch memory", function()
  -- New memory may hold what a collected object left there. Here it gets those bytes on purpose.
  it("is not taken for the object whose bytes it holds", function()
    local code = [[
      local kk = require "kokkos"
      local memory <close> = assert(io.open("/proc/self/mem", "rb"))
      for _, object in ipairs { kk.from { 1 }, kk.sparse({ 1 }, { 1 }, 1, { 1, 1 }), kk.complex(1, 2) } do
        memory:seek("set", tonumber(("%p"):format(object)))
        local words = { (string.unpack("i8", memory:read(8))) }
        for count = 2, 64 do
          words[count] = 17
          assert(kk.from(words, { dtype = "int64", space = "serial" })[count] == 17)
        end
      end
      print "survived"]]
    assert.equal("survived\n", shell.lua(code))
  end)
end)
