local kk = require "kokkos"
local regions = require "spec.support.regions"
local shell = require "spec.support.shell"
local support = require "spec.support"

local contains, raises = support.contains, support.raises
local PATIENT = { timeout = 60 }
local RING = support.root .. "/examples/ring.lua"

local function start_opener(name, code)
  local process =
    regions.start(name, "local r = assert(kk.ipc.open(name)) " .. code .. ' print "ready" kk.sleep(100)')
  process.read()
  return process
end

describe("a region's counters", function()
  it("count up on eight channels", function()
    local region <close> = kk.ipc.create(regions.name(), 1)
    assert.equal(0, region:wait(0))
    assert.same({ 1, 2, 1 }, { region:post(), region:post { channel = 1 }, region:post { channel = 8 } })
    assert.same({ 2, 1 }, { region:wait(1), region:wait(1, { channel = 8 }) })
    assert.same({ nil, "timeout" }, { region:wait(3, { timeout = 0 }) })
    assert.same({ nil, "timeout" }, { region:wait(1, { channel = 2, timeout = 0.07 }) })
    raises("channel must be an integer from 1 to 8", region.post, region, { channel = 9 })
    raises("the count must be", region.wait, region)
    raises("timeout must be", region.wait, region, 1, { timeout = -1 })
  end)

  it("lose no post among several processes, and outlast them", function()
    local region <close> = kk.ipc.create(regions.name(), 1)
    local posters = support.list(4, function()
      return regions.start(region.name, "local r = kk.ipc.open(name) for _ = 1, 20000 do r:post() end")
    end)
    for _, poster in ipairs(posters) do
      assert.equal(0, poster.finish().code)
    end
    assert.equal(80000, region:wait(1))
    assert.same({ nil, "timeout" }, { region:wait(80001, { timeout = 0.06 }) })
  end)

  it("are waited for asleep", function()
    local out = regions.output(
      regions.name(),
      [[
        local r = kk.ipc.create(name, 1)
        local function sleeps()
          return io.open("/proc/self/status"):read("a"):match "\nvoluntary_ctxt_switches:%s*(%d+)" or 0
        end
        local cpu, before = os.clock(), sleeps()
        r:wait(1, { timeout = 0.5 })
        print(os.clock() - cpu < 0.1, sleeps() - before < 50)
      ]]
    )
    assert.equal("true\ttrue\n", out)
  end)

  it("give way to Ctrl-C, as opening does", function()
    for _, wait in ipairs { "kk.ipc.create(name, 1):wait(1)", "kk.ipc.open(name, { timeout = math.huge })" } do
      local name = regions.name()
      contains(
        regions.start(name, 'require "process".interrupt_after(50) ' .. wait).finish().err,
        "interrupted"
      )
      assert.is_false(regions.exists(name))
    end
  end)
end)

describe("an opener's death", function()
  it("is told to the creator once, if no other opener is left", function()
    local region <close> = kk.ipc.create(regions.name(), 1)
    local first, second = start_opener(region.name, ""), start_opener(region.name, "")
    local _ <close> = kk.ipc.view_from_handle(region:handle())
    first.kill()
    assert.same({ nil, "timeout" }, { region:wait(1, { timeout = 0 }) })
    second.kill()
    assert.same({ nil, "peer died" }, { region:wait(1, PATIENT) })
    assert.same({ nil, "timeout" }, { region:wait(1, { timeout = 0 }) })
  end)

  it("is told to all that wait on a channel that it posted on, after its posts", function()
    local region <close> = kk.ipc.create(regions.name(), 1)
    local witness <close> = kk.ipc.open(region.name)
    start_opener(region.name, "r:post { channel = 3 }").kill()
    for _, waiter in ipairs { region, witness } do
      assert.same({ nil, "timeout" }, { waiter:wait(1, { timeout = 0 }) })
      assert.equal(1, waiter:wait(1, { channel = 3 }))
      assert.same({ nil, "peer died" }, { waiter:wait(2, { channel = 3, timeout = 60 }) })
    end
    local newcomer <close> = kk.ipc.open(region.name)
    assert.same({ nil, "timeout" }, { newcomer:wait(2, { channel = 3, timeout = 0 }) })
  end)
end)

describe("a region's creator", function()
  it("is one of eight that race for a dead one's name", function()
    local gate <close> = kk.ipc.create(regions.name(), 1)
    local name = regions.name()
    local dead = regions.start(name, 'local r = kk.ipc.create(name, 1) print "ready" kk.sleep(100)')
    dead.read()
    dead.kill()
    local code = ([[
      local gate = kk.ipc.open(%q)
      gate:post() gate:wait(8)
      local created, region = pcall(kk.ipc.create, name, 1)
      gate:post() gate:wait(16)
      io.write(created and "+" or region:match "already exists" and "" or region)
    ]]):format(gate.name)
    local racers = support.list(8, function()
      return regions.start(name, code)
    end)
    local outcomes = support.list(8, function(i)
      return racers[i].finish().out
    end)
    assert.equal("+", table.concat(outcomes))
  end)

  it("is not ended by its forked child's exit, nor kept alive by the child", function()
    local name = regions.name()
    local parent = regions.start(
      name,
      [[
        local process, r = require "process", kk.ipc.create(name, 8)
        local child = process.fork()
        if child == 0 then r:view("int64")[1] = 42 r:post() os.exit(0, true) end
        process.wait(child)
        if process.fork() == 0 then r:wait(2) os.exit(0) end
        print "ready" kk.sleep(100)
      ]]
    )
    parent.read()
    local region <close> = assert(kk.ipc.open(name))
    assert.same({ 1, 42 }, { region:wait(1), region:view("int64")[1] })
    parent.kill()
    assert.same({ nil, "peer died" }, { region:wait(2, PATIENT) })
    region:destroy()
  end)
end)

for _, memory in ipairs { "openmp", "cuda" } do
  support.describe_on(memory, "a region between processes", function(space, on)
    local function start_creator(name, ending)
      local code = [[
        local r = kk.ipc.create_from(name, kk.view("float64", 1000, { space = %q }):fill(3))
        r:wait(1, { channel = 2 })
        r:post()
      ]]
      local process = regions.start(name, code:format(space) .. ending)
      local region = assert(kk.ipc.open(name, PATIENT))
      region:post { channel = 2 }
      return process, region
    end

    it("carries a kernel's results both ways, to one opener after another", function()
      local region <close> = kk.ipc.create(regions.name(), 8 << 20, on)
      local values = region:view "int64"
      for round = 1, 2 do
        local peer = regions.start(
          region.name,
          ([[
            local r = kk.ipc.open(name)
            local v = r:view "int64"
            r:wait(%d)
            kk.parallel_for(#v, function(i) v[i] = 2 * v[i] end)
            r:post { channel = 2 }
            os.exit(0)
          ]]):format(round)
        )
        kk.parallel_for(#values, function(i)
          values[i] = i + round
        end)
        region:post()
        assert.equal(round, region:wait(round, { channel = 2, timeout = 60 }))
        assert.equal(#values * (#values + 1 + 2 * round), values:sum())
        assert.same({ out = "", err = "", code = 0 }, peer.finish())
      end
      assert.same({ nil, "timeout" }, { region:wait(3, { channel = 2, timeout = 0 }) })
    end)

    for _, ending in ipairs { "os.exit(0)", "", "r:close() kk.view('int8', 1 << 22):fill(1) kk.sleep(0.3)" } do
      it(("loses its name, and keeps its data, when its creator ends with '%s'"):format(ending), function()
        local name = regions.name()
        local creator, region = start_creator(name, ending)
        local view = region:view()
        assert.same({ nil, "closed" }, { region:wait(2, PATIENT) })
        assert.same({ 1, 3000 }, { region:wait(1), view:sum() })
        assert.same({ out = "", err = "", code = 0 }, creator.finish())
        assert.is_false(regions.exists(name))
        assert.equal(3000, view:sum())
        region:close()
      end)
    end

    it("tells of a killed creator, whose name clean or a new create reclaims", function()
      local live <close> = kk.ipc.create(regions.name(), 1)
      for _, reclaim in ipairs { "clean", "create" } do
        local name = regions.name()
        local creator, region = start_creator(name, "kk.sleep(100)")
        assert.equal(1, region:wait(1, PATIENT))
        creator.kill()
        assert.same({ nil, "peer died" }, { region:wait(2, PATIENT) })
        assert.equal(3000, region:view():sum())
        contains(select(2, kk.ipc.open(name)), "its creator has died")
        if reclaim == "clean" then
          contains(table.concat(kk.ipc.clean(), " "), name)
          assert.same({ false, true }, { regions.exists(name), regions.exists(live.name) })
        else
          local again <close> = kk.ipc.create(name, 8, on)
          region:destroy()
          assert.same({ 0, true }, { again:view():sum(), regions.exists(name) })
        end
        region:close()
      end
    end)

    it("streams 10,000 frames in examples/ring.lua", function()
      contains(
        shell.output { shell.kkrun, "--space", space, RING },
        "10000 frames arrived whole on " .. space
      )
    end)

    for victim, survivor in pairs { produce = "consume", consume = "produce" } do
      it(("stops the ring when the side that would %s is killed"):format(victim), function()
        local name, sides = regions.name(), {}
        for _, role in ipairs { victim, survivor } do
          sides[role] = shell.start { shell.kkrun, "--space", space, RING, 1 << 40, role, name }
        end
        local watcher <close> = assert(kk.ipc.open(name, PATIENT))
        assert(watcher:wait(100, { channel = 2, timeout = 60 }))
        sides[victim].kill()
        local result = sides[survivor].finish()
        assert.equal(1, result.code)
        assert.matches("^ring: stopped at frame %d+: peer died\n$", result.err)
        watcher:destroy()
      end)
    end
  end)
end

support.describe_on("cuda", "a GPU region", function(_, on)
  it("is freed once its creator and its last opener have let go #alone", function()
    local function free_gibibytes()
      return kk.cuda.properties().memory_free / 2 ^ 30
    end
    kk.view("int8", 1, on):close()
    local before, region = free_gibibytes(), kk.ipc.create(regions.name(), 2 << 30, on)
    local opener = start_opener(region.name, "")
    region:close()
    assert.is_true(before - free_gibibytes() > 1.9)
    opener.kill()
    kk.ipc.create(regions.name(), 1):close()
    assert.is_true(before - free_gibibytes() < 1)
  end)
end)
