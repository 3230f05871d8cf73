local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"

local contains, lua = support.contains, shell.lua

describe("kk.topology and kk.devices", function()
  local REPORT = [[
    local t = kk.topology()
    io.write(t.numa_count, " ", t.cores_per_numa, " ", t.threads_per_core)
    for _, node in ipairs(kk.devices().cpus) do io.write(" | ", node.id, " ", node.cores, " ", node.threads) end
  ]]

  for machine, expected in pairs {
    ["pack:4 numa:1 core:8 pu:2"] = "4 8 2 | 0 8 16 | 1 8 16 | 2 8 16 | 3 8 16",
    ["pack:2 numa:2 l3:3 core:2 pu:4"] = "4 6 4 | 0 6 24 | 1 6 24 | 2 6 24 | 3 6 24",
    ["pack:3 core:5 pu:1"] = "1 15 1 | 0 15 15",
    ["numa:2 pu:6"] = "2 6 1 | 0 6 6 | 1 6 6",
    ["pu:1"] = "1 1 1 | 0 1 1",
    ["pack:2 [numa] [numa] core:4 pu:2"] = "4 4 2 | 0 4 8 | 1 0 0 | 2 4 8 | 3 0 0",
    ["numa:2(indexes=0,8) core:2 pu:1"] = "2 2 1 | 0 2 2 | 8 2 2",
  } do
    it("describe the machine " .. machine, function()
      assert.equal(expected, lua(REPORT, { HWLOC_SYNTHETIC = machine }))
    end)
  end

  it("describe 64 sockets, with their memory", function()
    local code = "local cpus = kk.devices().cpus print(#cpus, cpus[64].id, cpus[64].memory)"
    assert.equal(
      "64\t63\t4096000\n",
      lua(code, { HWLOC_SYNTHETIC = "pack:64 numa:1(memory=4096000) core:32 pu:2" })
    )
  end)

  it("refuse more nodes than Linux allows", function()
    contains(lua("print(pcall(kk.topology))", { HWLOC_SYNTHETIC = "numa:1025 pu:1" }), "the limit is 1024")
  end)

  it("agree with the operating system about this one", function()
    local threads, memory, node = 0, 0, nil
    for _, each in ipairs(kk.devices().cpus) do
      threads, memory, node = threads + each.threads, memory + each.memory, each
    end
    assert.equal(shell.output { "uname", "-sm" }, ("%s %s\n"):format(node.os, node.arch))
    assert.is_true(kk.topology().usable_threads <= threads)
    assert.is_true(threads <= tonumber(shell.output { "getconf", "_NPROCESSORS_ONLN" }))
    local total = support.read_file("/proc/meminfo"):match "MemTotal: *(%d+)" * 1024
    assert.is_true(0 < memory and memory <= 1.01 * total)
  end)

  it("count only the threads that the process may use", function()
    local code = 'print(require "kokkos".topology().usable_threads)'
    assert.equal("1\n", shell.output { "taskset", "-c", "0", "lua5.4", "-e", code })
  end)

  it("start no thread and load no OpenCL", function()
    local out = lua [[
      kk.topology()
      print(io.open("/proc/self/status"):read("a"):match "Threads:%s*(%d+)")
      local maps = io.open("/proc/self/maps"):read "a"
      print(maps:find "hwloc" ~= nil, maps:find "OpenCL", maps:find "pocl")
    ]]
    assert.equal("1\ntrue\tnil\tnil\n", out)
  end)

  it("say what to install when hwloc will not load, and kkrun --info goes on", function()
    local env = shell.with_broken_library "libhwloc.so.15"
    contains(lua("print(pcall(kk.topology))", env), "file too short; install libhwloc15")
    local info = shell.output { shell.kkrun, "--info", env = env }
    assert.matches("\n  hwloc [^\n]*MISSING: [^\n]*install libhwloc15", info)
    assert.matches("\n  C compiler [^\n]*present\n", info)
  end)
end)

describe("the list of GPUs", function()
  local REPORT = [[
    for _, g in ipairs(kk.devices().gpus) do
      print(g.id, g.name, g.arch, g.compute_capability, g.multiprocessors, g.cores, g.memory, g.memory_free,
        g.utilization, g.numa)
    end
  ]]

  it("has each one's driver and NVML figures", function()
    assert.equal(
      "0\tMock GPU\tAmpere\t8.0\t10\t640\t1073741824\t160000\t40\t0\n"
      .. "1\tMock GPU 1\tAmpere\t8.0\t10\t640\t1073741824\t161000\t41\t0\n",
      lua(REPORT, shell.with_mock_driver { MOCK_ARCHITECTURE = "80", HWLOC_SYNTHETIC = "pu:2" })
    )
  end)

  it("leaves out what is unknown", function()
    local env = { MOCK_ARCHITECTURE = "89", MOCK_NVML_FAILS = "1", HWLOC_SYNTHETIC = "numa:2 pu:2" }
    contains(lua(REPORT, shell.with_mock_driver(env)), "Ada\t8.9\t10\t1280\t1073741824\tnil\tnil\tnil\n")
  end)

  it("is a table in kkrun --info", function()
    local env = shell.with_mock_driver { MOCK_ARCHITECTURE = "75", HWLOC_SYNTHETIC = "numa:2 core:3 pu:2" }
    local info = shell.output { shell.kkrun, "--info", env = env }
    assert.matches("NUMA node +cores +threads +memory\n  0 +3 +6 ", info)
    assert.matches("\n  1 +Mock GPU 1 +Turing 7%.5 +10 +640 +1%.0 GiB +0%.0 GiB +41%% +%?\n", info)
    assert.matches("\n  NVML [^\n]*present\n", info)
  end)

  it("is shown even when a flag cannot be met", function()
    local result = shell.run { shell.kkrun, "--space", "cuda", "--info", env = shell.with_mock_driver {} }
    assert.equal(1, result.code)
    contains(result.out, "Mock GPU")
    contains(result.err, "cuda is unavailable")
  end)

  it("is empty where the driver has none, and all of kk.cuda says why", function()
    local out = lua(
      [[
        print(#kk.devices().gpus, kk.cuda.device_count(), kk.cuda.available())
        local ptx = ".version 8.0\n.target sm_50\n"
        for name, argument in pairs { device = {}, properties = {}, stream = {}, event = {}, compile = { "" }, load = { ptx } } do
          local ok, message = pcall(kk.cuda[name], argument[1])
          assert(not ok and message:find("kk.cuda." .. name .. ": cuda is unavailable: ", 1, true), message)
        end
        print(pcall(kk.ipc.create, "no-gpu", 8, { space = "cuda" }))
        print(kk.ipc.open "no-gpu", kk.from { 1, 2 }:sum())
      ]],
      shell.with_mock_driver { MOCK_INIT_ERROR = "100" }
    )
    contains(out, "0\t0\tfalse\tcuda is unavailable: ")
    contains(out, "false\tkk.ipc.create: cuda is unavailable: ")
    contains(out, "nil\t3.0\n")
  end)
end)

support.describe_on("cuda", "kk.cuda.properties", function()
  it("agrees with nvidia-smi", function()
    local gpu = kk.cuda.properties()
    local query = "--query-gpu=name,compute_cap,memory.total"
    local smi = shell.output { "nvidia-smi", "-i", gpu.bus_id, query, "--format=csv,noheader,nounits" }
    local name, capability, mebibytes = smi:match "^(.-), (.-), (%d+)"
    assert.same({ name, tonumber(capability) }, { gpu.name, gpu.compute_capability })
    support.near(1, gpu.memory / 2 ^ 20 / mebibytes, 0.05)
    assert.is_true(0 < gpu.memory_free and gpu.memory_free <= gpu.memory)
    assert.is_true(0 <= gpu.utilization and gpu.utilization <= 100)
    assert.same({ 32, 1024, { 1024, 1024, 64 } }, { gpu.warp_size, gpu.max_threads_per_block, gpu.max_block })
    assert.equal(gpu.name, kk.devices().gpus[kk.cuda.device() + 1].name)
    assert.is_true(kk.cuda.available())
  end)

  it("refuses a GPU that is not there", function()
    support.raises("there is no GPU", kk.cuda.properties, kk.cuda.device_count())
    support.raises("choose one with kk.initialize", kk.cuda.device, 0)
  end)
end)
