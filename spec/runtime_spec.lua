local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, lua, raises = support.contains, shell.lua, support.raises

local COUNT_THREADS = [[print((io.open "/proc/self/status":read "a"):match "Threads:%s*(%d+)")]]

describe("require", function()
  it("starts no thread, loads no engine or driver, prints nothing and sets no global", function()
    local out = shell.output {
      "lua5.4",
      "-e",
      [[setmetatable(_G, { __newindex = function(_, name) error(name) end })
        local kk = require "kokkos"
        local maps = io.open "/proc/self/maps":read "a"
        print(kk.is_initialized(), maps:find "engine_", maps:find "libcuda", (maps:find "libgomp"))]]
      .. COUNT_THREADS,
    }
    assert.equal("false\tnil\tnil\tnil\n1\n", out)
  end)

  it("finds its engine after a change of directory, and never in the current one", function()
    local folder = shell.temporary_name()
    shell.output { "mkdir", folder }
    support.write_file(folder .. "/engine_cpu.so", "not a library")
    local script = ("cd %s && lua5.4 -e 'print(require(\"kokkos\").from{1, 2}:sum())'"):format(
      shell.quote(folder)
    )
    assert.equal("3.0\n", shell.output { "sh", "-c", script })
  end)
end)

describe("the runtime", function()
  it("lists its spaces, and prefers the GPU", function()
    local cuda = not support.why_unusable "cuda"
    assert.same({ "serial", "openmp", cuda and "cuda" or nil }, kk.spaces())
    assert.equal((cuda and "cuda" or "openmp") .. "\n", lua "print(kk.view('int8', 1).space)")
  end)

  it("takes the default space from a call, else from KK_SPACE", function()
    local code = "print(kk.from{1}.space, kk.default_space 'openmp', kk.from{1}.space)"
    assert.equal("serial\topenmp\topenmp\n", lua(code, { KK_SPACE = "serial" }))
    contains(lua("print(pcall(kk.from, {1}))", { KK_SPACE = "gpu" }), "KK_SPACE is 'gpu', not serial")
  end)

  it("describes itself", function()
    assert.matches("^%d+%.%d+%.%d+$", kk.version)
    contains(kk.configuration(), "Kokkos Version")
    contains(kk.configuration(), "openmp: " .. kk.threads() .. " thread")
  end)

  it("has a monotonic clock, which sleep advances", function()
    local started = kk.clock()
    kk.sleep(0.02)
    assert.is_true(kk.clock() - started >= 0.02)
    raises("seconds must be a number of 0 or more, not -1", kk.sleep, -1)
    raises("seconds must be finite", kk.sleep, math.huge)
  end)

  it("starts the threads asked for, and refuses a conflicting repeat", function()
    local out = lua(
      [[
      kk.initialize { threads = 3, space = "openmp" }
      kk.initialize { threads = 3 } kk.initialize { threads = 0 } kk.initialize()
      print(kk.threads(), pcall(kk.initialize, { threads = 2 }))]] .. COUNT_THREADS,
      { KOKKOS_NUM_THREADS = "5" }
    )
    assert.equal(
      "3\tfalse\tkk.initialize: threads=2 conflicts with the 3 that this process already uses\n4\n",
      out
    )
    raises("threads must be an integer from 0 to 512, not 100000", kk.initialize, { threads = 100000 })
    raises("unknown option 'thread'", kk.initialize, { thread = 1 })
  end)

  it("finalizes when the first guard closes, and not when another does or one is collected", function()
    local out = lua [[
      local v
      do
        local first <close> = kk.initialize { space = "serial" }
        v = kk.from { 1 }
        kk.initialize():close()
        print(kk.is_initialized(), kk.is_initialized "serial", kk.is_initialized "openmp", v:is_open())
      end
      print(kk.is_initialized(), v:is_open(), kk.memory().used)
      local stale = kk.initialize()
      kk.finalize()
      kk.initialize()
      v = kk.from { 2 }
      stale:close()
      collectgarbage()
      print(v[1])]]
    assert.equal("true\ttrue\tfalse\ttrue\nfalse\tfalse\t0\n2.0\n", out)
  end)

  it("keeps a wrapped view's owner when the owner's space is finalized", function()
    local out = lua [[
      local owner = kk.view("int8", 1e7, { space = "serial" }):fill(1)
      local wrapped = kk.wrap(owner:pointer(), "int8", 1e7, { space = "openmp", owner = owner })
      kk.finalize "serial"
      print(wrapped:sum())]]
    assert.equal("10000000\n", out)
  end)

  it("finalizes one space alone", function()
    local out = lua [[
      local serial = kk.from({ 1 }, { space = "serial" })
      local shared = serial:to "openmp"
      kk.finalize "serial"
      print(serial:is_open(), shared[1], kk.is_initialized "serial", kk.is_initialized "openmp")]]
    assert.equal("false\t1.0\tfalse\ttrue\n", out)
  end)
end)

describe("the environment", function()
  local COMPUTE = "print(pcall(function() return kk.view('int8', 1e6, {space = 'openmp'}):fill(1):sum() end))"

  it("is named when it is wrong", function()
    contains(lua(COMPUTE, { KOKKOS_NUM_THREADS = "abc" }), "KOKKOS_NUM_THREADS is 'abc', not a whole number")
    contains(
      lua(COMPUTE, { KOKKOS_TOOLS_LIBS = "/no/tool.so" }),
      "KOKKOS_TOOLS_LIBS names a tool that cannot be loaded"
    )
    contains(lua(COMPUTE, { KK_SIMD = "mmx" }), "KK_SIMD is 'mmx'")
  end)

  it("cannot make Kokkos or OpenMP abort", function()
    for _, env in ipairs {
      { KOKKOS_DISABLE_WARNINGS = "no", KOKKOS_NUMA = "x", KOKKOS_NUM_DEVICES = "?", KOKKOS_DEVICE_ID = "z" },
      { KOKKOS_NUM_THREADS = "4", OMP_THREAD_LIMIT = "2" },
      { KOKKOS_NUM_THREADS = "8", OMP_DYNAMIC = "true", OMP_MAX_ACTIVE_LEVELS = "0" },
    } do
      assert.equal("true\t1000000\n", lua(COMPUTE, env))
    end
  end)

  it("can cap the vector instructions, and the kernels stay right #unsanitized", function()
    for _, simd in ipairs { "baseline", "avx2" } do
      local result = shell.run {
        support.root .. "/scripts/test",
        "--filter=#serial.*#vectors",
        env = { KK_SIMD = simd, KK_REQUIRE_CUDA = false },
      }
      assert.matches("\n2%d passed, 0 failed", result.out)
    end
  end)
end)

describe("without a usable GPU", function()
  local REPORT = "print(kk.from{1, 2}:sum(), kk.from{1}.space, #kk.spaces(), pcall(kk.from, {1}, {space = 'cuda'}))"
  local built = kk.configuration():find "no CUDA engine" == nil

  local mock = shell.with_mock_driver

  local function works_and_explains(reason, env)
    local out = lua(REPORT, env)
    contains(out, "3.0\topenmp\t2\tfalse\tkk.from: cuda is unavailable: ")
    contains(out, reason)
  end

  it("the CPU works when every GPU is hidden", function()
    works_and_explains(support.why_unusable "cuda" or "CUDA_VISIBLE_DEVICES", { CUDA_VISIBLE_DEVICES = "" })
  end)

  for name, case in pairs {
    ["the driver is a stub"] = { "the toolkit's stub", { MOCK_INIT_ERROR = "34" } },
    ["the driver fails"] = { "CUDA driver error 999", { MOCK_INIT_ERROR = "999" } },
    ["the driver is too old"] = {
      "the driver supports CUDA 9, and this build needs",
      { MOCK_VERSION = "9020" },
    },
    ["the build lacks the GPU"] = { "Mock GPU is sm_35, and this build is for sm_", {} },
    ["the GPU's id is too high"] = { "there is no GPU 2", { KOKKOS_DEVICE_ID = "2" } },
  } do
    it("the CPU works when " .. name, function()
      if not built then
        return pending "this build has no CUDA engine"
      end
      works_and_explains(case[1], mock(case[2]))
    end)
  end

  it("the CPU works when the GPU is busy, and a process keeps to one GPU", function()
    if not built then
      return pending "this build has no CUDA engine"
    end
    local env = mock { MOCK_ARCHITECTURE = lua(REPORT, mock {}):match "is for sm_(%d+)" }
    works_and_explains("the mock is busy", env)
    local choose = "kk.spaces() kk.initialize{device = 1, space = 'serial'} print(pcall(kk.initialize, {device = 0}))"
    contains(lua(choose, env), "device=0 conflicts with GPU 1")
  end)
end)

support.on_each_space("Kokkos Tools", function(space)
  it("see the labels of kernels and allocations", function()
    local env = { KK_SPACE = space, KOKKOS_TOOLS_LIBS = shell.helpers .. "/kokkos_tool.so" }
    local out = lua("kk.view('int32', 5, {label = 'mine'}):sum()", env)
    contains(out, ("allocation %s mine 20\n"):format(space == "cuda" and "Cuda" or "Host"))
    contains(out, "kernel kk.sum\n")
    contains(out, "tool finalized\n")
  end)
end)
