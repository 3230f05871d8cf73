-- Machines and hosts unlike the one that the module was built on.
local shell = require "spec.support.shell"
local support = require "spec.support"

local contains = support.contains

local function is_installed(program)
  return shell.run({ "sh", "-c", "command -v " .. program }).code == 0
end

-- Runs a script in which it may mount what it likes. Gives nil where that is not permitted.
local function with_own_mounts(script, ...)
  local result = shell.run { "unshare", "--map-root-user", "--mount", "sh", "-c", script, ... }
  return result.code ~= 77 and not result.err:find "unshare" and result.out .. result.err or nil
end

describe("another Lua", function()
  for _, lua in ipairs { "lua5.3", "luajit" } do
    it("is told what is needed: " .. lua, function()
      if not is_installed(lua) then
        return pending(lua .. " is not installed")
      end
      contains(shell.run({ lua, "-e", 'require "kokkos"' }).err, "kokkos needs Lua 5.4, and this is Lua 5.")
    end)
  end
end)

describe("kernels", function()
  local PROGRAM = [[
    local function twice(x) return 2 * x end
    local v = kk.map(twice, kk.from({ 1, 2 }, { space = "serial" }))
    print(kk.parallel_reduce(2, function(i) return v[i] end), #tostring(v) > 0)]]

  it("work in a host that has no debug library", function()
    local code = 'debug, package.loaded.debug, io, os = nil local kk = require "kokkos" ' .. PROGRAM
    assert.equal("6.0\ttrue\n", shell.output { "lua5.4", "-e", code })
  end)

  it("work after a script has given its own meaning to the standard names", function()
    assert.equal(
      "6.0\ttrue\n",
      shell.lua("debug, table, type, string, math, next, pairs = true, {}, 'x' " .. PROGRAM)
    )
  end)

  it("name a library that they cannot do without", function()
    local code = 'math, package.loaded.math = nil local kk = require "kokkos" ' .. PROGRAM
    contains(shell.run({ "lua5.4", "-e", code }).err, "needs the standard library 'math'")
  end)
end)

describe("a node with 300 threads", function()
  it("multiplies matrices, though OpenBLAS was built for fewer #unsanitized", function()
    local code = [[
      local kk = require "kokkos"
      local a = kk.view("complex64", { 2400, 2400 }):fill(1)
      for _ = 1, 3 do
        local product <close> = kk.real(kk.matmul(a, a))
        print(product:min(), product:max())
      end]]
    assert.equal(
      ("2400.0\t2400.0\n"):rep(3),
      shell.output {
        shell.kkrun,
        "--space",
        "openmp",
        "--threads",
        300,
        "-e",
        code,
        env = { OMP_WAIT_POLICY = "passive" },
      }
    )
  end)
end)

describe("a container #unsanitized", function()
  local function in_container(statistics, code)
    local script = [[
      mount -t tmpfs none /sys/fs/cgroup || exit 77
      echo 100000000 >/sys/fs/cgroup/memory.max
      printf "$0" >/sys/fs/cgroup/memory.stat
      lua5.4 -l kk=kokkos -e "kk.default_space 'serial' $1"]]
    return with_own_mounts(script, statistics, code)
  end

  for title, case in pairs {
    ["counts shared memory as used"] = {
      "anon 1000\nfile 90000000\nshmem_thp 0\nshmem 90000000\n",
      "print(pcall(kk.view, 'int8', 7e7))",
    },
    ["counts it in version 1 too"] = {
      "shmem 0\ntotal_rss 1000\ntotal_shmem 90000000\n",
      "print(pcall(kk.view, 'int8', 7e7))",
    },
    ["counts small regions and untouched views together"] = {
      "anon 0\n",
      [[local kept = { kk.view("int8", 6e7) }
        print(pcall(function()
          for i = 1, 5 do kept[i + 1] = kk.ipc.create("container-" .. i, 1e7) end
        end))]],
    },
  } do
    it(title, function()
      local out = in_container(case[1], case[2])
      if not out then
        return pending "a private mount namespace is not permitted here"
      end
      assert.matches("^false\t.*out of memory", out)
    end)
  end
end)

describe("Slurm", function()
  local function step(more)
    return support.with({
      SLURM_JOB_ID = "7",
      SLURM_STEP_ID = "0",
      SLURM_NTASKS = "4",
      SLURM_STEP_NUM_TASKS = "4",
      OMP_NUM_THREADS = false,
    }, more)
  end

  it("is told to start MPI, when its tasks would each be rank 0", function()
    local code = "print(pcall(kk.mpi.size))"
    contains(shell.lua(code, step {}), "srun started 4 tasks that MPI cannot join: pass srun --mpi=")
    assert.equal("true\t1\n", shell.lua(code, step { KK_MPI = "none" }))
    local batch_script = step { SLURM_STEP_ID = false, SLURM_STEP_NUM_TASKS = false, SLURM_PROCID = "0" }
    assert.equal("true\t1\n", shell.lua(code, batch_script))
  end)

  it("gets the MPI that is there, when it offers PMI #unsanitized", function()
    local plugin <close> = io.open(shell.prefix .. "/lib/lua/5.4/kokkos/mpi_openmpi.so")
    if not plugin then
      return pending "this build has no plug-in for Open MPI"
    end
    local env = step { PMI_SIZE = "4", OMPI_ALLOW_RUN_AS_ROOT = "1", OMPI_MCA_ess = "singleton" }
    for _, name in ipairs { "libmpich.so.12", "libmpi.so.12" } do
      env.LD_LIBRARY_PATH = shell.with_broken_library(name).LD_LIBRARY_PATH
        .. ":"
        .. (env.LD_LIBRARY_PATH or "")
    end
    -- Nothing serves that PMI here, so Open MPI starts alone.
    local code = [[
      print(pcall(require "kokkos".mpi.size))
      print(io.open "/proc/self/maps":read "a":match "mpi_%a+%.so")]]
    assert.matches(
      "pass srun %-%-mpi=.*\nmpi_openmpi%.so\n$",
      shell.run({ "lua5.4", "-e", code, env = env }).out
    )
  end)

  it("has a node's CPUs shared among its tasks", function()
    local function threads(more)
      return tonumber(shell.lua("print(kk.threads())", step(more)))
    end
    local all = tonumber(shell.lua("print(kk.threads())", { OMP_NUM_THREADS = false }))
    local layout = { SLURM_STEP_NUM_TASKS = "5", SLURM_STEP_TASKS_PER_NODE = "2(x2),1" }
    assert.equal(math.max(1, all // 2), threads(support.with(layout, { SLURM_NODEID = "1" })))
    assert.equal(all, threads(support.with(layout, { SLURM_NODEID = "2" })))
    assert.equal(all, threads { SLURM_CPUS_ON_NODE = tostring(4 * all) })
  end)
end)

describe("the cause is named", function()
  local JOBS = [[
    kk.default_space "serial"
    local v, folder = kk.from { { 1, 2 } }, os.getenv "KK_CACHE_DIR"
    local jobs = {
      kernel = function() kk.parallel_for(1, function(i) v[i][2] = 3 end) end,
      convert = function() assert(kk.read_csv(folder .. "/in.csv", { encoding = "UTF-8" })) end,
      csv = function() kk.write_csv(folder .. "/out", { a = { 1 } }) end,
      npz = function() kk.save(folder .. "/out", { v = v }) end,
      png = function() kk.write_png(folder .. "/out", v) end,
      product = function() return kk.dot(v[1], v[1]) end,
    }
  ]]

  local function new_folder()
    local folder = shell.temporary_folder()
    support.write_file(folder .. "/in.csv", "a\n1\n")
    return folder
  end

  it("when no descriptors are left, or too few #unsanitized", function()
    local code = JOBS
      .. [[
      local held = {}
      repeat
        local file = io.open "/dev/null"
        held[#held + 1] = file
      until not file
      for spare = 0, 8 do
        for name, job in pairs(jobs) do
          local succeeded, problem = pcall(job)
          if succeeded then
            jobs[name] = nil
          elseif not problem:find "Too many open files" or problem:find "install" then
            print(spare, problem)
          end
        end
        table.remove(held):close()
      end
      print(next(jobs))]]
    local script = 'ulimit -n 64; exec lua5.4 -l kk=kokkos -e "$0"'
    assert.equal("nil\n", shell.output { "sh", "-c", script, code, env = { KK_CACHE_DIR = new_folder() } })
  end)

  it("when TMPDIR is full, or nearly", function()
    local script = [[
      mount -t tmpfs -o size=$2 none "$0/tmp" || exit 77
      head -c 4096 /dev/zero >"$0/tmp/full"
      TMPDIR=$0/tmp KK_CACHE_DIR=$0 lua5.4 -l kk=kokkos -e "$1"]]
    for size, job in pairs { ["4k"] = "convert", ["4096"] = "kernel", ["12k"] = "kernel" } do
      local folder = new_folder()
      shell.output { "mkdir", folder .. "/tmp" }
      local out = with_own_mounts(script, folder, JOBS .. ("print(pcall(jobs.%s))"):format(job), size)
      if not out then
        return pending "a private mount namespace is not permitted here"
      end
      contains(out, "No space left on device")
    end
  end)
end)

describe("an older compiler", function()
  it("is refused when configuring", function()
    local rules = support.root .. "/cmake/compilers.cmake"
    if not io.open(rules) then
      return pending "the build's files are not at hand"
    end
    local function configure(id, version)
      return shell.run {
        "cmake",
        "-DCMAKE_CXX_COMPILER_ID=" .. id,
        "-DCMAKE_CXX_COMPILER_VERSION=" .. version,
        "-P",
        rules,
      }
    end
    contains(configure("GNU", "10.5").err:gsub("%s+", " "), "needs GCC 11 or clang 14")
    assert.same(
      { 1, 0, 0 },
      { configure("Clang", "13").code, configure("GNU", "11.1").code, configure("Clang", "14.0").code }
    )
  end)
end)

support.describe_on("cuda", "the toolkit", function()
  it("is found through CUDA_HOME alone #unsanitized", function()
    local find = 'kk.cuda.compile "" print(io.open "/proc/self/maps":read "a":match "(/%S+)/libnvrtc%.so")'
    local libraries = shell.lua(find):match "%S+"
    -- Hides the loader's cache, and keeps only the driver's and the bundle's folders on its path.
    local script = [[
      driver=$(dirname "$(ldconfig -p | sed -n 's/.*libcuda\.so\.1 .*=> //p' | head -n 1)")
      mount --bind /dev/null /etc/ld.so.cache || exit 77
      ln -s "$1" "$0/lib"
      path=$(echo "$LD_LIBRARY_PATH" | tr : '\n' | while read -r folder; do
        ls "$folder"/libnvrtc* >/dev/null 2>&1 || printf %s: "$folder"; done)
      CUDA_HOME=$0 KK_CACHE_DIR=$0 LD_LIBRARY_PATH=$path$driver lua5.4 -l kk=kokkos -e "$2"]]
    local code = 'print(kk.parallel_reduce(4, function(i) return i end, { space = "cuda" }))'
    local out = with_own_mounts(script, shell.temporary_folder(), libraries, code)
    if not out then
      return pending "a private mount namespace is not permitted here"
    end
    assert.equal("10\n", out)
  end)
end)

-- These take all of the GPU's memory, so they must not run beside other specs.
support.describe_on("cuda", "a full GPU #large #alone", function()
  local FILL = [[
    kk.default_space "cuda"
    local a, v = kk.random({ 300, 300 }, { seed = 1 }), kk.view("float64", 300):fill(1)
    local sparse = kk.sparse({ 1, 2 }, { 1, 2 }, { 2, 3 }, { 300, 300 })
    local jobs = {
      matmul = function() return kk.matmul(a, a) end,
      dot = function() return kk.dot(v, v) end,
      sparse = function() return kk.matmul(sparse, a) end,
      sort = function() return a:reshape(a.size):sort() end,
      kernel = function() return kk.parallel_reduce(300, function(i) return v[i] end) end,
    }
    local held = {}
    for size = 30, 9, -1 do
      repeat
        local made, view = pcall(kk.view, "uint8", 1 << size)
        held[#held + 1] = made and view or nil
      until not made
    end
  ]]

  for _, job in ipairs { "matmul", "dot", "sparse", "sort", "kernel" } do
    it("is collected and trimmed for " .. job .. ", or else is out of memory", function()
      local code = FILL
        .. [[
        local succeeded, problem = pcall(jobs.JOB)
        print(succeeded or problem:find "out of memory" ~= nil or problem)
        held = nil
        jobs.JOB()
        kk.fence()
        print(kk.dot(v, v))]]
      assert.equal("true\n300.0\n", shell.lua((code:gsub("JOB", job))))
    end)
  end
end)
