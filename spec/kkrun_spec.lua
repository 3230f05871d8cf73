local shell = require "spec.support.shell"
local support = require "spec.support"
local contains, kkrun = support.contains, shell.kkrun

describe("kkrun, beside lua5.4", function()
  local script = shell.temporary_file "#!/usr/bin/env lua\nprint(#arg, arg[-1] ~= nil, ...) print(x)"
  local failing = shell.temporary_file "local function inner() error('boom') end\ninner()"

  -- Without the program's name and its version lines, which must differ.
  local function run(program, case)
    local result = shell.run(table.move(case, 1, #case, 2, { program, input = case.input, env = case.env }))
    local err = result.err:gsub("usage: .*", ""):gsub(program:gsub("%p", "%%%0") .. ": ", "lua: ")
    return { result.code, (result.out:gsub("Lua 5%.4[^\n]*\n", ""):gsub("lua%-kokkos [%d.]+\n", "")), err }
  end

  for name, case in pairs {
    ["a script and its arguments"] = { script, "a b", "-e", "--space" },
    ["statements in order"] = { "-e", "x = 1", "-ex = x + 1", script },
    ["the end of options"] = { "--", script, "-" },
    ["standard input"] = { input = "print(1, ...)" },
    ["standard input with arguments"] = { "-", "a", input = "print(arg[0], ...)" },
    ["arg without a script"] = { "-e", "print(#arg, arg[1])" },
    ["a changed arg"] = { "-e", "arg[1] = 'changed'", script, "given" },
    ["-l"] = { "-l", "string", "-lk=kokkos", "-e", "print(k.version)" },
    ["-l of a missing module"] = { "-l", "no_such_module", "-e", "print(1)" },
    ["-v"] = { "-v", input = "print 'not run'" },
    ["-W"] = { "-e", "warn 'quiet'", "-W", "-e", "warn 'loud'" },
    ["LUA_INIT"] = { script, env = { LUA_INIT = "x = 5" } },
    ["LUA_INIT_5_4 from a file"] = { "-e", "", env = { LUA_INIT = "error()", LUA_INIT_5_4 = "@" .. script } },
    ["a failing LUA_INIT"] = { script, env = { LUA_INIT = "error 'early'" } },
    ["-E"] = { "-E", "-e", "print(x, package.path)", env = { LUA_INIT = "x = 5" } },
    ["a traceback"] = { failing },
    ["a syntax error"] = { "-e", "x =" },
    ["an error object"] = { "-e", "error(setmetatable({}, {__tostring = function() return 'mine' end}))" },
    ["a plain table as an error"] = { "-e", "error {}" },
    ["a missing script"] = { "/no/such/script.lua" },
    ["an unknown option"] = { "-x" },
    ["an option without its argument"] = { "-e" },
    ["os.exit"] = { "-e", "os.exit(7)" },
    ["finalizers at exit"] = { "-e", "x = setmetatable({}, {__gc = function() print 'closed' end})" },
    ["the collector's mode"] = { "-e", "print(collectgarbage 'incremental')" },
    ["other C modules"] = { "-e", "print(require('lfs').attributes('/', 'mode'))" },
    ["Ctrl-C"] = { "-e", "require('process').interrupt_after(50) while true do end" },
  } do
    it("does the same with " .. name, function()
      assert.same(run("lua5.4", case), run(kkrun, case))
    end)
  end
end)

describe("kkrun's prompt", function()
  it("prints expressions, continues statements and survives errors", function()
    local input = "1 + 1, 'a'\nfor i = 1, 2 do\nprint(i * 10)\nend\nerror 'x'\n_PROMPT = '$ '\n=3\n"
    local result = shell.run { kkrun, "-i", input = input }
    contains(result.out, "\n> 2\ta\n> >> >> 10\n20\n> > $ 3\n$ \n")
    assert.matches("^stdin:1: x\nstack traceback:", result.err)
    assert.equal(0, result.code)
  end)

  it("edits lines, keeps a history and takes UTF-8 on a terminal", function()
    local left, up = "\27[D", "\27[A"
    local lines = {
      "n = 0", "n = n + 2" .. left .. "1", up, "'n is ' .. n .. ', bytes ' .. #'é'", "os.exit()",
    }
    local typist = 'for line; do sleep 0.3; printf "%s\\r" "$line"; done | script -qec "$KKRUN" /dev/null'
    local env = { KKRUN = shell.quote(kkrun), TERM = "vt100", LC_ALL = "C.UTF-8" }
    contains(
      shell.output(table.move(lines, 1, #lines, 5, { "sh", "-c", typist, "sh", env = env })),
      "n is 24, bytes 2"
    )
  end)
end)

describe("kkrun's own options", function()
  local SHOW = "local kk = require 'kokkos' print(kk.from{1}.space, kk.threads())"

  it("set the space and threads, over the environment, without passing them on", function()
    local env = { KK_SPACE = "openmp", KOKKOS_NUM_THREADS = "2" }
    local out = shell.output {
      kkrun,
      "--space",
      "serial",
      "--threads=3",
      "-e",
      SHOW,
      "-e",
      "print(os.getenv 'KK_SPACE')",
      env = env,
    }
    assert.equal("serial\t3\nopenmp\n", out)
  end)

  it("leave the first guard to the script", function()
    local code = "local kk = require 'kokkos' kk.initialize():close() print(kk.is_initialized())"
    assert.equal("false\n", shell.output { kkrun, "--space=serial", "-e", code })
  end)

  it("are checked before anything runs", function()
    for complaint, flags in pairs {
      ["space must be serial, openmp, cuda or opencl, not 'gpu'"] = { "--space", "gpu" },
      ["--threads takes a whole number, not 'many'"] = { "--threads", "many" },
      ["threads must be an integer from 0 to 512"] = { "--threads", "9999" },
      ["cuda is unavailable"] = { "--device", "99" },
      ["unrecognized option '--spaces'"] = { "--spaces", "serial" },
    } do
      local result = shell.run { kkrun, flags[1], flags[2], "-e", "print 'ran'" }
      assert.same({ 1, "" }, { result.code, result.out })
      contains(result.err, complaint)
    end
    contains(shell.run({ kkrun, "--space" }).err, "'--space' needs argument")
  end)

  it("include --help, --version and --info", function()
    contains(shell.output { kkrun, "--help" }, "--threads N")
    assert.equal(shell.output { kkrun, "-v" }, shell.output { kkrun, "--version" })
    local info = shell.output { kkrun, "--info", "--threads", "3", "--space", "serial", input = "error()" }
    contains(info, "  openmp: 3 threads\n  cuda: ")
    contains(info, "default space: serial\n")
  end)
end)

support.describe_on("cuda", "kkrun --device", function()
  it("picks the GPU for good", function()
    local code = "local kk = require 'kokkos' print(kk.from{1}.space, pcall(kk.initialize, {device = 1}))"
    contains(
      shell.output { kkrun, "--device", "0", "-e", code },
      "cuda\tfalse\tkk.initialize: device=1 conflicts"
    )
  end)
end)

describe("an installed kkrun", function()
  it("finds its module after a move to an awkward folder, and through a link", function()
    local first, link = shell.temporary_name(), shell.temporary_name()
    local moved = first .. " a;b?'c"
    if io.open(shell.prefix .. "/cmake_install.cmake") then
      shell.output { "cmake", "--install", shell.prefix, "--prefix", first }
    else
      shell.output { "mkdir", first }
      shell.output {
        "cp",
        "-r",
        shell.prefix .. "/bin",
        shell.prefix .. "/lib",
        shell.prefix .. "/share",
        first,
      }
    end
    assert(os.rename(first, moved))
    shell.output { "ln", "-s", moved .. "/bin/kkrun", link }
    local code = "package.path = '' print(require('kokkos').from{1, 2}:sum(), io.open '/proc/self/maps':read 'a')"
    local out = shell.output { link, "-e", code, env = { LUA_PATH = false, LUA_CPATH = false } }
    contains(out, "3.0\t")
    contains(out, moved .. "/lib/lua/5.4/kokkos/core.so")
  end)
end)
