local kk = require "kokkos"
local shell = require "spec.support.shell"
local support = require "spec.support"
local contains = support.contains

local SUM = "print(require('kokkos').parallel_reduce(100, function(i) return i end))"

local function entries_in(folder)
  local paths = {}
  for name in shell.output({ "ls", folder }):gmatch "%S+" do
    paths[#paths + 1] = folder .. "/" .. name
  end
  return paths
end

support.everywhere("the kernel cache", function(space, there)
  local function fresh()
    return { KK_SPACE = space, KK_CACHE_DIR = shell.temporary_name() .. " 'a' $(b)/c" }
  end

  it("compiles once for new values, swapped views and new closures", function()
    local env = { KK_SPACE = space, KK_CACHE_DIR = shell.temporary_name() }
    local out = shell.lua(
      [[
      local x, y, translations = kk.from { 1, 1, 1, 1 }, kk.from { 0, 0, 0, 0 }, 0
      local compiler = require "kokkos.jit"
      local translate = compiler.translate
      function compiler.translate(...) translations = translations + 1 return translate(...) end
      for a = 2, 5 do
        kk.parallel_for(4, function(i) y[i] = a * x[i] end)
        x, y = y, x
      end
      print(x[1], translations)]],
      env
    )
    assert.same({ "120.0\t1\n", 1 }, { out, #entries_in(env.KK_CACHE_DIR) })
  end)

  it("tells apart functions on one line, stripped ones, and changed helpers", function()
    local one, two = load "return function(i) return i end, function(i) return -i end" ()
    local stripped = load(string.dump(load "return function(i) return i * i end" (), true))
    local helper = one
    local function through(i)
      return helper(i)
    end
    assert.same(
      { 6, -6, 14, 6 },
      support.list(4, function(n)
        return kk.parallel_reduce(3, ({ one, two, stripped, through })[n], there)
      end)
    )
    helper = two
    assert.equal(-6, kk.parallel_reduce(3, through, there))
    assert.equal("5050\n", shell.output { shell.kkrun, "-", input = SUM, env = { KK_SPACE = space } })
  end)

  it("translates a function afresh when a captured string leads elsewhere", function()
    local mode
    local function f(i)
      local sum = 0
      if mode == "long" then
        local _, long = { 0 }, { 1, 2, 3, 4, 5 }
        sum = long[i]
      end
      local short = { 1 }
      return sum + short[1]
    end
    mode = "short"
    assert.equal(5, kk.parallel_reduce(5, f, there))
    mode = "long"
    assert.equal(20, kk.parallel_reduce(5, f, there))
  end)

  it("compiles once for a message that changes, and raises that of the launch that failed", function()
    local env = { KK_SPACE = space, KK_CACHE_DIR = shell.temporary_name() }
    local out = shell.lua(
      [[
      local compiler, translations = require "kokkos.jit", 0
      local translate = compiler.translate
      function compiler.translate(...) translations = translations + 1 return translate(...) end
      print(select(2, pcall(function()
        for step = 1, 3000 do
          local message = "step {1} " .. step
          kk.parallel_for(1, function(_) assert(step ~= 2900, message) end)
        end
        kk.fence()
      end)):match "step.*", translations)]],
      env
    )
    assert.equal("step {1} 2900\n\tin iteration 1\t1\n", out)
  end)

  it("keeps a bounded amount of code, however many kernels a script makes", function()
    local out = shell.lua(
      [[
      local function mappings()
        local count = 0
        for _ in io.lines "/proc/self/maps" do count = count + 1 end
        return count
      end
      collectgarbage "stop"
      local x, total, most = kk.view("int64", 1), 0, 0
      local function old(i) return i end
      for turn = 1, 3100 do
        local f = load("local x = ... return function(i) x[i] = x[i] + 1 end", "=chunk " .. turn)(x)
        kk.parallel_for(1, f)
        if turn % 100 == 0 then
          total, most = total + kk.parallel_reduce(3, old), math.max(most, mappings())
        end
      end
      collectgarbage()
      local sum = x[1]
      local _, problem = pcall(function() kk.parallel_for(2, function(i) x[i] = 0 end) kk.fence() end)
      print(sum, total, most < 8000, collectgarbage "count" < 5000, problem:match "index 2")]],
      { KK_SPACE = space }
    )
    assert.equal("3100\t186\ttrue\ttrue\tindex 2\n", out)
  end)

  it("follows a script's replacement of a math function", function()
    local code = "function math.abs(x) return 2 * x end print(kk.parallel_reduce(3, function(i) return math.abs(i) end))"
    assert.equal("12\n", shell.lua(code, { KK_SPACE = space }))
  end)

  it("keeps no captured view alive", function()
    collectgarbage()
    local before = kk.memory().used
    do
      local v = kk.view("int8", 1000, there)
      kk.parallel_for(1, function(i)
        v[i] = 1
      end)
    end
    collectgarbage()
    collectgarbage()
    assert.equal(before, kk.memory().used)
  end)

  it("serves eight processes that start cold together", function()
    local script = 'for _ in 1 2 3 4 5 6 7 8; do lua5.4 -e "$1" & done; wait'
    assert.equal(("5050\n"):rep(8), shell.output { "sh", "-c", script, "sh", SUM, env = fresh() })
  end)

  it("is private, and recovers from a truncated entry", function()
    local env = { KK_SPACE = space, KK_CACHE_DIR = shell.temporary_name() }
    shell.lua(SUM, env)
    local entry = entries_in(env.KK_CACHE_DIR)[1]
    local whole = support.read_file(entry)
    assert.equal("700\n600\n", shell.output { "stat", "-c", "%a", env.KK_CACHE_DIR, entry })
    support.write_file(entry, whole:sub(1, 900))
    assert.equal("5050\n", shell.lua(SUM, env))
    assert.equal(#whole, #support.read_file(entry))
  end)

  it("is passed over when it cannot be written", function()
    assert.equal("5050\n", shell.lua(SUM, { KK_SPACE = space, KK_CACHE_DIR = "/proc/no/such/folder" }))
  end)

  it("keeps labels as text, for --profile and Kokkos Tools", function()
    local label = [[a "b" */ $(c) %s]]
    local code = ("local kk = require 'kokkos' for _ = 1, 3 do kk.parallel_for(%q, 9, function(_) end) end kk.from 'abcde'")
      :format(
        label
      )
    local env = { KK_SPACE = space, KOKKOS_TOOLS_LIBS = shell.helpers .. "/kokkos_tool.so" }
    local result = shell.run { shell.kkrun, "--profile", "-e", code, env = env }
    contains(result.out, space == "opencl" and "" or "kernel " .. label .. "\n") -- which has no Kokkos
    contains(result.err, "  3              0  " .. label .. "\n")
    contains(result.err, "  1              5  kk.from\n")
  end)
end)

describe("the kernel cache", function()
  it("drops its oldest entries when it is full, and nothing else", function()
    local folder = shell.temporary_name()
    local fill = 'mkdir -m 700 "$1" && cd "$1" && truncate -s 200M kernel-0123456789abcdef mine && touch -d 2001-01-01 *'
    shell.output { "sh", "-c", fill, "sh", folder }
    shell.lua(SUM, { KK_SPACE = "serial", KK_CACHE_DIR = folder })
    local left = table.concat(entries_in(folder), " ")
    assert.matches("^%S*/kernel%-%x+ %S*/mine$", left)
    assert.is_nil(left:find "0123456789abcdef")
  end)

  it("names cc when there is none", function()
    local result = shell.run { shell.kkrun, "--space", "serial", "-e", SUM, env = { PATH = "/nowhere" } }
    contains(result.err, "need the C compiler 'cc'")
  end)
end)

describe("a C compiler that takes long", function()
  it("is stopped by Ctrl-C", function()
    local slow = shell.temporary_file "#!/bin/sh\nexec sleep 1000\n"
    shell.run { "chmod", "+x", slow }
    local code = [[
      local kk = require "kokkos"
      kk.view("int8", 1)
      require "process".interrupt_after(200)
      xpcall(function() kk.parallel_for(1, function(_) end) end, print)]]
    local env = { KK_CC = slow, KK_SPACE = "serial" }
    support.contains(shell.output { shell.kkrun, "-e", code, env = env }, "interrupted")
  end)
end)
