-- Nothing that a script does may take down its host, or leak.
local shell = require "spec.support.shell"
local support = require "spec.support"

local SEED, CALLS = os.getenv "KK_SPEC_SEED" or 1, os.getenv "KK_SPEC_CALLS" or 300

support.everywhere("every function and method", function(space)
  it("gives a result or an error for wrong, closed and extreme arguments", function()
    -- Each new combination on opencl is compiled.
    local calls = space == "opencl" and CALLS // 20 or CALLS
    local result =
      shell.run(shell.kkrun_in_new_folder(space, support.root .. "/spec/support/hostile.lua", SEED, calls))
    assert.equal(0, result.code, result.err:sub(-1500))
    local made, accepted, sum = result.out:match "(%d+)\t(%d+)\t(%S+)\n$"
    assert.is_true(made + 0 > 200 * calls and accepted + 0 > made / 20 and sum == "3.0", result.out)
  end)
end)

describe("an allocation that fails #unsanitized", function()
  it("gives an error, and leaks nothing, wherever it is", function()
    local env = { LD_PRELOAD = shell.helpers .. "/faults.so", KK_POOL = "0" }
    local failures = shell.output {
      "lua5.4",
      support.root .. "/spec/support/starve.lua",
      shell.temporary_folder(),
      env = env,
    }
    assert.is_true(tonumber(failures) > 200, failures)
  end)
end)

support.on_each_space("a million steps of examples/heat.lua #unsanitized", function(space)
  it("take no more memory than ten thousand", function()
    -- The grid is just large enough for the CPU to defer its work, as a GPU always does.
    local function peak_kilobytes(steps)
      local code =
      [[arg = { 20, %d } dofile %q print(io.open "/proc/self/status":read "a":match "VmHWM:%%s*(%%d+)", kk.memory().peak)]]
      local resident, in_views = shell
        .lua(code:format(steps, support.root .. "/examples/heat.lua"), { KK_SPACE = space })
        :match "(%d+)\t(%d+)\n$"
      return resident + in_views / 1024
    end
    peak_kilobytes(10000) -- fills the cache, since a compiler's memory would hide any growth
    local short, long = peak_kilobytes(10000), peak_kilobytes(1000000)
    assert.is_true(long < short + 1024, ("%d kB, and then %d kB"):format(short // 1, long // 1))
  end)
end)
