-- The threads of the openmp space: how many there are, and how they share work.
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, lua = support.contains, shell.lua

local NO_THREAD_SETTINGS = { OMP_NUM_THREADS = false, KOKKOS_NUM_THREADS = false }

describe("threads", function()
  it("follow the affinity mask", function()
    local code = "print(require('kokkos').threads())"
    local cpu = support.read_file("/proc/self/status"):match "Cpus_allowed_list:%s*(%d+)"
    assert.equal("1\n", shell.output { "taskset", "-c", cpu, "lua5.4", "-e", code, env = NO_THREAD_SETTINGS })
  end)

  it("and memory follow a container's limits", function()
    local script = [[
      mount -t tmpfs none /sys/fs/cgroup || exit 77
      echo "100000 100000" >/sys/fs/cgroup/cpu.max
      echo 500000000 >/sys/fs/cgroup/memory.max
      lua5.4 -l kk=kokkos -e 'print(kk.threads(), pcall(kk.view, "int8", 6e8, {space = "openmp"}))']]
    local result =
      shell.run { "unshare", "--map-root-user", "--mount", "sh", "-c", script, env = NO_THREAD_SETTINGS }
    if result.code == 77 or result.err:find "unshare" then
      return pending "a private mount namespace is not permitted here"
    end
    contains(result.out, "1\tfalse\tkk.view: out of memory")
  end)

  it("leave the children of os.execute their CPUs", function()
    local code = "kk.view('int8', 1e7, {space = 'openmp'}):sum() os.execute 'grep Cpus_allowed: /proc/self/status'"
    local expected = shell.output { "grep", "Cpus_allowed:", "/proc/self/status" }
    assert.equal(expected, lua(code, { OMP_PROC_BIND = "true" }))
  end)

  it("give the same sum whatever their number", function()
    local code = [[
      math.randomseed(1)
      local values = {}
      for i = 1, 300000 do values[i] = math.random() end
      print(("%a"):format(kk.from(values, { space = "openmp" }):sum()))]]
    assert.equal(lua(code, { KOKKOS_NUM_THREADS = "1" }), lua(code, { KOKKOS_NUM_THREADS = "5" }))
  end)

  it("that the system will not start are an error #unsanitized", function()
    local script = [[ulimit -s 8192; ulimit -v 1000000; lua5.4 -l kk=kokkos -e 'print(pcall(kk.threads))']]
    contains(
      shell.output { "sh", "-c", script, env = { KOKKOS_NUM_THREADS = "400" } },
      "will not start 400 threads"
    )
  end)
end)

describe("the team", function()
  local function with_threads(count, policy, code)
    return lua(code, { KK_SPACE = "openmp", KOKKOS_NUM_THREADS = count, OMP_WAIT_POLICY = policy })
  end

  it("runs each iteration once, whether its helpers are awake, asleep or late", function()
    local code = [[
      math.randomseed(7)
      local hits, expected = kk.view("int32", 40 << 15), 0
      for turn = 1, 1500 do
        local n = math.random(#hits)
        kk.parallel_for(n, function(i) hits[i] = hits[i] + 1 end)
        expected = expected + n
        assert(hits:sum() == expected and hits[1] == turn)
        if turn % 50 == 0 then kk.sleep(0.003) end
      end
      print(kk.threads())]]
    for _, count in ipairs { 2, 7, 48 } do
      for _, policy in ipairs { false, "passive" } do
        assert.equal(count .. "\n", with_threads(count, policy, code))
      end
    end
  end)

  it("wakes every helper for long work, and leaves them asleep afterwards", function()
    local code = [[
      local process = io.open "/proc/self/stat":read "n"
      local function look()
        local ticks, asleep = {}, 0
        for line in io.popen(("cat /proc/%d/task/*/stat"):format(process)):lines() do
          local id, state, user = line:match("^(%d+) %(kokkos%-cpu%) (%a)" .. (" %S+"):rep(10) .. " (%d+)")
          if id then ticks[id], asleep = tonumber(user), asleep + (state == "S" and 1 or 0) end
        end
        return ticks, asleep
      end
      local function patiently(is_reached)
        for _ = 1, 100 do
          if is_reached() then return true end
        end
        return false
      end
      local function all_sleep()
        kk.sleep(0.02)
        return select(2, look()) == kk.threads()
      end
      assert(patiently(all_sleep))
      local before = look()
      print(patiently(function()
        kk.parallel_reduce(1 << 24, function(i) return math.sin(i) end)
        local workers = 0
        for id, ticks in pairs((look())) do workers = workers + (ticks > before[id] and 1 or 0) end
        return workers == kk.threads() - 1
      end), patiently(all_sleep))]]
    for _, policy in ipairs { false, "active" } do
      assert.equal("true\ttrue\n", with_threads(4, policy, code))
    end
  end)

  it("computes for a caller that is in an exit handler", function()
    local code = [[
      local kk = require "kokkos"
      local function total()
        local x = kk.view("float64", 200000):fill(3)
        return (x * 2 + x * x - 1):sum()
      end
      print(total())
      kept = setmetatable({}, { __gc = function() print(total()) end })]]
    local env = {
      KK_SPACE = "openmp",
      KOKKOS_NUM_THREADS = 2,
      KK_CACHE_DIR = shell.temporary_folder(),
      LSAN_OPTIONS = "detect_leaks=0", -- Lua never finalizes what is made while a state closes
    }
    assert.equal(("2800000.0\n"):rep(2), shell.output { shell.helpers .. "/states_host", "exit", 1, code, env = env })
  end)

  it("rounds as its caller does", function()
    local code = [[
      local x = kk.random(4000000, { seed = 1 })
      local nearest = x:sum()
      assert(require("process").round_upward())
      local upward = x:to "serial":sum()
      for _ = 1, 20 do assert(x:sum() == upward) end
      print(upward > nearest)]]
    assert.equal("true\n", with_threads(3, false, code))
  end)
end)

describe("a kernel with more scratch than the stack holds #unsanitized", function()
  local TOTAL = [[
    local function total()
      return kk.parallel_reduce(1000, function(i)
        local s = kk.scratch("int64", 32768)
        kk.parallel_for(#s, function(j) s[j] = i end)
        return kk.parallel_reduce(#s, function(j) return s[#s + 1 - j] end)
      end)
    end
  ]]
  for _, space in ipairs { "serial", "openmp" } do
    local env = { KK_SPACE = space, KOKKOS_NUM_THREADS = 4, OMP_STACKSIZE = "64K" }

    it("runs on a small thread, on " .. space, function()
      local script = 'ulimit -S -s 256; exec lua5.4 -l kk=kokkos -e "$0"'
      assert.equal(32768 * 500500 .. "\n", shell.output { "sh", "-c", script, TOTAL .. "print(total())", env = env })
    end)

    it("runs on a fiber, on " .. space, function()
      assert.equal(32768 * 500500 .. "\n", lua(TOTAL .. "print(require('process').on_fiber(total))", env))
    end)
  end
end)
